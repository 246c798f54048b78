"""Dropping old footage from a store. Nothing else ever deletes any.

Analyses are rewritten without it before anything is deleted, and the old ones go after their frames,
so a prune that is interrupted leaves a store that summarizes, and the same command finishes it.
"""

import errno
import math
import os
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from mvsum.cluster import ledger
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.periods import Share, splice
from mvsum.model.progress import Silent
from mvsum.model.remainders import move_best_frames
from mvsum.model.result import AnalyzedCamera, Result, analyses, write_footage, write_result
from mvsum.model.times import Moment, When, format_moment, parse_moment
from mvsum.model.wording import counted
from mvsum.model.zones import zone_name
from mvsum.stages.keys import digest
from mvsum.storage import DamagedRecord, Extent, Store, StoreError, kinds_of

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


@dataclass(frozen=True)
class _Plan:
    cutoffs: dict[str, list[float]]
    """For each camera of each analysis, the latest first, the time on its clock from which footage stays."""
    old: dict[str, set[str]]
    """The units and derived records to delete, by kind."""
    report: Pruned


def prune(
    store: Store | str | os.PathLike[str], before: When, *, timezone: str | None = None, dry_run: bool = False
) -> Pruned:
    """Drop the store's footage from before a time, and all that was derived from it.

    `before` is a wall time, or one such as "-30d". For footage with no wall clock it is an offset into
    the last analysis. Source files are never touched.
    """
    store = Store.open(store)
    zone = zone_name(timezone or next((result.overview.timezone for result in analyses(store)), None))
    moment = parse_moment(before, zone)
    if moment.lacks_date:
        raise UsageError(f"{before!r} needs a date, since all that is older would be dropped")
    if dry_run:
        return _plan(store, moment, zone).report
    _refuse_during_jobs(store)
    job = ledger.new_job(f"prune before {format_moment(moment, zone)}")
    try:
        return _prune(store, job, moment, zone)
    except StoreError as error:
        if getattr(error.__cause__, "errno", None) not in (errno.ENOSPC, errno.EDQUOT):
            raise
    # On a full disk the frames go first, to make room for the rewritten analyses.
    _refuse_during_jobs(store, job.id)
    plan = _plan(store, moment, zone)
    ledger.forget(store, job.id)
    for kind, keys in plan.old.items():
        _delete(store, kind, keys)
    _prune(store, ledger.new_job(job.title), moment, zone)
    return plan.report


def _refuse_during_jobs(store: Store, own: str = "") -> None:
    """A job that was just killed still holds its lease. One that lives renews it within a second or so."""
    seen: dict[str, float] = {}
    while jobs := [j for j in ledger.read_jobs(store, store.keys("jobs")) if j.is_active and j.id != own]:
        for job in jobs:
            if job.state == "queued" or seen.setdefault(job.id, job.updated) != job.updated:
                raise MvsumError(
                    f"{store.url}: job {job.id} is {job.state}; wait for it or cancel it, then prune"
                )
        time.sleep(ledger.HEARTBEAT_SECONDS / 2)


def _prune(store: Store, job: ledger.Job, moment: Moment, zone: str) -> Pruned:
    with ledger.leased(Store.open(store, create=True), job, Silent()):
        store.write("marks", "pruning", {}, {"job": job.id})
        _refuse_during_jobs(store, job.id)  # one may have started before it could see the mark
        plan = _plan(store, moment, zone)
        kept = [key for old, times in plan.cutoffs.items() if (key := _shorten(Result(store, old), times))]
        if kept:
            store.set_latest(kept[0])
        else:
            store.delete("marks", "latest")
        for kind, keys in plan.old.items():
            _delete(store, kind, keys)
        for kind in sorted(kinds_of("table"), key=lambda kind: kind != "analyses"):
            _delete(store, kind, set(store.keys(kind)) - set(kept))
        cameras = {camera.key for key in kept for camera in Result(store, key).overview.cameras}
        _delete(store, "cameras", set(store.keys("cameras")) - cameras)
        for other in ledger.read_jobs(store, store.keys("jobs")):
            if moment.is_wall and not other.is_active and other.updated < moment.seconds:
                ledger.forget(store, other.id)
        return plan.report


