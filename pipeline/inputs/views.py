"""Gives one camera's recordings their times: from names, EXIF, headers, file dates or the network file."""

import math
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

from mvsum.inputs import kinds
from mvsum.inputs.dated_folders import filed
from mvsum.inputs.grouping import is_timed, unused_name
from mvsum.inputs.headers import Headers
from mvsum.inputs.lanes import SUBSTREAM_SLACK_SECONDS, by_stream, without_overlaps
from mvsum.inputs.network_file import FROM_HEADER, CameraPlan, Plan, at_key
from mvsum.inputs.photos import photo_timeline
from mvsum.inputs.substreams import paired
from mvsum.inputs.timeline import SLACK_SECONDS, Timeline, Timing, in_sequence, on_wall_clock
from mvsum.inputs.walk import Findings, Recording
from mvsum.model import times
from mvsum.model.cameras import Camera, Clip
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.names import overlap_name
from mvsum.model.wording import counted
from mvsum.model.zones import instants
from mvsum.tasks.decode.source import DecodeError

_DAY_SECONDS = 86400


@dataclass(frozen=True)
class View:
    """A camera, and where its times came from."""

    camera: Camera
    timing: Timing
    sub_timing: Timing | None = None


def views_of(
    name: str, recordings: list[Recording], plan: Plan, zone: str, findings: Findings, taken: set[str]
) -> list[View]:
    """One view as a rule, and more if different files start together."""
    camera = plan.cameras.get(name, CameraPlan())
    zone = camera.timezone or zone
    if not recordings:
        return [View(Camera(name, ()), Timing("none"))]
    with at_key(plan.file, "cameras", name):
        mains, sub = _timelines(recordings, camera, plan, zone, findings)
    with at_key(plan.file, "cameras", name, "start"):
        if camera.start == FROM_HEADER:
            mains, sub = [_by_headers(mains[0])], None
        elif camera.start is not None:
            if not (moment := times.parse_moment(camera.start, zone)).is_wall:
                raise UsageError(f"{camera.start!r} is no date and time")
            first = mains[0].clips[0].start
            mains = [_moved(line, first, moment.seconds) for line in mains]
            sub = sub and _moved(sub, first, moment.seconds)
    views: list[View] = []
    for line in mains:
        origin, earliest = line.clips[0].start, sub and sub.clips[0].start
        if origin is not None and earliest and earliest < origin - SUBSTREAM_SLACK_SECONDS:
            origin = earliest
        found = Camera(
            unused_name(name, taken) if views else name,
            line.clips,
            origin=origin,
            shift_seconds=camera.offset or 0.0,
            shift_is_given=camera.offset is not None,
            include=camera.include,
            ignore=camera.ignore,
            sub_clips=sub.clips if sub else (),
        )
        views.append(View(found, line.timing, sub.timing if sub else None))
        sub = None
    return views


def separated(view: View, plan: Plan, span: tuple[float, float], findings: Findings) -> list[View]:
    """The view, and one on its clock for each further video stream and for files that would overlap.

    Opens a few files, of those near the POSIX span.
    """
    camera, stated = view.camera, plan.cameras.get(view.camera.name, CameraPlan())
    if not camera.clips or view.timing.layout == "photos":
        return [view]
    margin_seconds = _DAY_SECONDS + abs(stated.offset or 0.0)
    headers = Headers((span[0] - margin_seconds, span[1] + margin_seconds))
    sub = Timeline(camera.sub_clips, view.sub_timing) if view.sub_timing else None
    lanes = without_overlaps(Timeline(camera.clips, view.timing), sub, headers, findings.skipped)
    if moved := [clip for lane in lanes[1:] for clip in lane]:
        findings.notes.append(
            f"{moved[0].source.path} overlaps another file of {camera.name} in time; "
            f"{overlap_name(camera.name, 1)} holds {counted(len(moved), 'such file')}"
        )
    if not sub or not (
        sub.timing.is_named or any(a != b for a, b in zip(camera.clips, sub.clips, strict=True))
    ):
        camera = replace(camera, sub_clips=())
    found: list[View] = []
    for lane_number, lane in enumerate(lanes):
        for number, clips in enumerate(by_stream(lane, headers), 1):
            part = replace(camera, clips=clips, sub_clips=camera.sub_clips if not found else ())
            if number > 1 and not stated.stream:
                part = replace(part, name=f"{camera.name} (stream {number})", include=(), ignore=())
            if lane_number:
                part = replace(part, name=overlap_name(part.name, lane_number))
            if stated.stream in (None, number):
                found.append(replace(view, camera=part))
    if not found and headers.samples(camera.clips):
        with at_key(plan.file, "cameras", camera.name, "stream"):
            raise UsageError(f"{camera.clips[0].source.path} has no video stream {stated.stream}")
    return found or [view]


