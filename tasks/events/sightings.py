"""Cut one view into sightings: the segments that the embedding compares, each with its best frames."""

from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import pairwise

import numpy as np

from mvsum.tasks.activity.detect import Activity, same_view
from mvsum.tasks.events.presence import HIDDEN_SECONDS, find_presences, is_clear, touches_edge, turnover
from mvsum.tasks.tables import concatenate, runs

CANDIDATES = 2
SETTLED_MISFIT = 3.5
FIXED_SHARE = 0.6
FIXED_SECONDS = 300.0
"""A settled view is a fixed camera's if it holds that share of the footage, or lasts this long."""
MOST_VIEWS = 32
BLANK_CONTRAST = 1.5
CROWD = 1.3
CROWD_MOTION = 0.25
FEWEST_ARRIVALS = 4
LONGEST_ALONE_SECONDS = 120.0
PIECE_SECONDS = 11.0
CUT_OFF = 0.45
"""The worth of a frame whose subject the picture's edge cuts, beside one that shows it whole."""


class Kind(IntEnum):
    PRESENCE = 0
    """Someone or something in a fixed view."""
    CROWD = 1
    """A piece of a stretch that is never empty."""
    SCENE = 2
    """A shot of edited or hand-held video, or a piece of a long one."""
    FAINT = 3
    """A change too slight or too still to call an event."""
    EMPTY = 4
    """A fixed view with nothing in it."""


@dataclass(frozen=True)
class Sightings:
    """One row a sighting. The last four columns have one entry for each of its CANDIDATES, best first."""

    camera: np.ndarray
    kind: np.ndarray
    start: np.ndarray
    end: np.ndarray
    colours: np.ndarray
    monochrome: np.ndarray
    palette: np.ndarray
    """These three are as in `Activity`, and typical of the sighting."""
    vague: np.ndarray
    """Its colours say little about who it is: a crowd, or a subject never seen whole."""
    sample: np.ndarray
    time: np.ndarray
    box: np.ndarray
    quality: np.ndarray
    """How well the frame shows its subject: about its height in the picture, if whole and sharp."""


def find_sightings(activity: Activity, times: np.ndarray, ends: np.ndarray, camera: int) -> Sightings:
    """Segment a view of at least one sample. `ends` says until when each sample stands for the footage."""
    step = float(np.median(ends - times))
    shots = runs(activity.starts_shot[1:])
    fixed = _fixed_samples(activity, shots, ends - times)
    segments: list[tuple[Kind, np.ndarray]] = []
    active = fixed & (activity.evidence > 0)
    for samples in find_presences(activity, times, active, step):
        if not is_clear(activity, samples):
            segments.append((Kind.FAINT, samples))
        elif len(pieces := _pieces(activity, samples, step)) > 1 and _is_crowd(activity, samples, step):
            segments += [(Kind.CROWD, piece) for piece in pieces]
        else:
            segments.append((Kind.PRESENCE, samples))
    for shot in shots:
        samples = np.arange(shot.start, shot.stop)
        showing = samples[activity.layout[shot].mean(axis=1) >= BLANK_CONTRAST]
        if not fixed[shot.start] and len(showing):
            segments += [(Kind.SCENE, piece) for piece in _pieces(activity, showing, step)]
        elif len(empty := samples[~active[shot]]):
            segments.append((Kind.EMPTY, empty))

    # A subject came into view some time after the sample before its first: halfway, on average.
    before = np.concatenate([times[:1], times[:-1]])
    joined = np.concatenate([[False], times[1:] - ends[:-1] < 1e-3]) & ~activity.starts_shot
    starts = np.where(joined & (times - before < step + HIDDEN_SECONDS), (before + times) / 2, times)
    stops = np.where(np.append(joined[1:], False), (times + ends) / 2, ends)
    quality = _subject_quality(activity)
    activity = replace(activity, colours=_in_usual_light(activity))
    return concatenate([_describe(activity, times, starts, stops, quality, camera, *s) for s in segments])


def _fixed_samples(activity: Activity, shots: list[slice], seconds: np.ndarray) -> np.ndarray:
    """Which samples show a fixed camera's view, in which only activity is of interest."""
    lengths = np.array([seconds[shot].sum() for shot in shots])
    layouts = np.array([np.median(activity.layout[shot], axis=0) for shot in shots])
    settled = np.array([np.median(activity.misfit[shot]) < SETTLED_MISFIT for shot in shots])
    enough = min(FIXED_SECONDS, FIXED_SHARE * lengths[layouts.mean(axis=1) >= BLANK_CONTRAST].sum())
    # A shot of a sample or two is its own background, which proves nothing.
    proven = lengths * (np.array([shot.stop - shot.start for shot in shots]) >= min(3, len(seconds)))
    is_fixed, unplaced = np.zeros(len(shots), bool), settled.copy()
    for _ in range(MOST_VIEWS):
        if not unplaced.any():
            break
        longest = np.argmax(np.where(unplaced, proven, -1))
        alike = unplaced & same_view(layouts[longest], layouts)
        alike[longest] = True
        is_fixed[alike] = proven[alike].sum() >= enough
        unplaced &= ~alike
    return np.repeat(is_fixed, [shot.stop - shot.start for shot in shots])


