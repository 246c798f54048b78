"""A synopsis shows each event once, whole and at its own pace, over a clean background."""

import json
import shutil
from importlib.resources import files

import cv2
import jsonschema
import numpy as np
import pytest
from click.testing import CliRunner
from handmade import Cam, Who, make_analysis
from hypothesis import given, settings
from hypothesis import strategies as st
from passers import HEIGHT, SIZE, WIDTH, Passer, coloured, make_street, rgb_frames, window

from mvsum.cli import summarize
from mvsum.query import packing
from mvsum.tasks.boxes import areas, intersections

AREA = WIDTH * SIZE[0] * HEIGHT * SIZE[1]
RED = Passer("red", (2, 8), cameras=(0, 1))
GREEN, BLUE = Passer("green", (17, 23), top=0.15), Passer("blue", (17, 23), top=0.55)
YELLOW = Passer("yellow", (30, 36), cameras=(1, 0))


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    """The companions cross a join of files, and it has grown lighter by then."""
    events = [[RED], [GREEN, BLUE], [YELLOW]]
    return make_street(tmp_path_factory.mktemp("street"), events, light=lambda time: 1 + 0.25 * (time > 12))


def playing(summary, rank, skim_time):
    """The camera's time that an event shows then, if it is on."""
    for excerpt in (e for chapter in summary.skim.chapters for e in chapter.excerpts if e.rank == rank):
        if 0 <= (into := skim_time + 1e-3 - excerpt.skim_time) < excerpt.end - excerpt.start:
            return excerpt.start + into
    return None


def check_passers(summary, frames, passers, least=0.75):
    """Each is where it was at the time that summary.json gives, and nowhere at any other time."""
    for rank, passer in passers:
        shares = []
        for skim_time, picture in frames:
            mask, time = coloured(picture, passer.colour), playing(summary, rank, skim_time)
            if time is not None:
                shares.append(mask[window(passer.box(time), mask.shape)].sum() / AREA)
                mask[window(passer.box(time), mask.shape, margin=3)] = False
            assert not mask.any(), (passer.colour, skim_time)
        assert len(shares) >= 10 and np.mean(shares) > least, passer.colour


def test_each_event_plays_once_from_its_best_camera_with_others_from_other_times(street, tmp_path):
    summary = street.summarize(layout="synopsis").save(tmp_path)
    chapters, frames = summary.skim.chapters, rgb_frames(tmp_path / "skim.mp4")
    assert [(chapter.title[:4], sorted(chapter.ranks)) for chapter in chapters] == [
        ("cam0", [1, 2]),
        ("cam1", [3]),
    ]
    assert chapters[0].seconds < 8 and summary.notes == ()
    assert len(frames) == round(5 * summary.skim.seconds)
    check_passers(summary, frames, [(1, RED), (2, GREEN), (2, BLUE), (3, YELLOW)])
    schema = json.loads((files("mvsum.outputs") / "summary.schema.json").read_text())
    jsonschema.validate(json.loads((tmp_path / "summary.json").read_text()), schema)

    # Beside the subjects and below their tags lies one background, though they came in different light.
    first = [(time, picture) for time, picture in frames if time < chapters[0].seconds - 0.1]
    background = np.median([picture for _, picture in first], axis=0)
    for skim_time, picture in first:
        change, tagged = (picture - background).mean(axis=2), 0
        for rank, passer in [(1, RED), (2, GREEN), (2, BLUE)]:
            if (time := playing(summary, rank, skim_time)) is not None:
                left, top, right, _ = box = passer.box(time)
                above = window((left - 0.06, top - 0.2, right + 0.06, top), change.shape)
                tagged += (picture[above].min(axis=2) > 200).sum()
                change[window(box, change.shape, margin=2)] = change[above] = 0
        assert np.abs(cv2.blur(change, (5, 5))).max() < 12 and tagged > 10, skim_time


def test_a_bystander_who_crosses_leaves_no_trace_and_hides_nothing(tmp_path):
    oncoming = Passer("blue", (2, 8), left=0.85, to=0.05, top=0.55, cameras=(1, 0))
    summary = make_street(tmp_path, [[RED], [oncoming]], 16).summarize(layout="synopsis")
    summary.save(tmp_path / "out")
    assert summary.skim.seconds == 12
    check_passers(summary, rgb_frames(tmp_path / "out/skim.mp4"), [(1, RED), (2, oncoming)], least=0.9)


def test_people_who_stand_in_one_place_in_turn_are_not_left_in_the_background(tmp_path):
    standing = [[Passer("red", (start, start + 16), left, left)] for start, left in ((0, 0.4), (16, 0.42))]
    analysis = make_street(tmp_path, [[Passer("blue", (24, 30), top=0.15)], *standing], 40)
    analysis.summarize(layout="synopsis", colour="blue").save(tmp_path / "out")
    assert not any(coloured(picture, "red").any() for _, picture in rgb_frames(tmp_path / "out/skim.mp4"))


def test_someone_who_never_moves_is_still_shown(tmp_path):
    standing = Passer("red", (0, 12), 0.4, 0.4)
    summary = make_street(tmp_path, [[standing]], 12).summarize(layout="synopsis")
    summary.save(tmp_path / "out", blur=True)
    assert all(coloured(rgb, "red").sum() > 0.8 * AREA for _, rgb in rgb_frames(tmp_path / "out/skim.mp4"))


