"""Puts one camera's recordings in time order, each moment once."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise

from mvsum.inputs import kinds
from mvsum.inputs.layouts import Layout, without_copy_mark
from mvsum.inputs.path_times import Reading
from mvsum.inputs.stamps import sequence_stamp
from mvsum.inputs.walk import Findings, Recording
from mvsum.model.cameras import Clip
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.wording import counted
from mvsum.model.zones import instants
from mvsum.tasks.decode.source import Source

SLACK_SECONDS = 2.0
"""Names are rounded to seconds, so files that touch can seem this far apart, or to overlap."""
_LONGEST_OVER_MIDNIGHT_SECONDS = 12 * 3600
_LONGEST_SEGMENT_SECONDS = 600
"""For recorders that cut their files to a fixed length of a minute or less."""
_MOST_LANES = 16


@dataclass(frozen=True)
class Timing:
    """Where a camera's times come from."""

    source: str
    layout: str | None = None
    is_named: bool = False
    """Each file's name gives its start."""
    has_ends: bool = False
    """The names give ends. Otherwise a clip's `seconds` reaches to the next one, over any gap."""
    usual_seconds: float | None = None
    """The length of a file, if they are all alike."""
    longest_seconds: float = math.inf
    open_ended: frozenset[str] = frozenset()
    """With `has_ends`, the files whose names give none."""


@dataclass(frozen=True)
class Timeline:
    clips: tuple[Clip, ...]
    timing: Timing


@dataclass(slots=True)
class _Placed:
    recording: Recording
    layout: Layout
    says: Reading
    start: float
    second_start: float
    """Differs from `start` only where the clocks change."""
    end: float | None = None


def in_sequence(recordings: Sequence[Recording], image_rate: float) -> Timeline:
    """Recordings with no wall clock follow one another in the order found, or their layout's."""
    if all(recording.says.order for recording in recordings):
        recordings = sorted(recordings, key=lambda recording: recording.says.order)
    clips = []
    for recording in recordings:
        if pictures := recording.pictures:
            source = Source(recording.path, tuple(picture.name for picture in pictures), image_rate)
            clips.append(Clip(source, sequence_stamp(pictures), None, len(pictures) / image_rate))
        else:
            clips.append(Clip(Source(recording.path), recording.entry.stamp))
    first = recordings[0]
    layout = first.named.layout.name if first.named else "image sequence" if first.pictures else None
    return Timeline(tuple(clips), Timing("none", layout))


def on_wall_clock(
    recordings: Sequence[Recording], zone: str, findings: Findings, is_zone_forced: bool = False
) -> list[Timeline]:
    """One timeline as a rule, and more if different files start together: those are not one camera's."""
    placed = []
    for recording, says in zip(recordings, _in_one_order(recordings, findings), strict=True):
        assert recording.named and says.start
        if says.utc_offset_seconds is None or is_zone_forced:
            first, second = instants(says.start, zone)
        else:
            first = second = says.start.replace(tzinfo=UTC).timestamp() - says.utc_offset_seconds
        placed.append(_Placed(recording, recording.named.layout, says, first, second))
    placed.sort(key=lambda item: (item.start, len(item.recording.entry.name), item.recording.path))
    _settle_clock_changes(placed, zone, findings)
    is_local = is_zone_forced or placed[0].says.utc_offset_seconds is None
    source = f"file names ({zone if is_local else 'UTC'})"
    return [_timeline(lane, source) for lane in _lanes(placed, findings)]


def _in_one_order(recordings: Sequence[Recording], findings: Findings) -> list[Reading]:
    """Dates such as 3-4-2026, read in the one order that best fits them all and their file dates."""
    unsure = [recording for recording in recordings if len(recording.says.days) > 1]
    if not unsure:
        return [recording.says for recording in recordings]

    def misfit(order: int) -> tuple[int, int, int]:
        days = [day.toordinal() for each in unsure if (day := each.says.days[order])]
        written = {date.fromtimestamp(each.entry.modified).toordinal() for each in unsure}
        return -len(days), -len(written.intersection(days)), max(days, default=0) - min(days, default=0)

    order = min((0, 1), key=misfit)
    usual, other = unsure[0].says.days
    if misfit(0) == misfit(1) and usual != other:
        findings.notes.append(f"{unsure[0].path} is read as {usual}; if it is of {other}, give a pattern")
    return [
        says._replace(start=datetime.combine(day, says.start.time()))
        if len(says.days) > 1 and says.start and (day := says.days[order])
        else says
        for says in (recording.says for recording in recordings)
    ]


