"""Lay one camera's decoded units end to end on its clock."""

import dataclasses
from collections import defaultdict
from dataclasses import dataclass

import msgspec
import numpy as np

from mvsum.model.cameras import Problem
from mvsum.model.result import Gap, PlacedClip, UnitRows, unit_rows
from mvsum.model.spans import Span, clipped, total_seconds, union
from mvsum.model.times import format_seconds
from mvsum.stages.decoding import PartReport
from mvsum.stages.planning import Unit
from mvsum.storage import Store

JOIN_SECONDS = 1.0
"""File names give times to the second, so a shorter gap between two files is none."""
OVERLAP_SECONDS = 2.5
"""Consecutive files of a recorder share up to this much."""
LOSSES_NAMED = 3
FURTHER_STREAMS = (
    "it holds {} video streams, unlike the camera's other files, and only the largest was analyzed;"
    " analyze it on its own, or give it a camera of its own"
)


@dataclass(frozen=True)
class DecodedCamera:
    clips: tuple[PlacedClip, ...]
    units: list[Unit]
    window: Span


@dataclass(frozen=True)
class Timeline:
    """A camera's samples in time order. The first four arrays are those of `result.Samples`."""

    time: np.ndarray
    clip: np.ndarray
    unit: np.ndarray
    row: np.ndarray
    end: np.ndarray
    """When the next sample, or a gap, begins."""
    clips: tuple[PlacedClip, ...]
    units: tuple[str, ...]
    covered: tuple[Span, ...]
    seconds: float
    lost: tuple[Gap, ...]
    problems: tuple[Problem, ...]
    size: tuple[int, int]
    copies: tuple[PlacedClip, ...]
    """The sub stream's files, each placed as it was found to lie."""
    read: np.ndarray
    """The file that each sample came from, as an index into `clips` followed by `copies`."""

    def slices(self, samples: np.ndarray | slice) -> tuple[UnitRows, ...]:
        return unit_rows(self.units, self.unit[samples], self.row[samples])


def lay_out(store: Store, decoded: DecodedCamera) -> Timeline:
    first, last = decoded.window
    table, covered, size = [np.zeros((0, 5))], [], (16, 9)
    lengths: dict[int, float] = defaultdict(float)
    losses: dict[int, list[tuple[float, float, str]]] = defaultdict(list)
    copies: dict[PlacedClip, int] = {}
    further: dict[str, int] = {}
    metas = store.metas("units", [unit.key for unit in decoded.units])
    for index, unit in enumerate(decoded.units):
        if unit.key not in metas:
            raise store.damaged("units", unit.key)
        row = 0
        for part, report in zip(
            unit.parts, msgspec.convert(metas[unit.key]["parts"], list[PartReport]), strict=True
        ):
            rows, offset = np.arange(row, row + len(report.times)), part.clip.start
            row += len(report.times)
            read = part.number
            if part.pair and report.lead is not None:
                probe = part.pair.sub_probe
                copy = PlacedClip(part.pair.sub, "", offset - report.lead, probe.seconds, probe.seekable)
                read = len(decoded.clips) + copies.setdefault(copy, len(copies))
            columns = np.add(report.times, offset), part.number, index, rows, read
            table.append(np.column_stack(np.broadcast_arrays(*columns)))
            if report.streams > 1 and part.clip.source.stream is None:
                further[part.clip.source.path] = report.streams
            covered += clipped([(a + offset, b + offset) for a, b in report.covered], decoded.window)
            lengths[part.number] = max([lengths[part.number], *(b for _, b in report.covered)])
            losses[part.number] += [x for x in report.lost if x[0] + offset < last and x[1] + offset >= first]
            if report.times:
                size = report.width, report.height

    # A scan gives overlapping files to different cameras, but it does not open them all.
    reached = -np.inf
    for number, seconds in sorted(lengths.items()):
        start = decoded.clips[number].start
        hidden = max(first - start, 0.0), min(reached - start, last - start, seconds)
        if hidden[1] - hidden[0] > OVERLAP_SECONDS:
            losses[number].append((*hidden, "an earlier file overlaps it; give it a camera of its own"))
        reached = max(reached, start + seconds)

    samples = np.concatenate(table)
    samples = samples[np.lexsort(samples.T[:2])]
    samples = samples[(samples[:, 0] >= first) & (samples[:, 0] < last)]
    # Where files overlap, the earlier one has the word.
    samples = samples[np.diff(np.maximum.accumulate(samples[:, 0]), prepend=-np.inf) > 0]
    time, (clip, unit_of, row_of, read_from) = samples[:, 0].copy(), samples[:, 1:].T.astype(np.int32)
    spans = tuple(union(covered, JOIN_SECONDS))
    span_ends = np.array([end for _, end in spans] + [0])
    span_end = span_ends[np.searchsorted(span_ends[:-1], time, side="right")]
    return Timeline(
        time=time,
        clip=clip,
        unit=unit_of,
        row=row_of,
        end=np.maximum(np.minimum(np.append(time[1:], np.inf), span_end), time + 1e-3),
        clips=tuple(_measured(placed, lengths.get(number, 0)) for number, placed in enumerate(decoded.clips)),
        units=tuple(unit.key for unit in decoded.units),
        covered=spans,
        seconds=total_seconds(union(covered)),
        lost=tuple(gap for n, lost in losses.items() for gap in gaps_in(decoded.clips[n], lost)),
        problems=(
            *(loss_problem(decoded.clips[n].source.path, lost) for n, lost in losses.items() if lost),
            *(Problem(path, FURTHER_STREAMS.format(count)) for path, count in further.items()),
        ),
        size=size,
        copies=tuple(copies),
        read=read_from,
    )


def gaps_in(clip: PlacedClip, lost: list[tuple[float, float, str]]) -> list[Gap]:
    return [Gap(clip.source.path, clip.start + start, clip.start + end) for start, end, _ in lost]


def loss_problem(path: str, lost: list[tuple[float, float, str]]) -> Problem:
    """One line for all that a file lost."""
    spans = union([(start, end) for start, end, _ in lost if end > start], 1e-3)
    causes = "; ".join(list(dict.fromkeys(cause for _, _, cause in lost))[:LOSSES_NAMED])
    if not spans:
        return Problem(path, f"{causes}; whatever followed {format_seconds(lost[0][0])} is lost")
    named = ", ".join(
        f"{format_seconds(start)} to {format_seconds(end)}" for start, end in spans[:LOSSES_NAMED]
    )
    more = f" and {len(spans) - LOSSES_NAMED} more stretches" if len(spans) > LOSSES_NAMED else ""
    return Problem(path, f"{causes}; {max(total_seconds(spans), 0.1):.1f} s lost ({named}{more})")


def _measured(clip: PlacedClip, seconds: float) -> PlacedClip:
    """A short file's length was only estimated until it was decoded."""
    return clip if clip.seekable or not seconds else dataclasses.replace(clip, seconds=seconds)
