"""The judge of the situations passes a right summary, and names each way of being wrong."""

from dataclasses import replace

import pytest
from situations import SITUATIONS


@pytest.fixture(scope="module")
def situation(tmp_path_factory):
    return SITUATIONS["companions"](tmp_path_factory.mktemp("companions"), 1)


def keyframe(*subjects, **fields):
    file, time, _ = subjects[0].boxes[len(subjects[0].boxes) // 2]
    outlines = [{"box": one.box} for subject in subjects for one in subject.boxes if one.time == time]
    return {
        "rank": 1,
        "file": file,
        "file_time": time,
        "subjects": outlines,
        "is_event": True,
        "other_views": [],
    } | fields


def faults(situation, *keyframes, notes=()):
    return "; ".join(situation.faults({"keyframes": keyframes, "notes": notes, "problems": []}))


def test_subjects_must_be_shown_once_and_in_their_own_events(situation):
    (one, other), (alone,) = situation.events
    right = keyframe(one, other), keyframe(alone)
    assert faults(situation, *right) == ""
    assert faults(situation, right[0]).startswith(f"missed {alone.name}")
    assert faults(situation, *right, right[1]).startswith("wrong or repeated outline")
    assert "wrongly" in faults(situation, keyframe(one), keyframe(other), right[1])
    assert "wrongly" in faults(replace(situation, events=[[one], [other], [alone]]), *right)
    assert "other views" in faults(
        situation, right[0], keyframe(alone, other_views=[{"camera": "b", "time": 1}])
    )


def test_blindness_must_be_reported_and_only_then(situation):
    right, note = [keyframe(*event) for event in situation.events], ["yard is covered"]
    blind, blackout = replace(situation, blind_from=34), right[0] | {"file_time": 35}
    assert faults(blind, *right, notes=note) == faults(blind, *right, blackout, notes=note) == ""
    assert "nothing reports" in faults(blind, *right)
    assert "reported: yard" in faults(situation, *right, notes=note)