def _is_crowd(activity: Activity, samples: np.ndarray, step: float) -> bool:
    """Whether people keep coming and going, as they do not during one visit, however long."""
    if np.median(activity.motion[samples]) < CROWD_MOTION:
        return False
    arrivals = np.count_nonzero(np.diff(activity.count[samples]) > 0) + turnover(activity, samples)
    several = activity.count[samples].mean() >= CROWD and arrivals >= FEWEST_ARRIVALS
    return bool(several or len(samples) * step > LONGEST_ALONE_SECONDS)


def _pieces(activity: Activity, samples: np.ndarray, step: float) -> list[np.ndarray]:
    """Cut a long stretch into pieces, each time where it changes most or a shot begins.

    Pieces lengthen with the stretch, so that a busy hour gives dozens of keyframes and not hundreds.
    """
    length = max(2, round(max(PIECE_SECONDS, np.sqrt(len(samples) * step)) / step))
    count = len(samples) // length
    if count < 2:
        return [samples]
    change = np.abs(np.diff(activity.palette[samples].astype(np.float32), axis=0)).sum(axis=1)
    change[activity.starts_shot[samples[1:]]] = np.inf
    cuts = [0]
    for piece in range(1, count):
        even = piece * len(samples) // count
        low = even - length // 3
        cuts.append(low + int(np.argmax(change[low - 1 : even + length // 3])))
    return [samples[start:stop] for start, stop in pairwise([*cuts, len(samples)])]


def _in_usual_light(activity: Activity) -> np.ndarray:
    """Subjects' colours as they would be with the lights on, for comparing them with other cameras'."""
    gain = np.clip(np.percentile(activity.brightness, 75) / (activity.brightness + 1), 0.7, 2.5)
    grey = np.array([0, 128, 128], np.float32)
    return grey + (activity.colours - grey) * gain[:, None, None, None].astype(np.float32)


def _subject_quality(activity: Activity) -> np.ndarray:
    width, height = np.nan_to_num(activity.box[:, 2:] - activity.box[:, :2]).T
    # Mostly height, which a stride does not change; area keeps a thin streak from winning.
    size = height**0.7 * np.minimum(activity.area, width * height) ** 0.15
    whole = np.where(touches_edge(activity.box), CUT_OFF, 1)
    return size * whole * np.minimum(activity.sharpness, 1) ** 0.3 * np.where(activity.monochrome, 0.95, 1)


def _describe(
    activity: Activity,
    times: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    subject_quality: np.ndarray,
    camera: int,
    kind: Kind,
    samples: np.ndarray,
) -> Sightings:
    inward = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    if kind in (Kind.SCENE, Kind.EMPTY):
        detail = activity.layout[samples].mean(axis=1)
        quality = 0.3 * (detail + 1) / (detail + 11) * (0.8 + 0.2 * (inward + 1) / (inward.max() + 1))
        quality *= len(samples) / (len(samples) + 2)
        boxes = np.full((len(samples), 4), np.nan, np.float32)
    else:
        # The first and last samples show a door opening, or half a subject, more often than not.
        quality = subject_quality[samples] * np.where(inward == 0, 0.9, 1)
        boxes = activity.box[samples]
    parts = [part for part in np.array_split(np.arange(len(samples)), CANDIDATES) if len(part)]
    best = np.resize([part[np.argmax(quality[part])] for part in parts], CANDIDATES)
    best = best[np.argsort(-quality[best], kind="stable")]
    clear = samples[quality >= np.median(quality)]
    return Sightings(
        camera=np.array([camera]),
        kind=np.array([kind], np.int8),
        start=starts[samples[:1]],
        end=stops[samples[-1:]],
        colours=np.median(activity.colours[clear], axis=0)[None],
        monochrome=activity.monochrome[clear].any(keepdims=True),
        palette=activity.palette[samples[best[:1]]],
        vague=np.array(
            [kind == Kind.CROWD or touches_edge(boxes).all() or activity.count[clear].mean() >= 2]
        ),
        sample=samples[best][None],
        time=times[samples[best]][None],
        box=boxes[best][None],
        quality=quality[best][None].astype(np.float32),
    )
