"""Which made-up tracks are one subject, and which subjects one event."""

from dataclasses import replace

import numpy as np
import pytest
from segments import BLUE, RED, Stay, blend, clothes, make_stays, related_of
from switches import on_and_off

from mvsum.model.cameras import Camera
from mvsum.settings import build
from mvsum.tasks.tables import groups

NEAR, FAR = ((0.15, 0.7), (0.95, 0.7)), ((0.9, 0.35), (0.1, 0.35))


def stating(*overlaps):
    return [Camera(f"cam{number}", (), overlaps=own) for number, own in enumerate(overlaps)]


OVERLAPPING = stating(("cam1",), None)


def sets(labels):
    return sorted(rows.tolist() for rows in groups(labels))


def subjects(stays, cameras=None, settings=None):
    return sets(related_of(stays, cameras, settings).tracks.subject)


def seen_by_both(count, pause_seconds=30):
    rng = np.random.default_rng(0)
    starts = 100 + pause_seconds * (np.arange(count) + rng.uniform(0, 0.6, count))
    firsts = [Stay(0, start, start + rng.uniform(3, 10), clothes(rng)) for start in starts]
    return [stay for first in firsts for stay in (first, replace(first, camera=1))]


def test_cameras_that_keep_seeing_the_same_subjects_are_related():
    assert subjects(seen_by_both(8)) == [[n, n + 1] for n in range(0, 16, 2)]


def test_cameras_that_are_stated_to_overlap_need_no_evidence():
    stays = [Stay(0, 10, 16, RED), Stay(1, 10.5, 16, RED)]
    assert subjects(stays) == [[0], [1]]
    assert subjects(stays, OVERLAPPING) == [[0, 1]]


def test_a_camera_that_is_stated_to_overlap_none_shares_nobody():
    assert len(subjects(seen_by_both(8), stating((), None))) == 16


def test_look_alikes_far_apart_in_time_are_two():
    stays = [Stay(0, 10, 16, RED), Stay(0, 3610, 3616, RED), Stay(1, 90, 96, RED)]
    assert subjects(stays, OVERLAPPING) == [[0], [1], [2]]


def test_slh_pairs_each_of_two_look_alikes_with_its_own_view():
    """One camera shows them in turn and the other at once, so both have a claim on each of the first's."""
    twin = blend(RED, BLUE, 0.2)
    stays = [
        Stay(0, 10, 20, RED),
        Stay(0, 20, 30, twin, FAR),
        Stay(1, 10, 23, RED),
        Stay(1, 17, 30, twin, FAR),
    ]
    assert subjects(stays, OVERLAPPING) == [[0, 2], [1, 3]]
    assert subjects(stays, OVERLAPPING, build(overrides={"ranking.without": "slh"})) != [[0, 2], [1, 3]]


def test_slh_does_not_guess_between_twins_who_are_seen_at_once():
    stays = [Stay(camera, 10, 18, RED, way) for camera in (0, 1) for way in (NEAR, FAR)]
    assert len(subjects(stays, OVERLAPPING)) == 4
    assert len(subjects(stays, OVERLAPPING, build(overrides={"ranking.without": "slh"}))) == 2


def test_two_who_are_seen_at_once_in_other_clothes_are_two():
    stays = [Stay(0, 10, 16, RED), Stay(1, 10, 16, BLUE)]
    assert on_and_off("ACROSS_LOOKS", lambda: len(subjects(stays, OVERLAPPING))) == (2, 1)


def test_a_weak_pair_is_not_merged_for_want_of_a_better():
    stays = [Stay(0, 10, 16, RED), Stay(1, 12, 19, blend(RED, BLUE, 0.7))]
    assert on_and_off("SAME_SUBJECT", lambda: len(subjects(stays, OVERLAPPING))) == (2, 1)


def test_one_coincidence_does_not_relate_two_cameras():
    others = [replace(stay, camera=n % 2) for n, stay in enumerate(seen_by_both(12)[::2])]
    stays = [Stay(0, 10, 16, RED), Stay(1, 10, 16, RED), *others]
    assert on_and_off("RELATED_NATS", lambda: subjects(stays)[0]) == ([0], [0, 1])


def test_arriving_together_at_a_quiet_site_does_not_make_two_one():
    stays = [Stay(0, 10, 16, RED), Stay(1, 10, 16, blend(RED, BLUE, 0.65)), *seen_by_both(12, 7200)]
    assert on_and_off("TIMING_ODDS", lambda: subjects(stays)[0]) == ([0], [0, 1])


def test_people_in_uniform_are_told_apart_by_where_they_stand():
    rng, stays = np.random.default_rng(0), []
    for start in np.repeat(np.arange(1, 7) * 20, 3):
        way = rng.uniform((0.1, 0.3), (0.9, 0.95), (3, 2))
        stays += [Stay(0, start, start + 8, RED, way), Stay(1, start, start + 8, RED, (1, 1.25) - way)]

    def rightly_paired():
        found = subjects(stays, OVERLAPPING)
        return sum([n, n + 1] in found for n in range(0, 36, 2))

    on, off = on_and_off("GROUND_BODIES", rightly_paired)
    assert on == 18 and off < 12


def test_companions_are_one_event_and_one_who_passes_far_from_them_is_another():
    stays = [Stay(0, 10, 18, RED), Stay(0, 10, 18, BLUE, NEAR), Stay(0, 10, 18, RED, FAR)]
    assert len(subjects(stays)) == 3
    on, off = on_and_off("COMPANION_BODIES", lambda: sets(related_of(stays).tracks.event))
    assert (on, off) == ([[0, 1], [2]], [[0, 1, 2]])


def test_later_footage_changes_no_id():
    stays = seen_by_both(12)
    before, after = related_of(stays[:16]).tracks, related_of(stays).tracks
    for column in ("id", "subject", "event"):
        assert getattr(before, column).tolist() == getattr(after, column)[:16].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_in_any_throng_a_subject_is_in_one_event_and_no_camera_shows_it_twice_at_once(seed):
    wardrobe = RED, BLUE, blend(RED, BLUE, 0.3)
    stays = [
        replace(stay, looks=wardrobe[layer % 3])
        for layer in range(5)
        for stay in make_stays(4, 60, 5 * seed + layer, pause_seconds=1)[0]
    ]
    names = tuple(f"cam{number}" for number in range(4))
    tracks = related_of(stays, stating(*[names] * 4)).tracks
    assert len(set(tracks.subject)) < len(set(tracks.id)) == len(stays)
    for rows in groups(tracks.subject):
        assert len(set(tracks.event[rows])) == 1
        for own in groups(tracks.camera[rows]):
            start, end = np.sort(tracks.start[rows[own]]), np.sort(tracks.end[rows[own]])
            assert (end[:-1] - start[1:] < 1.01).all()  # a track may hand over to the next