def _settle_clock_changes(stream: list[_Placed], zone: str, findings: Findings) -> None:
    """Sets each end, and moves to the second pass of a repeated hour the files that belong there.

    The evidence is a summer-time flag in the name, else a file date within those hours, else that the
    file would overlap one of the first pass.
    """
    usual_seconds = _usual_seconds([item.start for item in stream if item.start == item.second_start]) or 0.0
    busy_until, guessed = -math.inf, []
    previous: _Placed | None = None
    for item in stream:
        if item.start < item.second_start:
            change_seconds, written = item.second_start - item.start, item.recording.entry.modified
            length = (_end(item, zone) or item.start + usual_seconds) - item.start
            is_tied = previous is not None and previous.start == item.start
            if item.says.is_summer is not None:
                is_second = not item.says.is_summer
            elif 0 <= written - item.start < change_seconds + length + 600:
                is_second = written - item.start - length / 2 > change_seconds * 0.75
            elif previous and is_tied and _is_copy(item, previous):
                is_second = False
            else:
                is_second = is_tied or item.start < busy_until - SLACK_SECONDS
                guessed.append(item)
            if is_second:
                item.start = item.second_start
                item.end = _end(item, zone)
                continue
        item.end = _end(item, zone)
        busy_until, previous = item.end or item.start + usual_seconds, item
    if guessed:
        findings.notes.append(
            f"{counted(len(guessed), 'file')} from {guessed[0].recording.path} on lie in the hour that "
            f"{zone} repeats, and were put in its first pass unless they would overlap"
        )
    for item, following in pairwise(sorted(stream, key=lambda item: item.says.start or datetime.min)):
        # A clock that goes forward a moment late is harmless, but one that stays back puts two hours on one.
        if item.second_start < item.start >= following.start == following.second_start:
            raise UsageError(
                f"{item.recording.path} names a time that {zone} leaves out; if the recorder keeps no "
                "summer time, give a fixed time zone such as UTC+1"
            )
    stream.sort(key=lambda item: item.start)


def _end(item: _Placed, zone: str) -> float | None:
    """The first moment after the start at which the clock shows the end in the name."""
    start, end = item.says.start, item.says.end
    if start is None or end is None or end == start.time():
        return None
    for days, longest_seconds in [(0, math.inf), (1, _LONGEST_OVER_MIDNIGHT_SECONDS)]:
        local = datetime.combine(start.date() + timedelta(days=days), end)
        if item.start in instants(start, zone):
            lengths = [moment - item.start for moment in instants(local, zone)]
        else:  # the name has a zone of its own
            lengths = [(local - start).total_seconds()]
        if seconds := min((length for length in lengths if length > 0), default=None):
            # A file that is still being written has zeros for its end.
            return item.start + seconds if seconds <= (3600 if end == time() else longest_seconds) else None
    return None


def _is_copy(one: _Placed, other: _Placed) -> bool:
    """For files that start together: the same recording again, or in another container."""
    first, second = one.recording.entry, other.recording.entry
    if without_copy_mark(kinds.stem_of(first.name)) != without_copy_mark(kinds.stem_of(second.name)):
        return False
    return first.size == second.size or kinds.suffix_of(first.name) != kinds.suffix_of(second.name)


def _is_same_camera(one: _Placed, other: _Placed) -> bool:
    """`clip (1).mp4` may be what became of another recorder's `clip.mp4` on the way into one folder."""
    stems = [kinds.stem_of(item.recording.entry.name) for item in (one, other)]
    is_renamed = any(without_copy_mark(stem) != stem for stem in stems)
    return _is_copy(one, other) or (one.layout.is_exact and not is_renamed)


def _lanes(placed: list[_Placed], findings: Findings) -> list[list[_Placed]]:
    lanes: list[list[_Placed]] = []
    for item in placed:
        for lane in lanes:
            if lane[-1].start != item.start:
                lane.append(item)
                break
            if _is_same_camera(item, lane[-1]):
                lane[-1], lesser = sorted([lane[-1], item], key=_fullness, reverse=True)
                findings.skipped.add(kinds.DUPLICATE, lesser.recording.path)
                break
        else:
            if len(lanes) == _MOST_LANES:
                raise MvsumError(
                    f"{item.recording.path}: more than {_MOST_LANES} different files of one camera start "
                    "together; give a pattern with {camera} and the whole time"
                )
            if len(lanes) == 1:
                findings.notes.append(
                    f"{item.recording.path} and {lanes[0][-1].recording.path} differ but start together, "
                    "so they count as two cameras"
                )
            lanes.append([item])
    return lanes


def _fullness(item: _Placed) -> tuple[bool, float, int]:
    return item.recording.entry.size > 0, item.end or 0.0, item.recording.entry.size


def _usual_seconds(starts: Sequence[float]) -> float | None:
    """The spacing of starts, if at least half of them keep to it."""
    steps = [later - earlier for earlier, later in pairwise(starts) if later > earlier]
    if not steps:
        return None
    usual = statistics.median_low(steps)
    return usual if 2 * sum(abs(step - usual) <= SLACK_SECONDS for step in steps) >= len(steps) else None


def _timeline(lane: list[_Placed], source: str) -> Timeline:
    layout = lane[0].layout
    clips = []
    for item, following in zip(lane, [*(item.start for item in lane[1:]), None], strict=True):
        end = item.end or following
        seconds = None if end is None else end - item.start
        clips.append(Clip(Source(item.recording.path), item.recording.entry.stamp, item.start, seconds))
    usual_seconds = _usual_seconds([item.start for item in lane])
    longest_seconds = math.inf
    if layout.usual_seconds:
        longest_seconds = _LONGEST_SEGMENT_SECONDS
        if usual_seconds is None or usual_seconds > 2 * layout.usual_seconds:
            usual_seconds = layout.usual_seconds
    has_ends = any(item.end for item in lane)
    open_ended = frozenset(item.recording.path for item in lane if has_ends and not item.end)
    timing = Timing(source, layout.name, True, has_ends, usual_seconds, longest_seconds, open_ended)
    return Timeline(tuple(clips), timing)
