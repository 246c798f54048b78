"""From INPUT to cameras on a timeline, without opening a video."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mvsum.inputs import kinds, listing
from mvsum.inputs.network_file import Plan, read_network_file
from mvsum.inputs.pruning import BEGINNINGS, EVERYTHING
from mvsum.inputs.references import References
from mvsum.inputs.report import Scan
from mvsum.inputs.survey import Survey, earliest_origin
from mvsum.inputs.views import View, separated
from mvsum.inputs.walk import Findings
from mvsum.model import times
from mvsum.model.cameras import Clip, Network
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.names import choose_cameras, some_of, without_overlap
from mvsum.model.times import Moment, When
from mvsum.model.zones import zone_name

MAX_CAMERAS = 1024
_LONGEST_FILE_SECONDS = 7 * 86400

Path = str | os.PathLike[str]


def scan(
    inputs: Path | Iterable[Path],
    *,
    start: When | None = None,
    end: When | None = None,
    cameras: str | Iterable[str] | None = None,
    timezone: str | None = None,
) -> Scan:
    """Group video files, folders or a network file into cameras, narrowed to a period and to some of them.

    Raises MvsumError if an input is missing or nothing is left, and UsageError for a wrong argument.
    """
    plan = _plan([inputs] if isinstance(inputs, str | os.PathLike) else list(inputs))
    zone = zone_name(timezone or plan.timezone)
    now = time.time()
    first, last = (None if value is None else times.parse_moment(value, zone, now) for value in (start, end))
    views, findings = _survey(plan, zone, first, last)
    if any(moment and moment.lacks_date for moment in (first, last)) and (footage := _wall_span(views)):
        first, last = (times.on_day_of(footage, value, zone, now) for value in (start, end))
        if findings.pruned_folders:
            views, findings = _survey(plan, zone, first, last)
    where = plan.file or some_of(plan.inputs, 3)
    _require_footage(views, findings, where)
    span = _posix_span(first, last, earliest_origin(views) or 0.0)
    views = [part for view in views for part in separated(view, plan, span, findings)]
    names = References(plan, [view.camera.name for view in views], findings)
    everyone, views = views, _chosen(views, cameras, findings)
    if len(views) > MAX_CAMERAS:
        raise MvsumError(
            f"{where}: {len(views):,} cameras, above the limit of {MAX_CAMERAS:,}; each file of a single "
            "folder counts as one, so if these are one camera's files, say so in a network file"
        )
    if first or last:
        views = _within(views, first, last, zone, findings, where)
    chosen = names.with_overlaps([view.camera for view in views])
    others = {view.camera.name for view in everyone} - {camera.name for camera in chosen}
    left_out = tuple(each for each in findings.skipped.footage() if not _tells_of(each.file, others))
    network = Network(chosen, zone, tuple(findings.problems), plan.settings, names.regions, left_out)
    timings = tuple(view.timing for view in views)
    return Scan(network, timings, findings.skipped.grouped(), tuple(findings.notes), findings.pruned_folders)


def _plan(inputs: Sequence[Path]) -> Plan:
    paths = tuple(map(listing.absolute, inputs))
    if not paths:
        raise UsageError("no input: give video files, folders or a network file")
    if network_files := [path for path in paths if kinds.suffix_of(path) == ".toml"]:
        if len(paths) > 1:
            raise UsageError(f"{network_files[0]}: a network file must be the only input")
        return read_network_file(paths[0])
    return Plan(inputs=paths)


def _survey(plan: Plan, zone: str, first: Moment | None, last: Moment | None) -> tuple[list[View], Findings]:
    zero = 0.0
    if any(moment and not moment.is_wall for moment in (first, last)):
        # An offset names no folder until the timeline's zero is known.
        survey = Survey(plan, zone, BEGINNINGS)
        views = survey.views()
        if not survey.findings.pruned_folders:
            return views, survey.findings
        zero = earliest_origin(views) or 0.0
    survey = Survey(plan, zone, _posix_span(first, last, zero))
    return survey.views(), survey.findings


def _posix_span(first: Moment | None, last: Moment | None, zero: float) -> tuple[float, float]:
    start, end = (
        unbounded if moment is None else moment.seconds + (0.0 if moment.is_wall else zero)
        for moment, unbounded in zip((first, last), EVERYTHING, strict=True)
    )
    return start, end


def _tells_of(path: str, cameras: set[str]) -> bool:
    """Whether a path holds the name of one of these cameras."""
    return any(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", path) for name in cameras)


def _wall_span(views: Sequence[View]) -> tuple[float, float] | None:
    """From the first file's start to the last one's end, as far as it is known."""
    origin = earliest_origin(views)
    lasts = [view.camera.clips[-1] for view in views if view.camera.clips]
    ends = [clip.start + (clip.seconds or 0.0) for clip in lasts if clip.start is not None]
    return None if origin is None else (origin, max(ends, default=origin))


def _require_footage(views: Sequence[View], findings: Findings, where: str) -> None:
    if not any(view.camera.clips for view in views):
        causes = [f"{problem.file}: {problem.message}" for problem in findings.problems]
        causes += [f"skipped {group.examples[0]} ({group.reason})" for group in findings.skipped.grouped()]
        raise MvsumError("; ".join([f"{where}: no video found", *causes[:1]]))


def _chosen(views: Sequence[View], wanted: str | Iterable[str] | None, findings: Findings) -> list[View]:
    """The wanted cameras. A folder named after one of the others is no longer a problem."""
    names = [view.camera.name for view in views]
    indices = choose_cameras(wanted, names)
    others = set(names) - {names[index] for index in indices}
    findings.problems = [each for each in findings.problems if listing.split(each.file)[1] not in others]
    return [views[index] for index in indices]


def _within(
    views: Sequence[View],
    first: Moment | None,
    last: Moment | None,
    zone: str,
    findings: Findings,
    where: str,
) -> list[View]:
    narrowed = [_narrowed(view, first, last, zone) for view in views]
    if not any(view.camera.clips for view in narrowed):
        bounds = [(word, moment) for word, moment in [("from", first), ("to", last)] if moment]
        period = " ".join(f"{word} {times.format_moment(moment, zone)}" for word, moment in bounds)
        origin = earliest_origin(views)
        hint = "" if origin is None else f"; it begins at {times.format_wall(origin, zone)}"
        raise MvsumError(f"{where}: no footage {period}{hint}")
    kept = [
        view
        for view in narrowed
        if view.camera.clips or without_overlap(view.camera.name) == view.camera.name
    ]
    if absent := [view.camera.name for view in kept if not view.camera.clips]:
        findings.notes.append(f"no footage in this period from {some_of(absent)}")
    return kept


def _narrowed(view: View, first: Moment | None, last: Moment | None, zone: str) -> View:
    """The camera with its window, and only the files that may reach into it."""
    camera = view.camera
    try:
        window = times.window(first, last, zone, camera.origin, camera.shift_seconds)
    except UsageError as error:
        if camera.origin is not None:
            raise
        raise UsageError(f"camera {camera.name!r}: {error}") from error

    def reaching(clips: tuple[Clip, ...]) -> tuple[Clip, ...]:
        if camera.origin is None or any(clip.start is None for clip in clips):
            return clips if window[1] > 0 else ()
        start, end = (camera.origin + bound for bound in window)
        longest_seconds = view.timing.longest_seconds
        return tuple(
            clip
            for clip in clips
            if clip.start is not None
            and clip.start < end
            and start < clip.start + min(clip.seconds or _LONGEST_FILE_SECONDS, longest_seconds)
        )

    narrowed = replace(
        camera, clips=reaching(camera.clips), sub_clips=reaching(camera.sub_clips), window=window
    )
    return replace(view, camera=narrowed)
