"""Rescoring, splitting and rejoining tracks, on boxes made by hand."""

import numpy as np
import pytest

from mvsum.tasks.features.colours import LOOKS
from mvsum.tasks.recognition.crowds import are_crowded, crowd_times, split_crowds
from mvsum.tasks.recognition.named import Named, Viewpoint
from mvsum.tasks.recognition.naming import fits, name_tracks, no_names, rescored
from mvsum.tasks.recognition.rejoining import rejoin
from mvsum.tasks.recognition.windows import LABEL_BYTES, Found, around
from mvsum.tasks.tables import concatenate
from mvsum.tasks.tracking.tables import SURE, Boxes
from mvsum.tasks.tracking.tracks import tabulate

VIEW = Viewpoint((480, 270), 270, 1.0, np.zeros(0))
PERSON, VEHICLE = 1, 2


def box_at(left):
    return np.column_stack(np.broadcast_arrays(left, 0.4, np.add(left, 0.06), 0.7)).astype(np.float32)


def coloured(colours):
    return np.eye(LOOKS, dtype=np.uint8)[colours] * 255


def walkers(*ways, colours=None, score=0.9):
    """Each way is (start, end, left at the start, left at the end)."""
    parts = []
    for number, (start, end, *lefts) in enumerate(ways):
        time = np.arange(start * 6, end * 6) / 6
        one, box = np.ones(len(time), np.int32), box_at(np.interp(time, [start, end], lefts))
        parts.append(Boxes(number * one, 0 * one, time, time + 1 / 6, box, np.float32(80) * one))
    boxes, every = concatenate(parts), np.ones(len(ways))
    looks = coloured(colours or [0] * len(ways))
    return Named(tabulate(boxes, score * every, looks, every == 0, VIEW.size), boxes, no_names(len(ways)))


def detected(window, box, kind=PERSON, colour=0):
    one = np.ones(len(window), np.uint8)
    label = np.zeros((len(one), LABEL_BYTES), np.uint8)
    return Found(np.asarray(window, np.intp), box, kind * one, label, 0.95 * one, coloured(colour * one))


@pytest.mark.parametrize(
    ("score", "seconds", "way", "is_found", "is_seen", "is_subject"),
    [
        (0.3, 2, 0.1, True, True, True),
        (0.3, 2, 0.1, False, True, False),
        (0.6, 2, 0.1, True, True, True),
        (0.6, 2, 0.1, False, True, False),
        (0.6, 2, 0.1, False, False, True),
        (0.8, 2, 0.1, False, True, True),
        (0.5, 5, 0.1, False, True, True),
        (0.5, 2, 0.6, False, True, True),
    ],
)
def test_only_a_weak_track_that_shows_nothing_is_demoted(score, seconds, way, is_found, is_seen, is_subject):
    named, track, moved = walkers((0, seconds, 0, way), score=score), np.zeros(3, int), box_at([0.1] * 3)
    found = detected(range(3 * is_found), moved[: 3 * is_found])
    names = name_tracks(found, track[found.window], fits(found, moved), 1)
    [after] = rescored(named.tracks, names, found, track, moved, np.full(3, is_seen), 1.0)
    assert (after >= SURE) == is_subject and names.kind[0] == PERSON * is_found


def test_light_on_a_parked_car_is_not_promoted():
    named, track, moved = walkers((0, 5, 0.1, 0.1), score=0.3), np.zeros(3, int), box_at([0.1] * 3)
    found = detected(range(3), moved, VEHICLE)
    names = name_tracks(found, track, fits(found, moved), 1)
    assert rescored(named.tracks, names, found, track, moved, np.ones(3, bool), 1.0)[0] < SURE


def test_whole_frames_are_wanted_only_while_tracks_that_touch_are_about():
    named = walkers((0, 5, 0.1, 0.8), (10, 15, 0.1, 0.8), (10, 15, 0.8, 0.1))
    times = crowd_times(named.tracks, named.boxes, are_crowded(named.tracks, named.boxes), 1.0)
    assert times.tolist() == pytest.approx(np.arange(30, 45) / 3)


def test_a_split_keeps_whom_the_detector_missed_and_leaves_out_what_is_parked():
    named, times = walkers((0, 5, 0.1, 0.4), (0, 5, 0.9, 0.6)), np.arange(15) / 3
    left, windows = np.interp(times, [0, 5], [0.1, 0.4]), range(15)
    pair = [detected(windows, box_at(left + side * 0.02), colour=side + 1) for side in (-1, 1)]
    parked = detected(windows, box_at([0.5] * 15), VEHICLE)
    split = split_crowds(named, concatenate([*pair, parked]), times, VIEW)
    assert split.names.kind.tolist() == [0, PERSON, PERSON] and (split.tracks.score >= SURE).all()
    assert np.bincount(split.boxes.track).tolist() == [30, 29, 29]  # filled in between the whole frames


@pytest.mark.parametrize(
    ("second", "colours", "breaks", "count"),
    [
        ((5, 8, 0.6, 0.9), [0, 0], [], 1),
        ((5, 8, 0.6, 0.9), [0, 1], [], 2),  # in other clothes
        ((5, 8, 0.6, 0.9), [0, 0], [4.5], 2),  # in another recording
        ((4, 8, 0.05, 0.4), [0, 0], [], 2),  # too far off
        ((2, 8, 0.36, 0.9), [0, 0], [], 2),  # beside the first
    ],
)
def test_rejoining(second, colours, breaks, count):
    named = walkers((0, 4, 0.1, 0.5), second, colours=colours)
    view, crops = Viewpoint(VIEW.size, 270, 1.0, np.array(breaks)), np.array([[1, 0], [0.8, 0.6]] * 2)
    joined, descriptors = rejoin(named, named.boxes, crops, np.array([0, 0, 1, 1]), view)
    assert len(joined.tracks.start) == len(descriptors) == count


def test_tracks_are_rejoined_with_no_describer():
    named = walkers((0, 4, 0.1, 0.5), (5, 8, 0.6, 0.9))
    assert rejoin(named, named.boxes, np.zeros((2, 0)), np.arange(2), VIEW)[1].shape == (1, 0)


def test_descriptors_keep_apart_those_whom_colours_would_join():
    named, crops = (
        walkers((0, 4, 0.1, 0.5), (5, 8, 0.6, 0.9)),
        np.array([[1, 0], [0.96, 0.28], [0, 1], [-0.28, 0.96]]),
    )
    assert len(rejoin(named, named.boxes, crops, np.array([0, 0, 1, 1]), VIEW)[1]) == 2


@pytest.mark.parametrize("aspect", [0.5, 1, 2.4])
def test_a_window_holds_its_box_and_lies_in_the_picture(aspect):
    boxes = np.sort(np.random.default_rng(1).random((500, 2, 2)), axis=1).reshape(-1, 4)
    windows = around(boxes, aspect)
    assert ((windows >= 0) & (windows <= 1 + 1e-6)).all() and (
        (boxes - windows) * [1, 1, -1, -1] > -1e-6
    ).all()
