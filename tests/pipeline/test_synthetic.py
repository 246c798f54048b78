from itertools import combinations, pairwise, product
from pathlib import Path
from typing import get_args

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mvsum.evaluation.boxes import read_boxes
from mvsum.evaluation.events import read_events
from mvsum.synthetic.network import make_network, plan_network
from mvsum.synthetic.scenario import Nuisance, Scenario

SMALL = {"cameras": 1, "seconds": 8, "rate": 5, "size": (160, 90), "events": 0, "noise": 0}


def plan(**options):
    return plan_network(Path(), Scenario(**options))


def frames_of(path):
    with av.open(str(path)) as video:
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)], dtype=int)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.integers(0, 1000),
    st.integers(2, 16),
    st.sampled_from(["overlapping", "unrelated", "gate-to-door"]),
    st.sampled_from([0, 60]),
    st.booleans(),
)
def test_events_keep_apart_in_a_camera_and_together_across_cameras(seed, cameras, layout, skew, at_start):
    options = {"seed": seed, "cameras": cameras, "layout": layout, "at_start": at_start}
    truth = plan(seconds=300, events=9, max_offset_seconds=skew, **options)
    assert truth.events == 9
    assert np.ptp(list(truth.offsets.values())) <= skew
    assert any(sighting.start == 0 for sighting in truth.sightings) == at_start
    for one, other in combinations(truth.sightings, 2):
        if one.camera == other.camera:
            assert max(one.start, other.start) - min(one.end, other.end) >= 3.99
        if one.event == other.event:
            assert layout == "overlapping"
            assert abs(one.start + truth.offsets[one.camera] - other.start - truth.offsets[other.camera]) < 1
    for event in range(9):
        assert 0.08 <= truth.largest_height(event) <= 0.45
    for sighting in truth.sightings:
        assert 0 <= sighting.start < sighting.end <= 300
        assert not sighting.subject(sighting.end - 0.01).whole


def test_gate_to_door_shows_one_person_after_a_steady_delay_and_never_twice_at_once():
    truth = plan(cameras=2, seconds=400, events=12, layout="gate-to-door")
    gate, door = ([s for s in truth.sightings if s.camera == camera] for camera in ("cam0", "cam1"))
    assert [s.person for s in gate] == [s.person for s in door]
    assert all(first.end < second.start for first, second in zip(gate, door, strict=True))
    assert np.ptp([second.start - first.start for first, second in zip(gate, door, strict=True)]) < 1.5


def test_a_long_network_has_people_who_stand_and_events_at_once():
    sightings = plan(cameras=6, seconds=900, events=40).sightings
    stands = [b.time - a.time for s in sightings for a, b in pairwise(s.path) if a[1:] == b[1:] and a != b]
    assert 10 <= min(stands) < max(stands) <= 40
    assert any(a.person != b.person and abs(a.start - b.start) < 2 for a, b in combinations(sightings, 2))


@pytest.mark.parametrize(("share", "least", "most"), [(0.1, 0.08, 0.14), (1, 1, 1)])
def test_the_share_of_time_that_is_active(share, least, most):
    truth = plan(cameras=4, seconds=600, active_share=share)
    active = [truth.subject(camera, time) is not None for camera in truth.offsets for time in range(600)]
    assert least <= np.mean(active) <= most


@pytest.mark.parametrize(
    "options",
    [
        {"events": 5},
        {"events": 1, "companions": 2},
        {"layout": "crowd", "cameras": 4},
        {"layout": "crowd", "unusual": 5},
    ],
)
def test_events_that_cannot_fit_are_refused(options):
    with pytest.raises(ValueError, match="do not fit"):
        plan(**{"cameras": 1, "seconds": 20} | options)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 1000))
def test_companions_join_an_event_and_keep_close(seed):
    alone, paired = (plan(seconds=200, events=6, standing_share=0.4, seed=seed, companions=n) for n in (0, 2))
    added = [sighting for sighting in paired.sightings if sighting not in alone.sightings]
    assert set(alone.sightings) < set(paired.sightings) and len({s.event for s in added}) == 2
    for one in added:
        [leader] = [s for s in alone.sightings if (s.event, s.camera) == (one.event, one.camera)]
        assert not one.subject(one.start).whole and not one.subject(one.end - 0.01).whole
        for time in np.linspace(one.start, leader.end, 20):
            here, there = one.place(time), leader.place(time)
            assert abs(here.x - there.x) * one.aspect < 2.5 * there.height


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([0, 20]))
def test_a_crowd_walks_on_one_ground_plane(seed, skew):
    truth = plan(
        layout="crowd", cameras=4, seconds=200, events=25, unusual=5, seed=seed, max_offset_seconds=skew
    )
    assert truth.events == 25
    assert (
        len({s.behaviour for s in truth.sightings})
        == len({(s.event, s.behaviour) for s in truth.sightings}) - 19
    )
    assert not any(s.subject(time).whole for s in truth.sightings for time in (s.start, s.end))
    one, other = ([s for s in truth.sightings if s.camera == camera] for camera in ("cam1", "cam2"))
    assert any(max(a.start, b.start) < min(a.end, b.end) for a, b in combinations(one, 2))
    lag = truth.offsets["cam1"] - truth.offsets["cam2"]
    feet = np.array(
        [
            (stop[1:3], b.place(stop.time + lag)[1:3])
            for a, b in product(one, other)
            for stop in a.path
            if a.person == b.person and b.start < stop.time + lag < b.end
        ]
    )
    homography, _ = cv2.findHomography(feet[:, 0], feet[:, 1])
    assert np.abs(cv2.perspectiveTransform(feet[:, :1], homography) - feet[:, 1:]).max() < 1e-3


