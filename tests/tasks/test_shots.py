import dataclasses
import itertools
import tracemalloc

import numpy as np
import pytest
from edits import as_bytes, scenery, shot, transition
from hypothesis import given, settings
from hypothesis import strategies as st

from mvsum.tasks.shots.detect import PAPER, ShotSettings, detect_shots

DEFAULT = ShotSettings()
BOTH = pytest.mark.parametrize("method", [DEFAULT, PAPER], ids=["default", "paper"])


def found(clip, method=DEFAULT, rate=25):
    shots = detect_shots(iter(as_bytes(clip)), np.arange(len(clip)) / rate, method)
    assert len(shots.errors) == len(clip) and np.isfinite(shots.errors).all()
    assert all(boundary.time == boundary.frame / rate for boundary in shots.boundaries)
    return [(boundary.frame, boundary.kind) for boundary in shots.boundaries]


def joined(lengths, speed=0.0, seed=0):
    """Shots of these lengths, and their cuts."""
    clip = np.concatenate([shot(seed + n, count, speed) for n, count in enumerate(lengths)])
    return clip, [(frame, "cut") for frame in itertools.accumulate(lengths[:-1])]


@BOTH
@pytest.mark.parametrize(
    "reshaped",
    [
        lambda clip: clip,
        lambda clip: clip.mean(axis=3),
        lambda clip: np.concatenate([clip, 255 - clip], axis=3),
        lambda clip: np.stack([clip, clip[:, ::-1]], axis=4),
        lambda clip: clip[:, :37, :51],
    ],
    ids=["colour", "monochrome", "six channels", "two views", "odd size"],
)
def test_cuts_in_tensors_of_any_order(method, reshaped):
    clip, cuts = joined([30, 30, 30])
    assert found(reshaped(clip), method) == cuts


@BOTH
def test_a_stream_of_vectors(method):
    clip, cuts = joined([30, 30])
    assert found(clip[:, 0, :, 0], method) == cuts


@settings(max_examples=12, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(4, 120), min_size=1, max_size=5), st.sampled_from([0, 0.5, 3]), st.integers(0, 999)
)
def test_each_cut_is_found_at_its_frame(lengths, speed, seed):
    clip, cuts = joined(lengths, speed, seed)
    assert found(clip) == cuts


def test_short_shots_which_the_paper_passes_over():
    clip, cuts = joined([30, 5, 2, 8, 30])
    assert found(clip) == cuts
    assert found(clip, PAPER)[:1] == cuts[:1] and not set(found(clip, PAPER)) & set(cuts[1:3])


def test_cuts_in_a_narrow_picture_between_black_bars():
    clip, cuts = joined([30] * 6)
    clip[:, :, :19] = clip[:, :, -19:] = 0
    assert found(clip) == cuts


def test_a_cut_between_title_cards():
    cards = np.full((2, 48, 64, 3), 240.0)
    for card, seed in zip(cards, (1, 2), strict=True):
        card[18:30, 8:56][scenery(seed)[18:30, 8:56, 0] > np.median(scenery(seed)[18:30, 8:56, 0])] = 20
    assert found(cards.repeat(40, axis=0)) == [(40, "cut")]


def test_the_paper_calls_a_small_lasting_drift_soft():
    clip = shot(0, 80)
    clip[40:] += 7 * np.random.default_rng(0).standard_normal(clip.shape[1:])
    assert found(clip, PAPER) == [(40, "gradual")]


@pytest.mark.parametrize(("spoiled", "expected"), [(7, []), (8, [(40, "cut")])])
def test_the_paper_needs_g_misfits_in_a_row(spoiled, expected):
    clip = shot(0, 80)
    clip[40 : 40 + spoiled] = shot(1, spoiled)
    assert found(clip, dataclasses.replace(PAPER, persist_seconds=8 / 25))[:1] == expected


def test_the_paper_finds_no_shot_in_fewer_than_g_last_frames():
    assert found(joined([40, 3])[0], PAPER) == []


@pytest.mark.parametrize(
    ("kind", "count"), [*itertools.product(["dissolve", "fade"], [8, 20, 40]), ("wipe", 20)]
)
@pytest.mark.parametrize("start", [50, 185], ids=["within a block", "across two"])
def test_a_gradual_transition_is_one_boundary(kind, count, start):
    [(frame, found_kind)] = found(transition(shot(1, start + count, 0.03), shot(2, 90, 0.03), count, kind))
    assert start <= frame <= start + count and found_kind == "gradual"


@pytest.mark.parametrize("rate", [10, 60])
def test_windows_are_in_seconds(rate):
    clip = transition(shot(1, 3 * rate), shot(2, 3 * rate), 3 * rate // 2, "dissolve")
    [(frame, _)] = found(clip, rate=rate)
    assert frame / rate == pytest.approx(2.25, abs=0.4)


def test_fades_in_quick_succession_stay_apart():
    clip = transition(transition(shot(1, 60), shot(2, 42), 20, "fade"), shot(3, 60), 20, "fade")
    [(first, _), (second, _)] = found(clip)
    assert 40 <= first <= 60 and 62 <= second <= 82


def test_opening_and_closing_fades_are_no_boundaries():
    light = np.interp(np.arange(120), [5, 25, 90, 110], [0, 1, 1, 0])
    assert found(shot(1, 120) * light[:, None, None, None]) == []


@pytest.mark.parametrize("speed", [0, 1.5])
@pytest.mark.parametrize("glare", [[1], [1, 1, 1], [1, 0.6, 0.3], [0.3, 1, 0.5, 0.2]], ids=str)
def test_a_flash_is_no_cut(speed, glare):
    clip = shot(3, 80, speed)
    clip[40 : 40 + len(glare)] += 230 * np.reshape(glare, (-1, 1, 1, 1))
    assert found(clip) == []


@pytest.mark.parametrize(("speed", "repeats"), [*itertools.product([0.5, 2, 6], [1, 2]), (20, 1)])
def test_a_sudden_pan_is_no_cut(speed, repeats):
    clip = shot(4, 70, np.repeat([0, speed, 0], [20, 30, 20])).repeat(repeats, axis=0)
    assert found(clip) == []


def test_a_change_of_light_is_no_cut():
    clip = shot(5, 80)
    clip[40:] *= 0.4
    assert found(clip) == []
    assert found(clip, PAPER) == [(40, "cut")]


@BOTH
@pytest.mark.parametrize("count", [0, 1, 2, 3, 40])
@pytest.mark.parametrize("level", [0, 255])
def test_few_or_identical_frames(method, count, level):
    assert found(np.full((count, 48, 64, 3), level), method) == []


def test_times_that_stand_still():
    clip, _ = joined([60, 60])
    assert [each.frame for each in detect_shots(clip, np.zeros(120), DEFAULT).boundaries] == [60]


def test_a_decoder_may_reuse_its_buffer():
    clip, buffer = joined([30, 30])[0][:, ::2, ::2], np.empty((24, 32, 3), np.float32)
    frames = (np.positive(frame, out=buffer) for frame in clip)
    assert [each.frame for each in detect_shots(frames, np.arange(60) / 25, DEFAULT).boundaries] == [30]


@pytest.mark.parametrize(("method", "count"), [(DEFAULT, 600), (PAPER, 100)], ids=["default", "paper"])
def test_memory_does_not_grow_with_the_length(method, count):
    clip = as_bytes(joined([50, 50])[0])

    def peak(frames):
        tracemalloc.start()
        detect_shots(itertools.islice(itertools.cycle(clip), frames), (n / 25 for n in range(frames)), method)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    assert peak(5 * count) < 1.25 * peak(count)
