"""Which frames a summary holds, for each length and selection."""

from datetime import UTC, datetime

import pytest
from handmade import BOX, NOON, Cam, make_analysis, make_yard
from hypothesis import given, settings
from hypothesis import strategies as st

from mvsum.model.cameras import Problem
from mvsum.model.errors import MvsumError, UsageError


def frames(summary):
    return [(keyframe.camera, keyframe.time) for keyframe in summary.keyframes]


def test_no_length_gives_each_event_from_its_best_view(yard):
    summary = yard.summarize()
    assert frames(summary) == [("door", 19), ("gate", 45), ("door", 5), ("shed", 30), ("door", 55)]
    assert [keyframe.rank for keyframe in summary.keyframes] == [1, 2, 3, 4, 5]
    assert all(keyframe.is_event and keyframe.box == BOX for keyframe in summary.keyframes)
    assert summary.notes == ()


def test_keyframes_say_where_they_come_from(yard):
    first, *_, last = yard.summarize(timezone="Europe/Berlin").keyframes
    assert [(v.camera, v.time, v.start, v.end, v.wall_time) for v in first.other_views] == [
        ("gate", 16, 13, 20, "2026-03-14T13:00:21+01:00"),
        ("shed", 20, 18, 23, "2026-03-14T13:00:20+01:00"),
    ]
    assert last.file.endswith("view0-2.mp4")
    assert (last.file_time, last.image) == (5, "keyframes/005.jpg")


def test_ids_and_the_count_hold_across_lengths_and_selections(yard):
    events = yard.summarize().keyframes
    assert [[subject.box for subject in event.subjects] for event in events] == [[BOX]] * 5
    assert len({event.subjects[0].id for event in events}) == 5
    assert len({keyframe.id for keyframe in yard.summarize(keyframes=40).keyframes}) == 40
    assert yard.summarize(keyframes=2).event_count == yard.summarize(keyframes=40).event_count == 5
    shed = yard.summarize(cameras="shed")
    assert shed.event_count == 3
    assert [(k.id, k.subjects) for k in shed.keyframes] == [
        (events[n].id, events[n].subjects) for n in (0, 1, 3)
    ]


def test_nothing_happened(tmp_path):
    analysis = make_analysis(tmp_path, [Cam("door")], [], with_video=False)
    assert analysis.summarize().keyframes == ()
    assert analysis.summarize().notes == ("No events were found.",)
    assert analysis.summarize(length="10s").skim is None
    assert frames(analysis.summarize(keyframes=3)) == [("door", 29), ("door", 59), ("door", 0)]


def test_more_keyframes_than_events_never_repeats_a_frame(yard):
    summary = yard.summarize(keyframes=8)
    # One extra item has only an event's frame, and is left out. Another has a second frame to offer.
    assert frames(summary)[5:] == [("gate", 3), ("door", 16), ("shed", 0)]
    assert [keyframe.is_event for keyframe in summary.keyframes] == [True] * 5 + [False] * 3


def test_too_many_keyframes_gives_every_sample_and_says_why(yard):
    summary = yard.summarize(keyframes=10**30)
    assert len(set(frames(summary))) == len(summary.keyframes) == 180
    assert len(summary.notes) == 1
    assert "only 180 analyzed frames" in summary.notes[0]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.integers(1, 40),
    st.integers(0, 40),
    st.floats(0, 55),
    st.floats(6, 70),
    st.sets(st.sampled_from(["door", "gate", "shed"]), max_size=2),
)
def test_a_shorter_summary_is_a_prefix_within_the_selection(yard, count, more, start, seconds, cameras):
    cameras = [*cameras, "shed"]
    selection = {"start": start, "end": start + seconds, "cameras": cameras}
    short, long = (yard.summarize(keyframes=n, **selection) for n in (count, count + more))
    assert long.keyframes[:count] == short.keyframes
    assert len(set(frames(long))) == len(long.keyframes)
    assert (len(long.keyframes) == count + more) != bool(long.notes)
    events = yard.summarize(**selection).keyframes
    assert long.keyframes[: len(events)] == events[: count + more]
    for view in (view for keyframe in long.keyframes for view in (keyframe, *keyframe.other_views)):
        shift = 5 if view.camera == "gate" else 0
        assert view.camera in cameras
        assert start - 1e-6 <= view.start + shift <= view.time + shift <= view.end + shift
        assert view.end + shift <= start + seconds + 1e-6