@pytest.mark.parametrize("layout", ["crowd", "overlapping"])
def test_the_boxes_hold_all_that_moves(tmp_path, layout):
    options = {"layout": layout, "events": 3, "companions": 1, "unusual": 2 * (layout == "crowd")}
    truth = make_network(tmp_path, cameras=1, seconds=40, rate=2, noise=0, **options)
    subjects = read_boxes(truth.write_boxes(tmp_path / "truth"))
    assert [subject.required for subject in subjects] == [True] * 4
    assert sum(subject.behaviour != "walks" for subject in subjects) == options["unusual"]
    frames = frames_of(truth.files[0])
    moves = np.abs(frames - frames[0]).max(axis=3) > 45
    unexplained = moves.copy()
    for _, time, box in (
        placed for subject in subjects for placed in subject.boxes if placed.time % 0.5 == 0
    ):
        left, top, right, bottom = np.multiply(box, (320, 180, 320, 180)).astype(int)
        region = np.s_[int(2 * time), max(top - 2, 0) : bottom + 4, max(left - 2, 0) : right + 3]
        assert right - left < 6 or left == 0 or right == 320 or moves[region].mean() > 0.03
        unexplained[region] = False
    assert unexplained.sum() < 0.01 * moves.sum()


def test_a_passing_nuisance_leaves_nothing_behind(tmp_path):
    frames = frames_of(make_network(tmp_path, **SMALL, nuisances=("insects",)).files[0])
    changed = (np.abs(frames - frames[0]) > 30).any(axis=(1, 2, 3))
    assert 1 <= changed.sum() <= 6


def test_the_footage_shows_what_the_truth_says(tmp_path):
    truth = make_network(tmp_path, cameras=2, seconds=30, events=3, rate=4, noise=0, seed=1)
    for path in truth.files:
        frames = frames_of(path)
        assert frames.shape == (120, 180, 320, 3)
        for number, frame in enumerate(frames):
            rows, columns = np.nonzero(np.abs(frame - frames[0]).max(axis=2) > 45)
            subject = truth.subject(path.stem, number / 4)
            if subject is None:
                assert len(rows) < 5
            elif subject.whole:
                left, top, right, bottom = np.multiply(subject.box, (320, 180, 320, 180))
                inside = (
                    (left - 2 <= columns) & (columns <= right + 2) & (top - 2 <= rows) & (rows <= bottom + 4)
                )
                assert inside.mean() > 0.95
                assert np.ptp(rows[inside]) > 0.5 * (bottom - top)
    truth.write_csv(tmp_path / "events.csv")
    spans = [
        (s.camera, s.start, s.end) for event in read_events(tmp_path / "events.csv") for s in event.spans
    ]
    assert spans == [(s.camera, s.start, s.end) for s in truth.sightings]


@pytest.mark.parametrize(
    "effect",
    [
        {"noise": 6},
        {"drift": True, "seconds": 200, "rate": 1},
        {"exposure_steps": 1},
        {"light_switches": 1},
        {"infrared_switches": 1},
        {"clock": True, "size": (320, 180)},
        {"foliage": True},
        {"rain": True},
        *({"nuisances": (kind,), "seconds": 16} for kind in get_args(Nuisance)),
    ],
    ids=lambda effect: effect.get("nuisances", list(effect))[0],
)
def test_each_effect_changes_an_empty_picture(tmp_path, effect):
    def restlessness(options):
        frames = frames_of(make_network(tmp_path, **options).files[0])
        return (np.ptp(frames, axis=0).max(axis=2) > 20).sum()

    plain = SMALL | dict(list(effect.items())[1:])
    assert restlessness(SMALL | effect) > restlessness(plain) + 20


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_encoder_options_reach_the_file_and_a_seed_repeats_it(tmp_path, codec):
    options = SMALL | {"codec": codec, "b_frames": 2, "gop_seconds": 3, "bit_rate": 80_000, "noise": 4}
    first, second = (make_network(tmp_path / name, **options).files[0] for name in "ab")
    with av.open(str(first)) as video:
        frames = list(video.decode(video=0))
        assert video.streams.video[0].codec_context.name == codec
        assert 50_000 < video.bit_rate < 110_000
    assert [frame.time for frame in frames if frame.key_frame] == [0, 3, 6]
    assert av.video.frame.PictureType.B in {frame.pict_type for frame in frames}
    assert first.read_bytes() == second.read_bytes()
