"""The result of a scan, as lines and as JSON."""

import os
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

from mvsum.inputs.coverage import Coverage, Span, coverage_of
from mvsum.inputs.kinds import Skipped
from mvsum.inputs.timeline import Timing
from mvsum.model.cameras import Camera, Network, Problem
from mvsum.model.names import some_of
from mvsum.model.times import format_seconds, format_wall
from mvsum.model.wording import counted

_BRIEF_CAMERAS = 16
_MOST_LINES = 5


@dataclass(frozen=True, repr=False)
class Scan:
    """The cameras of an input, and what was left out of it."""

    network: Network
    timings: tuple[Timing, ...]
    """One for each camera."""
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    pruned_folders: int = 0
    """Dated folders outside the period, which were not listed."""

    def __repr__(self) -> str:
        return "\n".join(self.grouping())

    def grouping(self) -> list[str]:
        """The few lines that every run prints. Opens no file."""
        cameras = self.network.cameras
        lines = [self._heading()]
        for camera, timing in list(zip(cameras, self.timings, strict=True))[:_BRIEF_CAMERAS]:
            if not camera.clips:
                lines.append(f"  {camera.name}: no footage")
                continue
            parts = [_files(camera)]
            if timing.is_named and (spans := coverage_of(camera, timing, read_headers=False).spans):
                parts.append(self._span(camera, (spans[0][0], spans[-1][1])))
            elif camera.origin is not None:
                parts.append(f"from {self._time(camera, 0.0)}")
            lines.append(f"  {camera.name}: {', '.join(parts)}")
        if rest := [camera.name for camera in cameras[_BRIEF_CAMERAS:]]:
            lines.append(f"  and {some_of(rest)}; `mvsum scan` lists them all")
        if self.skipped:
            groups = [f"{group.reason} ({group.count:,})" for group in self.skipped]
            lines.append(f"Skipped: {'; '.join(groups)}")
        return _printable(lines + _limited([f"Note: {note}" for note in self.notes]))

    def describe(self) -> list[str]:
        """Everything that `mvsum scan` prints. Reads the headers of files whose names give no time."""
        lines = [self._heading()]
        for camera, timing, coverage in zip(self.network.cameras, self.timings, self._coverage, strict=True):
            lines += ["", camera.name, *(f"  {line}" for line in self._details(camera, timing, coverage))]
        rest = []
        for group in self.skipped:
            more = ", ..." if group.count > 1 else ""
            rest.append(f"Skipped, {group.reason} ({group.count:,}): {group.examples[0]}{more}")
        if self.pruned_folders:
            rest.append(f"Not listed: {counted(self.pruned_folders, 'dated folder')} outside the period")
        rest += [f"Note: {note}" for note in self.notes]
        rest += _limited([f"Problem: {problem.file}: {problem.message}" for problem in self._problems()])
        return _printable([*lines, "", *rest] if rest else lines)

    def to_json(self) -> dict[str, Any]:
        """What `mvsum scan --json` prints. Reads the headers of files whose names give no time."""
        views = zip(self.network.cameras, self.timings, self._coverage, strict=True)
        return {
            "version": 1,
            "timezone": self.network.timezone,
            "cameras": [self._camera_json(*view) for view in views],
            "skipped": [asdict(group) | {"examples": list(group.examples)} for group in self.skipped],
            "folders_not_listed": self.pruned_folders,
            "notes": list(self.notes),
            "problems": [asdict(problem) for problem in self._problems()],
        }

    def preview(self, out: str | os.PathLike[str]) -> list[Path]:
        """Write a frame of each camera, with its regions drawn on it, into the folder `out`."""
        from mvsum.inputs.preview import write_previews

        return write_previews(
            [camera for camera in self.network.cameras if camera.clips], Path(out).expanduser()
        )

    @cached_property
    def _coverage(self) -> list[Coverage]:
        views = zip(self.network.cameras, self.timings, strict=True)
        return [coverage_of(camera, timing, read_headers=True) for camera, timing in views]

    def _problems(self) -> list[Problem]:
        return [
            *self.network.problems,
            *(each for coverage in self._coverage for each in coverage.unreadable),
        ]

    def _heading(self) -> str:
        cameras = self.network.cameras
        files = sum(len(clip.source.images) or 1 for camera in cameras for clip in camera.clips)
        has_clock = any(camera.origin is not None for camera in cameras)
        clock = f"times in {self.network.timezone}" if has_clock else "no wall clock"
        return f"{counted(len(cameras), 'camera')}, {counted(files, 'file')}, {clock}"

    def _details(self, camera: Camera, timing: Timing, coverage: Coverage) -> list[str]:
        if not camera.clips:
            return ["footage  none in this period"]
        layout = f" ({timing.layout})" if timing.layout else ""
        more = " ..." if len(camera.clips) > 1 else ""
        lines = [f"files    {_count(camera)}{layout}: {camera.clips[0].source.path}{more}"]
        if subs := _sub_files(camera):
            lines.append(f"sub      {counted(len(subs), 'file')}: {subs[0]}")
        if camera.origin is not None:
            lines.append(f"time     from {timing.source}")
        elif coverage.created is None:
            lines.append("time     no wall clock")
        else:
            created = format_wall(coverage.created, self.network.timezone)
            lines.append(
                f"time     no wall clock; the header's {created} is not used, as it may date an export"
            )
        if coverage.spans:
            whole = (coverage.spans[0][0], coverage.spans[-1][1])
            lines.append(f"span     {self._span(camera, whole)}{' (end estimated)' * coverage.is_estimated}")
        about = "about " * coverage.is_estimated
        lengths = [f"{about}{format_seconds(coverage.seconds)}"] if coverage.seconds else []
        if coverage.unknown_lengths:
            lengths.append(f"{counted(coverage.unknown_lengths, 'file')} of unknown length")
        lines.append(f"footage  {', and '.join(lengths) or 'none expected in this period'}")
        if timing.is_named and not (timing.has_ends or timing.usual_seconds) and len(camera.clips) > 1:
            lines.append("gaps     unknown: the files are unevenly spaced, and their names give no ends")
        longest = sorted(coverage.gaps, key=lambda gap: gap[0] - gap[1])
        for gap in sorted(longest[:_MOST_LINES]):
            lines.append(f"gap      {self._span(camera, gap)} ({about}{format_seconds(gap[1] - gap[0])})")
        if shorter := longest[_MOST_LINES:]:
            lines.append(f"         and {len(shorter):,} no longer than these")
        if coverage.overlap_seconds:
            lines.append(f"overlap  {format_seconds(coverage.overlap_seconds)} is in two files")
        if camera.shift_is_given:
            lines.append(f"offset   starts {camera.shift_seconds:+g} s into the shared timeline")
        if camera.include or camera.ignore:
            lines.append(f"regions  {len(camera.include)} included, {len(camera.ignore)} ignored")
        return lines

    def _camera_json(self, camera: Camera, timing: Timing, coverage: Coverage) -> dict[str, Any]:
        def wall(seconds: float) -> str | None:
            return (
                None if camera.origin is None else format_wall(camera.origin + seconds, self.network.timezone)
            )

        def span(bounds: Span) -> dict[str, Any]:
            start, end = bounds
            return {
                "start": round(start, 3),
                "end": round(end, 3),
                "wall_start": wall(start),
                "wall_end": wall(end),
            }

        spans = coverage.spans
        return {
            "name": camera.name,
            "layout": timing.layout,
            "files": len(camera.clips),
            "sub_files": len(_sub_files(camera)),
            "first_file": camera.clips[0].source.path if camera.clips else None,
            "time_source": timing.source,
            "origin": wall(0.0),
            "shift_seconds": camera.shift_seconds,
            "wall_start": wall(spans[0][0]) if spans else None,
            "wall_end": wall(spans[-1][1]) if spans else None,
            "seconds": round(coverage.seconds, 3),
            "ends_estimated": coverage.is_estimated,
            "unknown_lengths": coverage.unknown_lengths,
            "overlap_seconds": round(coverage.overlap_seconds, 3),
            "header_time": coverage.created and format_wall(coverage.created, self.network.timezone),
            "spans": list(map(span, spans)),
            "gaps": list(map(span, coverage.gaps)),
        }

    def _time(self, camera: Camera, seconds: float) -> str:
        if camera.origin is None:
            return format_seconds(seconds)
        return format_wall(round(camera.origin + seconds), self.network.timezone)[:19].replace("T", " ")

    def _span(self, camera: Camera, span: Span) -> str:
        start, end = (self._time(camera, seconds) for seconds in span)
        if start == end:
            return f"from {start}"
        return f"{start} to {end.removeprefix(start[:11]) if camera.origin is not None else end}"


def _sub_files(camera: Camera) -> list[str]:
    """With no wall clock, a clip that has no copy stands in for it."""
    pairs = zip_longest(camera.sub_clips, camera.clips)
    return [sub.source.path for sub, main in pairs if sub and (sub.start is not None or sub != main)]


def _count(camera: Camera) -> str:
    if pictures := sum(len(clip.source.images) for clip in camera.clips):
        rate = f" at {camera.clips[0].source.rate:g} a second" if pictures > len(camera.clips) else ""
        return counted(pictures, "picture") + rate
    return counted(len(camera.clips), "file")


def _files(camera: Camera) -> str:
    only = camera.clips[0].source
    return only.path.rpartition("/")[2] if len(camera.clips) == 1 and not only.images else _count(camera)


def _limited(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return (
        lines
        if rest <= 1
        else [*lines[:_MOST_LINES], f"... and {rest:,} more, which `mvsum scan --json` lists"]
    )


def _printable(lines: list[str]) -> list[str]:
    """A file's name may hold line breaks, terminal codes or bytes that are no text."""
    return ["".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines]
