"""Every shot boundary of one video."""

import itertools
import math
import os
import threading
from array import array
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from queue import SimpleQueue
from typing import Any

import numpy as np

from mvsum.inputs.listing import absolute
from mvsum.model.cameras import Problem
from mvsum.model.errors import MvsumError
from mvsum.settings import build
from mvsum.tasks.decode.frames import frames_between
from mvsum.tasks.decode.pictures import Size
from mvsum.tasks.decode.probe import probe
from mvsum.tasks.decode.source import DecodeError, Loss, Source
from mvsum.tasks.shots.detect import Shots, detect_shots, frame_size

_THREADS = min(os.cpu_count() or 1, 8)
# Spans are decoded side by side. The longest bounds the frames that wait for the detector.
_SHORTEST_SPAN_SECONDS, _LONGEST_SPAN_SECONDS = 4.0, 60.0

Timed = tuple[float, np.ndarray]


@dataclass(frozen=True, slots=True)
class ShotReport(Shots):
    """A video's shots, with each frame's time in seconds, and the footage that could not be read."""

    times: np.ndarray
    problems: tuple[Problem, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "frames": len(self.times),
            "boundaries": [asdict(each) | {"time": round(each.time, 3)} for each in self.boundaries],
            "problems": [asdict(problem) for problem in self.problems],
        }

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the fit error and the boundaries as a PNG file."""
        from mvsum.render.shot_plot import write_plot

        write_plot(self, self.times, path)


def find_shots(
    video: str | os.PathLike[str], *, method: str = "default", settings: Mapping[str, Any] | None = None
) -> ShotReport:
    """Examine every frame of a video file or URL, in order.

    Raises MvsumError if none of it can be read. Damage to a part is returned in `problems`.
    """
    chosen = build(method, settings).shots
    path, name = absolute(video), os.fspath(video)
    lost: list[Loss] = []
    times = array("d")

    def frames(timed: Iterator[Timed]) -> Iterator[np.ndarray]:
        for time, frame in timed:
            times.append(time)
            yield frame

    stop = threading.Event()
    with ThreadPoolExecutor(_THREADS) as pool:
        try:
            for_frames, for_times = itertools.tee(
                _decoded(Source(path), frame_size(chosen), lost, pool, stop)
            )
            shots = detect_shots(frames(for_frames), (time for time, _ in for_times), chosen)
        except DecodeError as error:
            raise MvsumError(f"{name}: {error}") from None
        finally:
            stop.set()
    return ShotReport(shots.boundaries, shots.errors, np.array(times), _problems(name, lost))


def _decoded(
    source: Source, size: Size, lost: list[Loss], pool: ThreadPoolExecutor, stop: threading.Event
) -> Iterator[Timed]:
    """Every frame in display order. Where the file can seek, the next few spans are decoded meanwhile."""
    found = probe(source)
    spans = max(
        min(_THREADS, int(found.seconds / _SHORTEST_SPAN_SECONDS)),
        math.ceil(found.seconds / _LONGEST_SPAN_SECONDS),
    )
    if spans < 2 or _THREADS < 2 or not found.seekable:
        yield from frames_between(source, 0, math.inf, size=size, lost=lost)
        return

    def decode(start: float, end: float, ready: SimpleQueue[Timed | None]) -> list[Loss]:
        losses: list[Loss] = []
        try:
            for timed in frames_between(source, start, end, True, size, lost=losses):
                if stop.is_set():
                    break
                ready.put(timed)
        finally:
            ready.put(None)
        return losses

    waiting = itertools.pairwise([*np.linspace(0, found.seconds, spans, endpoint=False).tolist(), math.inf])
    running: deque[tuple[SimpleQueue[Timed | None], Future[list[Loss]]]] = deque()
    while True:
        for start, end in itertools.islice(waiting, _THREADS + 1 - len(running)):
            ready: SimpleQueue[Timed | None] = SimpleQueue()
            running.append((ready, pool.submit(decode, start, end, ready)))
        if not running:
            return
        ready, future = running.popleft()
        yield from iter(ready.get, None)
        lost += future.result()


def _problems(name: str, lost: list[Loss]) -> tuple[Problem, ...]:
    if not lost:
        return ()
    from mvsum.stages.placing import loss_problem  # slow to import

    return (loss_problem(name, [(loss.start, loss.end, loss.cause) for loss in lost]),)
