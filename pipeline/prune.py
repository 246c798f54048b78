"""Dropping old footage from a store. Nothing else ever deletes any.

Analyses are rewritten without it before anything is deleted, and the old ones go after their frames,
so a prune that is interrupted leaves a store that summarizes, and the same command finishes it.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from mvsum.cluster import ledger
from mvsum.model.cameras import Clip
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.progress import Silent
from mvsum.model.result import Footage, Result, write_footage, write_result
from mvsum.model.scope import Scope
from mvsum.model.times import Moment, When, format_moment, parse_moment
from mvsum.model.wording import counted
from mvsum.model.zones import zone_name
from mvsum.stages.keys import digest
from mvsum.stages.planning import probe_key
from mvsum.storage import Store
from mvsum.tasks.tables import take

DERIVED_KINDS = ("shots", "activity", "windows")
"""These do not say which footage they came from, so all go. They can be remade without decoding."""
DELETES_AT_ONCE = 16


@dataclass(frozen=True)
class Pruned:
    """What a prune dropped, or would drop."""

    before: str
    """The time, as it was understood."""
    units: int
    """Records of decoded frames, each about a minute of one camera."""
    units_left: int
    notes: tuple[str, ...]


def prune(
    store: Store | str | os.PathLike[str], before: When, *, timezone: str | None = None, dry_run: bool = False
) -> Pruned:
    """Drop the store's footage from before a time, and all that was derived from it.

    `before` is a wall time, or one such as "-30d". For footage with no wall clock it is an offset into
    the last analysis. Source files are never touched.
    """
    store = Store.open(store)
    latest = store.latest()
    zone = zone_name(timezone or (Result(store, latest).overview.timezone if latest else None))
    moment = parse_moment(before, zone)
    if moment.lacks_date:
        raise UsageError(f"{before!r} needs a date, since all that is older would be dropped")
    if dry_run:
        return _prune(store, moment, zone, dry_run)
    job = ledger.new_job(f"prune before {format_moment(moment, zone)}")
    _refuse_during_jobs(store, job.id)
    with ledger.leased(store, job, Silent()):
        store.write("marks", "pruning", {}, {"job": job.id})
        _refuse_during_jobs(store, job.id)  # one may have started before it could see the mark
        return _prune(store, moment, zone, dry_run)


def _refuse_during_jobs(store: Store, own: str) -> None:
    for job in ledger.read_jobs(store, store.keys("jobs")):
        if job.is_active and job.id != own:
            raise MvsumError(
                f"{store.url}: job {job.id} is {job.state}; wait for it or cancel it, then prune"
            )


def _prune(store: Store, moment: Moment, zone: str, dry_run: bool) -> Pruned:
    analyses, latest = set(store.keys("analyses")), store.latest()
    cutoffs, notes = _cutoffs(store, analyses - store.missing("analyses", analyses), latest, moment, zone)
    listed: set[str] = set()
    needed: set[str] = set()
    old_probes: set[str] = set()
    successors: dict[str, str | None] = {}
    for key, times in cutoffs.items():  # one at a time, since a store may hold months of them
        result = Result(store, key)
        had = _footages(result)
        left = [_from(footage, start) for footage, start in zip(had, times, strict=True)]
        listed |= _units(had)
        needed |= _units(left)
        for whole, rest in zip(had, left, strict=True):
            gone = whole.clips[: len(whole.clips) - len(rest.clips)]
            old_probes |= {probe_key(Clip(clip.source, clip.stamp)) for clip in gone}
        if not dry_run:
            successors[key] = _shorten(result, left, times)

    # A unit that no analysis lists is an unfinished job's. It is at least as old as its record.
    remnants = store.missing("units", store.keys("units"))
    units = set(store.keys("units")) - remnants
    unlisted = store.written("units", units - listed)
    undated = {key for key, written in unlisted.items() if not (moment.is_wall and written < moment.seconds)}
    old_units = units - needed - undated
    if undated:
        notes.append(f"Kept {counted(len(undated), 'unit')} of unfinished jobs, whose time is not known yet.")
    report = Pruned(format_moment(moment, zone), len(old_units), len(units - old_units), tuple(notes))
    if dry_run:
        return report

    if latest is not None and (successor := successors.get(latest)):
        store.set_latest(successor)
    kept = set(filter(None, successors.values()))
    if old_units or kept != set(successors):
        for kind in DERIVED_KINDS:
            _delete(store, kind, set(store.keys(kind)))
    _delete(store, "units", old_units | remnants)
    _delete(store, "probes", old_probes)
    if store.latest() not in kept:
        store.delete("marks", "latest")
    _delete(store, "analyses", analyses - kept)
    cameras = {analyzed.key for key in kept for analyzed in Result(store, key).overview.cameras}
    _delete(store, "cameras", set(store.keys("cameras")) - cameras)
    for job in ledger.read_jobs(store, store.keys("jobs")):
        if moment.is_wall and not job.is_active and job.updated < moment.seconds:
            ledger.forget(store, job.id)
    return report


def _cutoffs(
    store: Store, analyses: set[str], latest: str | None, moment: Moment, zone: str
) -> tuple[dict[str, list[float]], list[str]]:
    """For each camera of each analysis, the time on its clock from which footage stays; and notes.

    A wall time cuts every camera with a wall clock. An offset cuts those without, in the analyses of
    the same footage as the last. It never cuts the others, since "30d" is too easily typed for "-30d".
    """
    shown = _units(_footages(Result(store, latest))) if latest and not moment.is_wall else set()
    cutoffs: dict[str, list[float]] = {key: [] for key in analyses}
    spared = set()
    for key, times in cutoffs.items():
        result = Result(store, key)
        applies = moment.is_wall or not shown.isdisjoint(_units(_footages(result)))
        for analyzed in result.overview.cameras:
            if applies and moment.is_wall == (analyzed.origin is not None):
                times.append(
                    moment.seconds - (analyzed.shift_seconds if analyzed.origin is None else analyzed.origin)
                )
            else:
                times.append(-math.inf)
                spared.add(analyzed.name)
    if spared and not any(math.isfinite(time) for times in cutoffs.values() for time in times):
        if moment.is_wall:
            raise UsageError("this store's footage has no wall clock; give an offset into it, such as 1h30m")
        raise UsageError(
            f"{format_moment(moment, zone)} is an offset, but this store's footage has a wall clock;"
            " give a time such as '2026-03-14 09:00', or -30d for 30 days ago"
        )
    cause = "has no wall clock" if moment.is_wall else "has a wall clock or is not in the last analysis"
    return cutoffs, [f"Kept footage that {cause}: {', '.join(sorted(spared))}."] if spared else []


def _from(footage: Footage, start: float) -> Footage:
    """The samples from `start` on, with the files and units that hold them."""
    old = int(np.searchsorted(footage.samples.time, start))
    if not old:
        return footage
    samples = take(footage.samples, slice(old, None))
    clip = int(samples.clip.min(initial=len(footage.clips)))
    unit = int(samples.unit.min(initial=len(footage.units)))
    samples = replace(samples, clip=samples.clip - clip, unit=samples.unit - unit)
    return Footage(footage.clips[clip:], footage.units[unit:], samples)


def _shorten(result: Result, left: list[Footage], cutoffs: list[float]) -> str | None:
    """Store the analysis with only the footage `left` and return its key, or None if there is none."""
    store, counts = result.store, np.array([len(footage.samples.time) for footage in left])
    old = np.array([len(footage.samples.time) for footage in _footages(result)]) - counts
    if not old.any():
        return result.key
    if not counts.any():
        return None
    starts = np.where(counts > 0, cutoffs, math.inf).tolist()
    scope = Scope(result, {c: (start, math.inf) for c, start in enumerate(starts)}, result.overview.timezone)
    analyzed_cameras = list(result.overview.cameras)
    for camera in np.flatnonzero(old).tolist():
        report, key = scope.report(camera), digest(analyzed_cameras[camera].key, starts[camera])
        write_footage(store, key, left[camera])
        analyzed_cameras[camera] = replace(
            analyzed_cameras[camera],
            key=key,
            covered=tuple(scope.covered(camera)),
            seconds=report.seconds,
            expected_seconds=report.expected_seconds,
        )
    ranking = take(result.ranking, result.ranking.sample >= old[result.ranking.camera])
    ranking = replace(
        ranking,
        item=np.unique(ranking.item, return_inverse=True)[1],
        sample=ranking.sample - old[ranking.camera],
        start=np.maximum(ranking.start, np.array(starts)[ranking.camera]),
    )
    key = digest(result.key, starts)
    write_result(
        store,
        key,
        replace(result.overview, cameras=tuple(analyzed_cameras), problems=scope.problems()),
        ranking,
    )
    return key


def _units(footages: list[Footage]) -> set[str]:
    return {unit for footage in footages for unit in footage.units}


def _footages(result: Result) -> list[Footage]:
    return [result.footage(camera) for camera in range(len(result.overview.cameras))]


def _delete(store: Store, kind: str, keys: set[str]) -> None:
    with ThreadPoolExecutor(DELETES_AT_ONCE) as pool:
        list(pool.map(lambda key: store.delete(kind, key), keys))
