import cv2
import numpy as np
import pytest
from edits import as_bytes, scenery, shot

from mvsum.tasks.shots.detect import PAPER, ShotSettings, split_samples


def starts(clip, times=None, method=None):
    samples = np.zeros((len(clip), 108, 192, 3), np.uint8)
    for number, frame in enumerate(as_bytes(clip)):
        samples[number] = cv2.cvtColor(cv2.resize(frame, (192, 108)), cv2.COLOR_RGB2YCrCb)
    times = np.arange(len(clip), dtype=float) if times is None else times
    shots = split_samples(samples, times, method or ShotSettings())
    assert len(shots.errors) == len(clip)
    assert all(boundary.time == times[boundary.frame] for boundary in shots.boundaries)
    return [boundary.frame for boundary in shots.boundaries]


def covered(clip, span, share):
    """Something new in each sample hides this share of the view."""
    columns = round(share * clip.shape[2])
    for number in span:
        clip[number, :, :columns] = scenery(1000 + number)[:, :columns]
    return clip


@pytest.mark.parametrize("method", [ShotSettings(), PAPER], ids=["default", "paper"])
@pytest.mark.parametrize("count", [0, 1, 2, 30])
def test_few_or_black_samples(count, method):
    assert starts(np.zeros((count, 48, 64, 3)), method=method) == []


def test_shots_of_one_or_two_samples():
    lengths = [1, 20, 1, 2, 1, 5, 20, 1]
    clip = np.concatenate([shot(seed, count) for seed, count in enumerate(lengths)])
    assert starts(clip) == np.cumsum(lengths[:-1]).tolist()


def test_a_dialogue_that_cuts_back_and_forth():
    assert starts(np.concatenate([shot(n % 2, 3) for n in range(6)])) == [3, 6, 9, 12, 15]


def test_black_bars_do_not_make_edited_video_a_fixed_view():
    clip = np.concatenate([shot(seed, 15) for seed in range(3)])
    clip[:, :6] = clip[:, -6:] = clip[:, :, :8] = clip[:, :, -8:] = 0
    assert starts(clip) == [15, 30]


@pytest.mark.parametrize("first", [0, 30, 57])
def test_something_passing_the_lens_of_a_fixed_camera(first):
    assert starts(covered(shot(0, 60), range(first, first + 3), 0.75)) == []


def test_a_fixed_view_hidden_for_a_moment_or_in_part_for_long():
    assert starts(covered(shot(0, 60), range(30, 33), 1.0)) == []
    assert starts(covered(shot(0, 80), range(20, 60), 0.7)) == []


def test_a_fixed_view_that_gives_way_to_another_and_returns():
    clip = shot(0, 80)
    clip[30:45] = shot(1, 15)
    assert starts(clip) == [30, 45]


def test_drift_and_gaps_make_no_boundary():
    clip = shot(0, 120) * np.linspace(1, 0.2, 120)[:, None, None, None]
    assert starts(clip, np.arange(120.0) + 900 * (np.arange(120) > 50)) == []


def test_a_slow_pan_is_split_at_least_once_for_each_new_view():
    gaps = np.diff([0, *starts(shot(0, 128, speed=2)), 128])
    assert gaps.min() >= 4 and gaps.max() <= 32


def test_the_paper_splits_samples_too():
    assert starts(np.concatenate([shot(0, 20), shot(1, 20)]), method=PAPER) == [20]