def test_an_event_whose_best_view_is_excluded_appears_from_another(yard):
    summary = yard.summarize(cameras=["shed"])
    assert frames(summary) == [("shed", 20), ("shed", 47), ("shed", 30)]
    assert [camera.name for camera in summary.cameras] == ["shed"]
    assert not any(keyframe.other_views for keyframe in summary.keyframes)


def test_an_event_cut_by_the_period_appears_by_what_is_inside(yard):
    (by_row,) = yard.summarize(cameras="door", start=21, end=30).keyframes
    assert (by_row.time, by_row.start, by_row.end, by_row.box) == (22, 21, 25, BOX)
    (by_activity,) = yard.summarize(cameras="door", start=7, end=12).keyframes
    assert (by_activity.time, by_activity.start, by_activity.end, by_activity.box) == (9, 7, 11, None)


def test_wall_times_and_offsets_select_alike(yard):
    by_wall = yard.summarize(start="2026-03-14 12:00:28", end=datetime.fromtimestamp(NOON + 60, UTC))
    assert by_wall.keyframes == yard.summarize(start="28s", end="1m").keyframes
    assert frames(by_wall) == [("gate", 45), ("shed", 30), ("door", 55)]
    assert [(camera.seconds, camera.offset_seconds) for camera in by_wall.cameras] == [
        (22, 0),
        (32, -2),
        (32, 0),
    ]


def test_problems_of_excluded_files_are_left_out(tmp_path):
    problems = [Problem(str(tmp_path / f"view0-{n}.mp4"), "damaged") for n in (0, 2)]
    analysis = make_yard(tmp_path, problems=problems, with_video=False)
    assert analysis.summarize().problems == analysis.problems == tuple(problems)
    assert analysis.summarize(start=30).problems == (problems[1],)
    assert analysis.summarize(cameras=["gate"]).problems == ()


def test_a_selection_counts_unplaced_files_without_naming_them(tmp_path):
    analysis = make_yard(tmp_path, problems=[Problem("bedroom/0300.mp4", "not a video")], with_video=False)
    assert analysis.summarize().problems == analysis.problems
    (problem,) = analysis.summarize(cameras="door").problems
    assert problem.file == "1 file"
    assert "bedroom" not in problem.message


def test_time_read_is_set_against_time_expected(tmp_path):
    cams = [Cam("door", files=((0, 14), (20, 40), (50, 60)), lost_seconds=6)]
    problems = [Problem(str(tmp_path / "view0-0.mp4"), "truncated")]
    analysis = make_analysis(tmp_path, cams, [], problems=problems, with_video=False)
    summaries = [analysis.summarize(start=start) for start in (None, 16, 30)]
    assert [(s.cameras[0].seconds, s.cameras[0].expected_seconds, len(s.problems)) for s in summaries] == [
        (44, 50, 1),
        (30, 34, 1),
        (20, 20, 0),
    ]


def test_a_period_without_footage_is_no_quiet_period(yard):
    with pytest.raises(MvsumError, match=r"no footage in that period.* 12:00:00 to 12:01:10"):
        yard.summarize(start="2026-03-15")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keyframes": 0}, "1 or more"),
        ({"keyframes": 2.5}, "whole number"),
        ({"keyframes": 3, "length": "9s"}, "not both"),
        ({"length": "soon"}, "cannot read the length"),
        ({"length": "9s", "layout": "grid"}, "'mosaic' or 'synopsis'"),
        ({"layout": "mosaic"}, "give a length"),
        ({"cameras": ["dor"]}, "door"),
        ({"timezone": "Europe/Berln"}, "Berlin"),
        ({"start": 30, "end": 20}, "not before"),
    ],
)
def test_bad_requests(yard, options, message):
    with pytest.raises(UsageError, match=message):
        yard.summarize(**options)


def test_an_analysis_names_itself(yard):
    assert yard.describe().endswith("3 cameras, 2026-03-14 12:00:00 to 12:01:10, 5 events")
