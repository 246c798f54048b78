"""Clocks that disagree are found, and no others."""

from dataclasses import replace

import numpy as np
import pytest
from segments import Stay, clothes, make_stays, site_of

from mvsum.tasks.association.offsets import OffsetSettings, find_offsets


def offsets_of(stays, given=(), stated=None):
    tracks = site_of(stays).tracks
    is_given = np.isin(np.arange(tracks.camera.max() + 1), given)
    return find_offsets(tracks, is_given, stated or {}, OffsetSettings())


@pytest.mark.parametrize("seed", range(4))
def test_offsets_are_found_to_a_second_and_none_is_invented(seed):
    leads = np.random.default_rng(seed).uniform(0, 55, 4)
    assert np.ptp(offsets_of(make_stays(4, 900, seed, pause_seconds=20, leads=leads)[0]) + leads) < 1
    assert not offsets_of(make_stays(4, 900, seed, pause_seconds=20)[0]).any()


@pytest.mark.parametrize("seed", range(4))
def test_a_coincidence_that_many_cameras_saw_is_no_offset(seed):
    """Eight unrelated groups with few events have many chances to coincide at some lag."""
    assert not offsets_of(make_stays(32, 240, seed, pause_seconds=12)[0]).any()


def test_a_given_offset_is_kept_and_others_follow_it():
    stays, _ = make_stays(3, 900, pause_seconds=20, leads=np.array([0, 20, 20]))
    assert offsets_of(stays, given=[0]) == pytest.approx([0, -20, -20], abs=0.7)


def test_cameras_that_are_stated_not_to_overlap_keep_their_clocks():
    stays, _ = make_stays(2, 900, pause_seconds=20, leads=np.array([0, 20]))
    assert offsets_of(stays).any()
    assert not offsets_of(stays, stated={(0, 1): False}).any()


@pytest.mark.parametrize("ways", [1, 2])
@pytest.mark.parametrize("door", ["unrelated", "independent", "same pace", "same length"])
@pytest.mark.parametrize("seed", range(3))
def test_a_walk_from_gate_to_door_is_no_offset(door, ways, seed):
    rng, stays = np.random.default_rng(seed), []
    for number, start in enumerate(np.arange(20) * 50 + rng.uniform(0, 15, 20)):
        look, length, other = clothes(rng), *rng.uniform(3, 10, 2)
        first = Stay(number % ways, start, start + length, look)
        delay, length, look = {
            "unrelated": (rng.uniform(0, 35), other, clothes(rng)),
            "independent": (15, other, look),
            "same pace": (length + 8, length, look),
            "same length": (15, length, look),
        }[door]
        start += delay
        stays += [first, replace(first, camera=1 - first.camera, start=start, end=start + length, looks=look)]
    assert not offsets_of(stays).any()
