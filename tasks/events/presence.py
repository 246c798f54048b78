"""Group a fixed view's active samples into continuous presences."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mvsum.tasks.activity.detect import Activity
from mvsum.tasks.events.appearance import unlikeness
from mvsum.tasks.tables import runs

EDGE = 0.012
HIDDEN_SECONDS = 3.5
"""A walker may go unseen this long, behind a pillar or against a wall of the same colour."""
IDLE_SECONDS = 45.0
"""Someone who stays in one place may go unseen this long."""
VISIT_SECONDS = 900.0
"""What stays at rest for longer has parked, and its arrival and departure are two events."""
LOOK_BACK = 50
ALIKE = 1.8
CLEAR_EVIDENCE = 20.0
SLIGHT_EVIDENCE = 60.0
LEFTOVER_SHARE = 0.03
CLUTTER_SAMPLES = 80
CLUTTER_SHARE = 0.1
CLUTTER_JUMP = 0.3
MOVING_SHARE = 0.2
TEXT_HEIGHT = 0.07
TEXT_MARGIN = 0.15


def touches_edge(boxes: np.ndarray) -> np.ndarray:
    return np.minimum(boxes[..., :2], 1 - boxes[..., 2:]).min(axis=-1) < EDGE


def find_presences(
    activity: Activity, times: np.ndarray, active: np.ndarray, step: float
) -> list[np.ndarray]:
    """The samples of each presence, given which are `active` and the `step` between samples."""
    # A still speck beside a much larger subject is its shadow or a moved chair, and joins nothing.
    nearby = sliding_window_view(np.pad(activity.evidence * active, 5), 11).max(axis=1)
    leftover = (activity.evidence < LEFTOVER_SHARE * nearby) & (activity.motion < MOVING_SHARE)
    samples = np.flatnonzero(active & ~leftover & (activity.evidence > _clutter(activity, active)))
    if not len(samples):
        return []
    presences: list[list[np.ndarray]] = []
    for run in runs((np.diff(samples) > 1) | (np.diff(times[samples]) > step + HIDDEN_SECONDS)):
        burst = samples[run]
        for earlier in presences[: -LOOK_BACK - 1 : -1]:
            unseen = times[burst[0]] - times[earlier[-1][-1]] - step
            if _ends_wait(activity, earlier, burst, unseen) or _resumes(activity, earlier[-1], burst, unseen):
                earlier.append(burst)
                break
        else:
            presences.append([burst])
    return [np.concatenate(bursts) for bursts in presences]


def _clutter(activity: Activity, active: np.ndarray) -> np.ndarray:
    """For each sample, the evidence that rain, snow or insects reach around then.

    They show as faint specks in many samples, each nowhere near the last, as no walker is.
    """
    samples = np.flatnonzero(active)
    stray = np.zeros(len(active), bool)
    stray[samples[1:]] = _leaps(activity.box[samples]) & (activity.evidence[samples[1:]] < CLEAR_EVIDENCE)
    level = np.zeros(len(active))
    for first in range(0, len(active), CLUTTER_SAMPLES // 4):
        block = slice(first, first + CLUTTER_SAMPLES)
        if np.count_nonzero(stray[block]) >= CLUTTER_SHARE * CLUTTER_SAMPLES:
            level[block] = np.maximum(level[block], 4 * np.median(activity.evidence[block][stray[block]]))
    return level


def is_clear(activity: Activity, samples: np.ndarray) -> bool:
    """Whether a presence is plainly a subject, and not a speck, a digit or a lasting change."""
    evidence, boxes = activity.evidence[samples], activity.box[samples]
    walks = len(samples) >= 3 and _travels(boxes) and not _leaps(boxes).any()
    if not walks and np.sort(evidence)[-3:].mean() < CLEAR_EVIDENCE:
        return False
    top, bottom = boxes[:, 1].min(), boxes[:, 3].max()
    if bottom - top <= TEXT_HEIGHT and min(bottom, 1 - top) <= TEXT_MARGIN:
        return False
    # A wall that slow light takes across the threshold and back seems to come and go, but never changes.
    came = samples[0] > 0 and activity.arrival[samples].max() >= MOVING_SHARE
    came_and_went = came and samples[-1] < len(activity.area) - 1
    return bool(activity.motion[samples].max() >= MOVING_SHARE or came_and_went)


def turnover(activity: Activity, samples: np.ndarray) -> int:
    """How often the largest subject is suddenly somewhere else and looks different: someone new."""
    before, after = samples[:-1], samples[1:]
    heights = activity.box[samples, 3] - activity.box[samples, 1]
    jumps = np.abs(activity.box[after] - activity.box[before]).max(axis=1) > np.minimum(
        heights[1:], heights[:-1]
    )
    apart = ~(_overlap(activity.box[before], activity.box[after]) > 0)
    unlike = unlikeness(activity.colours[before], activity.colours[after], np.zeros(len(after), bool)) > 1
    resized = np.abs(np.diff(np.log(heights))) > np.log(1.6)
    return int(np.count_nonzero(jumps & apart & (unlike | resized)))


def _ends_wait(
    activity: Activity, bursts: list[np.ndarray], after: np.ndarray, unseen_seconds: float
) -> bool:
    """Whether the subject of `bursts` came to rest, and `after` is that subject stirring or leaving."""
    if unseen_seconds > VISIT_SECONDS:
        return False
    for burst in reversed(bursts):
        resting = activity.rest_after[burst[-2:], None]
        if not np.isnan(resting).all():
            stirs = not _travels(activity.box[after])
            return bool(
                (_overlap(resting, (activity.box if stirs else activity.rest_before)[after[:2]]) > 0.4).any()
            )
        if _travels(activity.box[burst]):
            break
    return False


def _resumes(activity: Activity, before: np.ndarray, after: np.ndarray, unseen_seconds: float) -> bool:
    if unseen_seconds > IDLE_SECONDS:
        return False
    last, first = activity.box[before[-1]], activity.box[after[0]]
    moves = [_travels(activity.box[burst]) for burst in (before, after)]
    if _overlap(last, first) > 0 and not all(moves):
        if unseen_seconds <= HIDDEN_SECONDS and not touches_edge(last):
            return True
        may_have_left = touches_edge(activity.box[[*before[-2:], *after[:2]]]).any()
        patience = HIDDEN_SECONDS if may_have_left else IDLE_SECONDS / 3 if any(moves) else IDLE_SECONDS
        is_slight = min(np.median(activity.evidence[burst]) for burst in (before, after)) < SLIGHT_EVIDENCE
        if unseen_seconds <= patience and (is_slight or _alike(activity, before, after)):
            return True
    if unseen_seconds > HIDDEN_SECONDS or (touches_edge(last) and touches_edge(first)):
        return False
    reach = (1 + unseen_seconds) * max(last[3] - last[1], first[3] - first[1], 0.1)
    return bool(np.abs(last - first).max() <= reach) and _alike(activity, before, after)


def _alike(activity: Activity, *bursts: np.ndarray) -> bool:
    clearest = [burst[np.argmax(activity.evidence[burst])] for burst in bursts]
    one, other = activity.colours[clearest, None]
    return bool(unlikeness(one, other, activity.monochrome[clearest].max(keepdims=True))[0] < ALIKE)


def _leaps(boxes: np.ndarray) -> np.ndarray:
    """Whether each box lies further from the one before than its subject could have walked."""
    reach = np.maximum(CLUTTER_JUMP, 2 * (boxes[1:, 3] - boxes[1:, 1]))
    return np.abs(np.diff(boxes, axis=0)).max(axis=1) > reach


def _travels(boxes: np.ndarray) -> bool:
    """Whether some box lies wholly beside, above or below another."""
    return bool((boxes[:, :2].max(axis=0) > boxes[:, 2:].min(axis=0)).any())


def _overlap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The share of the smaller box that lies in the larger; NaN if either is missing."""
    sides = np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])
    areas = [(box[..., 2:] - box[..., :2]).prod(axis=-1) for box in (one, other)]
    return np.maximum(sides, 0).prod(axis=-1) / np.minimum(*areas)
