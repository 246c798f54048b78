"""From sightings to one ranking: offsets, proximities, representatives and seams."""

import dataclasses

import numpy as np
import pytest
from segments import clothes, make_segments, sightings_of

from mvsum.evaluation.events import score_events
from mvsum.settings import Settings
from mvsum.tasks.events import ranking
from mvsum.tasks.events.offsets import OffsetSettings, align
from mvsum.tasks.events.representatives import find_representatives, proximities
from mvsum.tasks.tables import concatenate, take

SETTINGS = Settings()
RED = np.array([[110, 200, 100], [50, 128, 128]])
BLUE = np.array([[90, 105, 190], [50, 128, 128]])


def offsets_of(sightings, given=()):
    cameras = np.arange(sightings.camera.max() + 1)
    return align(sightings, np.isin(cameras, given), OffsetSettings()).offsets


def ordered(sightings):
    overlap = align(sightings, np.ones(sightings.camera.max() + 1, bool), OffsetSettings()).overlap
    parts, decided = [], []
    for rows, count in ranking.windows(sightings):
        found = find_representatives(take(sightings, rows), overlap, SETTINGS.embedding, SETTINGS.selection)
        parts.append(take(dataclasses.replace(found, leader=rows[found.leader]), slice(count)))
        decided += rows[:count].tolist()
    return ranking.rank(sightings, take(concatenate(parts), np.argsort(decided)))


def items(rows):
    """Each event's sightings, the best first."""
    order = ordered(sightings_of(rows, np.random.default_rng(0)))
    events = np.unique(order.item[order.is_event])
    return sorted(list(dict.fromkeys(order.sighting[order.item == item].tolist())) for item in events)


def test_three_views_are_one_item_led_by_the_best():
    assert items([(0, 10, 16, RED, 0.2), (1, 10.5, 16, RED, 0.4), (2, 10, 15, RED, 0.1)]) == [[1, 0, 2]]


def test_two_events_at_once_stay_two():
    rows = [(0, 10, 16, RED, 0.3), (1, 10, 16, RED, 0.2), (2, 10, 16, BLUE, 0.3), (3, 10, 16, BLUE, 0.2)]
    assert items(rows) == [[0, 1], [2, 3]]


def test_look_alikes_an_hour_apart_are_two_events():
    assert items([(0, 10, 16, RED, 0.3), (0, 3610, 3616, RED, 0.3), (1, 90, 96, RED, 0.3)]) == [[0], [1], [2]]


def test_slh_lets_each_sighting_pair_with_one_in_another_view():
    rows = [(0, 10, 16, RED, 0.3), (0, 17, 23, RED, 0.3), (1, 10, 19, RED, 0.3), (1, 19.5, 24, RED, 0.3)]
    sightings, overlap = sightings_of(rows, np.random.default_rng(0)), np.ones((2, 2, 2))
    gaussian, paired = (proximities(sightings, overlap, use_slh) for use_slh in (False, True))
    assert gaussian[1, 2] > 0.3 > paired[1, 2]
    assert min(paired[0, 2], paired[1, 3]) > 0.6


@pytest.mark.parametrize("seed", range(3))
def test_every_event_precedes_any_repeat_and_seams_change_nothing(seed, monkeypatch):
    sightings, events = make_segments(8, 400, seed)
    scores = []
    for size in (1000, 7):
        monkeypatch.setattr(ranking, "WINDOW_SIGHTINGS", size)
        order = ordered(sightings)
        assert (np.diff(order.item) >= 0).all() and (np.diff(order.is_event.astype(int)) <= 0).all()
        assert set(order.sighting[order.is_event]) == set(range(len(sightings.start)))
        heads = order.sighting[np.unique(order.item[order.is_event], return_index=True)[1]]
        picks = [(f"cam{sightings.camera[row]}", sightings.time[row, 0]) for row in heads]
        scores.append(score_events(picks, events).f)
    assert min(scores) >= 0.95
    assert scores[0] == pytest.approx(scores[1], abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_offsets_are_found_to_a_second_and_none_is_invented(seed):
    leads = np.random.default_rng(seed).uniform(0, 55, 4)
    found = offsets_of(make_segments(4, 900, seed, pause_seconds=20, leads=leads)[0])
    assert np.ptp(found + leads) < 1
    assert not offsets_of(make_segments(4, 900, seed, pause_seconds=20)[0]).any()


@pytest.mark.parametrize("seed", range(6))
def test_a_coincidence_that_many_cameras_saw_is_no_offset(seed):
    """Eight unrelated groups with few events have many chances to coincide at some lag."""
    assert not offsets_of(make_segments(32, 240, seed, pause_seconds=12)[0]).any()


def test_a_given_offset_is_kept_and_others_follow_it():
    sightings, _ = make_segments(3, 900, pause_seconds=20, leads=np.array([0, 20, 20]))
    assert offsets_of(sightings, given=[0]) == pytest.approx([0, -20, -20], abs=0.7)


@pytest.mark.parametrize("door", ["unrelated", "independent", "same pace", "same length"])
@pytest.mark.parametrize("seed", range(3))
def test_no_offset_between_views_that_do_not_overlap(door, seed):
    rng, rows = np.random.default_rng(seed), []
    for start in np.arange(20) * 50 + rng.uniform(0, 15, 20):
        look, length, other = clothes(rng), *rng.uniform(3, 10, 2)
        rows.append((0, start, start + length, look, 0.3))
        delay, length, look = {
            "unrelated": (rng.uniform(0, 35), other, clothes(rng)),
            "independent": (15, other, look),
            "same pace": (length + 8, length, look),
            "same length": (15, length, look),
        }[door]
        rows.append((1, start + delay, start + delay + length, look, 0.3))
    assert not offsets_of(sightings_of(rows, rng)).any()
