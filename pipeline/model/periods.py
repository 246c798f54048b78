"""One analysis made of periods of others: what a prune keeps, or all that a store holds of some days."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mvsum.model.result import AnalyzedCamera, Footage, PlacedClip, Result, Samples, analyses
from mvsum.model.scope import EVERYTHING
from mvsum.model.spans import Span, clipped, total_seconds, union
from mvsum.model.times import When, on_day_of, window
from mvsum.model.zones import zone_name
from mvsum.storage import kinds_of
from mvsum.tasks.decode.source import Source
from mvsum.tasks.tables import concatenate, take

SEAM_SECONDS = 0.01
"""Two analyses put one frame at the same wall time to well within this."""


@dataclass(frozen=True)
class Share:
    """What one camera of one analysis gives: ascending, separate spans on its clock."""

    result: Result
    camera: int
    spans: list[Span]

    @property
    def analyzed(self) -> AnalyzedCamera:
        return self.result.overview.cameras[self.camera]

    def meet(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which of these spans or instants touch the share, and the first of its spans that each does."""
        low, high = np.array([*self.spans, (math.inf, math.inf)]).T
        first = np.searchsorted(high[:-1], starts, side="right")
        return (ends > low[first]) | (starts >= low[first]), low[first], high[first]

    def within(self, spans: Sequence[Span]) -> list[Span]:
        return [span for limits in self.spans for span in clipped(spans, limits)]


def whole_period(
    latest: Result, start: When | None, end: When | None, timezone: str | None
) -> tuple[Result, When | None, When | None]:
    """`latest`, and what it lacks of a period on the wall clock from the newest analysis that has it."""
    zone, cameras = zone_name(timezone or latest.overview.timezone), latest.overview.cameras
    walls = [c.origin + t for c in cameras if c.origin is not None for span in c.covered for t in span]
    bounds = [on_day_of((min(walls), max(walls)), when, zone) for when in (start, end)] if walls else []
    if {bound.is_wall for bound in bounds if bound} != {True}:
        return latest, start, end
    period = window(bounds[0], bounds[1], zone, 0.0, 0.0)
    shares = [Share(latest, camera, [EVERYTHING]) for camera in range(len(cameras))]
    taken = {c.name: [EVERYTHING] if c.origin is None else _moved(c.covered, c.origin) for c in cameras}
    places: dict[tuple[Source, str], tuple[str, int]] = {}
    for result in analyses(latest.store):
        for number, camera in enumerate(result.overview.cameras):
            covered = _moved(camera.covered, camera.origin or 0.0)
            if camera.origin is None or not (result.key == latest.key or clipped(covered, period)):
                continue
            # A newer analysis that gave a file another camera or time has corrected this one.
            barred = list(taken.get(camera.name, []))
            for clip in result.footage(number).clips:
                place = camera.name, round(first := camera.origin + clip.start)
                if places.setdefault((clip.source, clip.stamp), place) != place:
                    barred.append((first, first + clip.seconds))
            edges = [-math.inf, *np.ravel(union(barred, SEAM_SECONDS)).tolist(), math.inf]
            free = _moved(list(zip(edges[::2], edges[1::2], strict=True)), -camera.origin - SEAM_SECONDS / 2)
            share = Share(result, number, free)
            if added := [(a, b) for a, b in share.within(camera.covered) if b - a > SEAM_SECONDS]:
                shares.append(share)
                taken[camera.name] = taken.get(camera.name, []) + _moved(added, camera.origin)
    return splice(shares) if len(shares) > len(cameras) else latest, bounds[0], bounds[1]


def splice(shares: Sequence[Share]) -> Result:
    """An analysis in memory. It has the key and settings of the first share's, and its cameras' details."""
    first, by_name = shares[0].result, defaultdict(list)
    for share in shares:
        by_name[share.analyzed.name].append(share)
    results = list(dict.fromkeys(share.result for share in shares))
    zeros = {
        r: min((c.origin for c in r.overview.cameras if c.origin is not None), default=0.0) for r in results
    }
    spliced, cameras = Result(first.store, first.key), []
    parts: dict[str, list[dict[str, np.ndarray]]] = defaultdict(list)
    for number, own in enumerate(by_name.values()):
        origin = min(share.analyzed.origin or 0.0 for share in own)
        delays = [(share.analyzed.origin or 0.0) - origin for share in own]
        shift = own[0].analyzed.shift_seconds - delays[0] + zeros[own[0].result] - min(zeros.values())
        cameras.append(
            replace(_camera(own, delays), origin=own[0].analyzed.origin and origin, shift_seconds=shift)
        )
        spliced.footages[number], samples = _footage(own, delays)
        for kind in kinds_of("table"):
            for share, delay, sample in zip(own, delays, samples, strict=True):
                if rows := _rows(share, share.result.columns(kind), delay, sample):
                    rows["camera"][:] = number
                    parts[kind].append(
                        rows | {"of": np.full(len(rows["camera"]), results.index(share.result))}
                    )
    spliced.tables = {kind: _table(parts[kind]) for kind in kinds_of("table")}
    kept = {gap.file for camera in cameras for gap in camera.lost}
    cut = {gap.file for r in results for camera in r.overview.cameras for gap in camera.lost} - kept
    problems = dict.fromkeys(p for r in results for p in r.overview.problems if p.file not in cut)
    spliced.overview = replace(first.overview, cameras=tuple(cameras), problems=tuple(problems))
    return spliced