def _plan(store: Store, moment: Moment, zone: str) -> _Plan:
    """A wall time cuts every camera with a wall clock. An offset cuts those without, in the analyses of
    the same footage as the last. It never cuts the others, since "30d" is too easily typed for "-30d"."""
    cutoffs: dict[str, list[float]] = {}
    listed: set[str] = set()
    needed: set[str] = set()
    notes: list[str] = []
    spared, shown, offsets = set(), None, dict[str | None, float]()
    for key in [result.key for result in analyses(store)]:  # one at a time, since there may be months of them
        result = Result(store, key)
        try:
            result.columns("analyses")
            footages = [result.footage(camera) for camera in range(len(result.overview.cameras))]
        except DamagedRecord:
            notes.append(f"Analysis {key[:12]} is damaged, and goes too.")
            continue
        units = {unit for footage in footages for unit in footage.units}
        shown = units if shown is None else shown
        applies = moment.is_wall or not shown.isdisjoint(units)
        cutoffs[key] = [
            _cutoff(camera, moment) if applies else -math.inf for camera in result.overview.cameras
        ]
        listed |= units
        for camera, footage, start in zip(result.overview.cameras, footages, cutoffs[key], strict=True):
            if start == -math.inf:
                spared.add(camera.name)
            elif not moment.is_wall:
                offsets.setdefault(camera.name, start)
            is_cut = footage.samples.time[:1] < start
            left = set(footage.samples.unit[footage.samples.time >= start].tolist())
            needed.update([footage.units[n] for n in left] if is_cut.any() else footage.units)
    if spared and not any(math.isfinite(time) for times in cutoffs.values() for time in times):
        if moment.is_wall:
            raise UsageError("this store's footage has no wall clock; give an offset into it, such as 1h30m")
        raise UsageError(
            f"{format_moment(moment, zone)} is an offset, but this store's footage has a wall clock;"
            " give a time such as '2026-03-14 09:00', or -30d for 30 days ago"
        )

    def cut_of(extent: Extent) -> float:
        if extent.is_wall != moment.is_wall:
            return -math.inf
        return (
            moment.seconds if moment.is_wall or not extent.camera else offsets.get(extent.camera, -math.inf)
        )

    keys = store.keys("units")
    headers = store.headers("units", keys)
    old = {"units": set(keys) - needed}
    undated = 0
    for key, header in headers.items():
        if key not in listed:  # an unfinished job's; with no wall time, it is at least as old as its record
            wall = header.extent if header.extent and header.extent.is_wall else None
            if not moment.is_wall or (wall.end if wall else header.written) > moment.seconds:
                old["units"].remove(key)
                undated += not wall
    dropped = len(old["units"] & set(headers))
    for kind in kinds_of("derived"):
        keys = store.keys(kind)
        extents = {key: header.extent for key, header in store.headers(kind, keys).items()}
        old[kind] = {k for k in keys if (e.start < cut_of(e) if (e := extents.get(k)) else dropped)}
    cause = "has no wall clock" if moment.is_wall else "has a wall clock or is not in the last analysis"
    if spared:
        notes.append(f"Kept footage that {cause}: {', '.join(sorted(spared))}.")
    if undated:
        notes.append(f"Kept {counted(undated, 'unit')} of unfinished jobs, whose time is not known.")
    return _Plan(
        cutoffs, old, Pruned(format_moment(moment, zone), dropped, len(headers) - dropped, tuple(notes))
    )


def _cutoff(camera: AnalyzedCamera, moment: Moment) -> float:
    if moment.is_wall != (camera.origin is not None):
        return -math.inf
    return moment.seconds - (camera.shift_seconds if camera.origin is None else camera.origin)


def _shorten(result: Result, cutoffs: list[float]) -> str | None:
    """Store the analysis with only the footage from `cutoffs` on. Returns its key, if any is left."""
    is_old = [result.footage(camera).samples.time < start for camera, start in enumerate(cutoffs)]
    if not any(old.any() for old in is_old):
        return result.key
    if all(old.all() for old in is_old):
        return None
    move_best_frames(result, cutoffs)
    spans = [
        [] if len(old) and old.all() else [(t, math.inf)] for old, t in zip(is_old, cutoffs, strict=True)
    ]
    left, key = splice([Share(result, c, own) for c, own in enumerate(spans)]), digest(result.key, cutoffs)
    cameras = [replace(c, key=digest(c.key, t)) for c, t in zip(left.overview.cameras, cutoffs, strict=True)]
    for number, camera in enumerate(cameras):
        write_footage(result.store, camera.key, left.footage(number))
    ranking, tables = left.tables.pop("analyses"), {kind: t for kind, t in left.tables.items() if t}
    write_result(result.store, key, replace(left.overview, cameras=tuple(cameras)), ranking, **tables)
    return key


def _delete(store: Store, kind: str, keys: Iterable[str]) -> None:
    with ThreadPoolExecutor(DELETES_AT_ONCE) as pool:
        list(pool.map(lambda key: store.delete(kind, key), keys))