def test_a_selection_leaves_out_the_others(street, tmp_path):
    summary = street.summarize(layout="synopsis", cameras="cam0", start="2026-03-14 12:00:20").save(tmp_path)
    frames = rgb_frames(tmp_path / "skim.mp4")
    assert [sorted(chapter.ranks) for chapter in summary.skim.chapters] == [[1, 2]]
    assert min(excerpt.start for excerpt in summary.skim.chapters[0].excerpts) == 20
    assert not any(coloured(picture, "red").any() for _, picture in frames)
    check_passers(summary, frames, [(1, GREEN), (2, YELLOW)])


def test_a_filter_keeps_its_matches_with_their_companions(street, tmp_path):
    summary = street.summarize(layout="synopsis", colour="green").save(tmp_path)
    frames = rgb_frames(tmp_path / "skim.mp4")
    assert not any(coloured(picture, "red").any() for _, picture in frames)
    check_passers(summary, frames, [(1, GREEN), (1, BLUE)])


def test_the_stores_frames_stand_in_for_sources_that_are_gone(tmp_path):
    analysis = make_street(tmp_path, [[RED]], 16)
    for video in tmp_path.glob("*.mp4"):
        video.unlink()
    summary = analysis.summarize(layout="synopsis").save(tmp_path / "out")
    assert "6.0 s of video" in summary.notes[0] and "is gone" in summary.notes[0]
    assert all(coloured(rgb, "red").sum() > 0.8 * AREA for _, rgb in rgb_frames(tmp_path / "out/skim.mp4"))


def test_shots_of_edited_video_play_in_turn_and_a_note_says_so(tmp_path):
    summary = make_street(tmp_path, [(10, 13), [RED]], 16, scenes=[0]).summarize(layout="synopsis")
    assert [(c.ranks, c.seconds) for c in summary.skim.chapters] == [((2,), 6), ((1,), 3)]
    assert "1 event full-frame" in summary.save(tmp_path / "out").notes[0]
    assert len(rgb_frames(tmp_path / "out/skim.mp4")) == 45


def test_each_view_of_a_patrol_is_a_background_of_its_own(tmp_path):
    events = [[RED], [Passer("blue", (12, 18))]]
    analysis = make_street(tmp_path, events, 20, cam={"shot_seconds": 10}, with_video=False)
    assert [chapter.ranks for chapter in analysis.summarize(layout="synopsis").skim.chapters] == [(1,), (2,)]


@pytest.fixture(scope="module")
def hour(tmp_path_factory):
    """Sixty people on two cameras, and one of them lingers."""
    random = np.random.default_rng(1)
    events = [[(n % 2, 60 * n + 4, 60 * n, 60 * n + (50 if n == 7 else 8))] for n in range(60)]
    subjects = [
        [Who(box=(0.45 - way / 2, top, 0.5 - way / 2, top + 0.2), heading=(way, 0))]
        for top, way in zip(random.uniform(0, 0.8, 60), random.choice([-0.8, 0.8], 60), strict=True)
    ]
    cams = [Cam(name, files=((0, 3600),), shot_seconds=1e9) for name in ("door", "gate")]
    return make_analysis(tmp_path_factory.mktemp("hour"), cams, events, with_video=False, subjects=subjects)


@pytest.mark.parametrize("seconds", [None, 1, 5, 13.3, 30, 60])
def test_it_lasts_as_long_as_asked_and_holds_the_first_events_once_each(hour, seconds):
    summary = hour.summarize(length=seconds, layout="synopsis")
    ranks = sorted(rank for chapter in summary.skim.chapters for rank in chapter.ranks)
    assert ranks == [keyframe.rank for keyframe in summary.keyframes]
    assert summary.skim.seconds == (
        pytest.approx(seconds, abs=0.05) if seconds else pytest.approx(45, abs=15)
    )
    assert (
        (len(ranks) < 60)
        == (seconds in (1, 5, 13.3))
        == any("has room for" in note for note in summary.notes)
    )


def test_it_is_not_padded_to_length(hour):
    summary = hour.summarize(length="20m", layout="synopsis")
    assert summary.skim.seconds < 120 and "no more to show" in summary.notes[0]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 40), *[st.floats(0, 0.7)] * 3), min_size=1, max_size=60))
def test_no_one_is_covered_for_long(walks):
    paths = [
        np.linspace((left, top, left + 0.2, top + 0.3), (to, top, to + 0.2, top + 0.3), steps)[None]
        for steps, left, to, top in walks
    ]
    starts = packing.pack(paths)
    boxes = np.zeros((len(paths), max(starts) + 40, 4))
    for row, start, (path,) in zip(boxes, starts, paths, strict=True):
        row[start : start + len(path)] = path
    own = areas(boxes).sum(axis=1)
    shared = intersections(boxes[:, None], boxes).sum(axis=(1, 2)) - own
    assert (shared / 2 / own).mean() <= 2 * packing.USUALLY_COVERED and min(starts) == 0


def test_the_command_needs_no_length_and_keeps_a_video_that_is_not_its_own(street, tmp_path):
    arguments = [street.result.store.url, "--layout", "synopsis", "--camera", "cam1", "--out"]
    result = CliRunner().invoke(summarize.command, [*arguments, str(tmp_path / "a")], catch_exceptions=False)
    assert "s synopsis from 1 camera" in result.output
    shutil.copy(tmp_path / "a/skim.mp4", tmp_path)
    assert "did not write" in str(
        CliRunner().invoke(summarize.command, [*arguments, str(tmp_path)]).exception
    )