def _moved(spans: Sequence[Span], seconds: float) -> list[Span]:
    return [(start + seconds, end + seconds) for start, end in spans]


def _camera(shares: list[Share], delays: list[float]) -> AnalyzedCamera:
    covered, damaged, lost = [], [], {}
    for share, delay in zip(shares, delays, strict=True):
        covered += _moved(share.within(share.analyzed.covered), delay)
        for gap in share.analyzed.lost:
            if share.meet(np.array(gap.start), np.array(gap.end))[0]:
                lost[gap.file, round(gap.start + delay, 3)] = replace(
                    gap, start=gap.start + delay, end=gap.end + delay
                )
                damaged += _moved(share.within([(gap.start, gap.end)]), delay)
    covered, every = union(covered, SEAM_SECONDS), [share.analyzed for share in shares]
    seconds = min(total_seconds(covered), sum(camera.seconds for camera in every))
    unread = round(total_seconds(union(covered + damaged)) - total_seconds(covered), 3)
    expected = seconds + min(unread, sum(camera.expected_seconds - camera.seconds for camera in every))
    return replace(
        every[0],
        covered=tuple(covered),
        lost=tuple(lost.values()),
        seconds=seconds,
        expected_seconds=expected,
    )


def _footage(shares: list[Share], delays: list[float]) -> tuple[Footage, list[np.ndarray]]:
    """Also, for each share, the new index of each of its camera's samples, or -1."""
    clips, units, parts, masks = list[PlacedClip](), list[str](), [], []
    for share, delay in zip(shares, delays, strict=True):
        footage = share.result.footage(share.camera)
        masks.append(share.meet(footage.samples.time, footage.samples.time)[0])
        own = take(footage.samples, masks[-1])
        (used_clips, clip), (used_units, unit) = (
            np.unique(c, return_inverse=True) for c in (own.clip, own.unit)
        )
        parts.append(replace(own, time=own.time + delay, clip=clip + len(clips), unit=unit + len(units)))
        clips += [replace(footage.clips[n], start=footage.clips[n].start + delay) for n in used_clips]
        units += [footage.units[n] for n in used_units]
    samples: Samples = concatenate(parts)
    in_time, by_start = (
        np.argsort(samples.time, kind="stable"),
        np.argsort([c.start for c in clips], kind="stable"),
    )
    samples = take(replace(samples, clip=np.argsort(by_start)[samples.clip]), in_time)
    samples = replace(samples, shot=np.cumsum(np.diff(samples.shot, prepend=samples.shot[:1]) != 0))
    kept = np.concatenate(masks)
    index = np.full(len(kept), -1)
    index[kept] = np.argsort(in_time)
    footage = Footage(tuple(clips[n] for n in by_start), tuple(units), samples)
    return footage, np.split(index, np.cumsum([len(mask) for mask in masks])[:-1])


def _rows(
    share: Share, table: dict[str, np.ndarray], delay: float, sample: np.ndarray
) -> dict[str, np.ndarray]:
    """The rows whose `sample` the share has or, in a table with no samples, whose span it touches."""
    if not table:
        return {}
    rows = np.flatnonzero(table["camera"] == share.camera)
    own = {"at": rows} | {name: column[rows] for name, column in table.items()}
    if "sample" in own:
        time = share.result.footage(share.camera).samples.time[own["sample"]]
        own["sample"] = sample[own["sample"]]
    keep, low, high = share.meet(time, time) if "sample" in own else share.meet(own["start"], own["end"])
    own |= {"start": np.maximum(own["start"], low), "end": np.minimum(own["end"], high)}
    return {
        name: (own[name] + delay if name in ("time", "start", "end") else own[name])[keep] for name in own
    }


def _table(parts: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Rows keep their order within each analysis. In the ranking the analyses take turns, events first."""
    if not parts:
        return {}
    if len({part["descriptor"].shape[1] for part in parts if "descriptor" in part}) > 1:
        # Two describers cannot be compared, so colours stand in for both.
        parts = [part | {"descriptor": part["descriptor"][:, :0]} for part in parts]
    table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    analysis, row = table.pop("of"), table.pop("at")
    if "item" not in table:
        return {name: column[np.lexsort((row, analysis))] for name, column in table.items()}
    order = np.lexsort((row, analysis, table["item"], ~table["is_event"]))
    table = {name: column[order] for name, column in table.items()}
    is_next = (np.diff(table["item"], prepend=-1) != 0) | (np.diff(analysis[order], prepend=-1) != 0)
    return table | {"item": np.cumsum(is_next) - 1}