def _timelines(
    recordings: list[Recording], camera: CameraPlan, plan: Plan, zone: str, findings: Findings
) -> tuple[list[Timeline], Timeline | None]:
    """Those of the main stream, and that of its low-resolution copy."""
    main = [recording for recording in recordings if not recording.is_substream]
    sub = [recording for recording in recordings if recording.is_substream]
    if not main:
        main, sub = sub, []
    untimed = [recording for recording in recordings if not is_timed(recording)]
    if not untimed and camera.start != FROM_HEADER:
        is_forced = camera.timezone is not None
        copies = on_wall_clock(sub, zone, findings, is_forced) if sub else []
        return on_wall_clock(main, zone, findings, is_forced) + copies[1:], next(iter(copies), None)
    if len(untimed) < len(recordings) and camera.start is None:
        raise UsageError(
            f"the name of {untimed[0].path} gives no time, though others do; leave it out, add a pattern "
            "that fits it, or give start, from which all files then follow one another"
        )
    rate = camera.image_rate or plan.image_rate
    are_pictures = all(recording.pictures for recording in recordings)
    if are_pictures and not rate and (photos := photo_timeline(main, zone, plan.patterns, findings)):
        return [photos], None
    if not sub:
        line = in_sequence(main, rate or 1.0)
        return [line if camera.start else _by_file_dates(main, line, zone) or line], None
    main, sub = paired(main, sub)
    if camera.start == FROM_HEADER:
        for full, small in zip(main, sub, strict=True):
            if small is not full:
                findings.skipped.add(kinds.SUBSTREAM, small.path)
    return [in_sequence(main, rate or 1.0)], in_sequence(sub, rate or 1.0)


def _moved(line: Timeline, old_start: float | None, start: float) -> Timeline:
    if old_start is None:
        clips = (replace(line.clips[0], start=start), *line.clips[1:])
    else:
        clips = tuple(replace(clip, start=(clip.start or 0.0) - old_start + start) for clip in line.clips)
    return Timeline(clips, replace(line.timing, source="network file"))


def _by_file_dates(recordings: list[Recording], line: Timeline, zone: str) -> Timeline | None:
    """For paths that give only a day. A file's date is its end, provided that no date was spoilt by copying.

    So each must lie on its folder's day, and a whole length after the one before.
    """
    ends = [recording.entry.modified for recording in recordings]
    for recording, end in zip(recordings, ends, strict=True):
        day = filed(recording.folder).fields[:3]
        if len(day) < 3 or not 0 <= end - instants(datetime(*day), zone)[0] < _DAY_SECONDS + 7200:  # type: ignore[arg-type]
            return None
    if len(ends) < 2 or ends[-1] - ends[0] < 60 or any(b - a < SLACK_SECONDS for a, b in pairwise(ends)):
        return None
    headers, clips, previous = Headers(), [], -math.inf
    for clip, end in zip(line.clips, ends, strict=True):
        seconds = headers.of(clip).seconds or 0.0
        if end - seconds < previous - min(seconds / 2, 10):
            return None
        clips.append(replace(clip, start=end - seconds, seconds=seconds or None))
        previous = end
    if not any(clip.seconds for clip in clips):
        return None
    return Timeline(tuple(clips), Timing("file dates, which fit their folders", is_named=True, has_ends=True))


def _by_headers(timeline: Timeline) -> Timeline:
    from mvsum.tasks.decode.probe import header

    clips: list[Clip] = []
    previous = None
    for clip in timeline.clips:
        try:
            created = header(clip.source).created
        except DecodeError:
            created = previous  # the decoder will report it
        else:
            if created is None:
                raise MvsumError(
                    f"{clip.source.path} has no creation time in its header; give start as a time"
                )
        # The chapters of one recording share a creation time.
        clips.append(replace(clip, start=None if created == previous else created, seconds=None))
        previous = created
    runs: list[list[Clip]] = []
    for clip in clips:
        if clip.start is not None or not runs:
            runs.append([])
        runs[-1].append(clip)
    runs.sort(key=lambda run: math.inf if run[0].start is None else run[0].start)
    return Timeline(
        tuple(clip for run in runs for clip in run), Timing("file headers", timeline.timing.layout)
    )
