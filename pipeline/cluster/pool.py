"""Child processes that do the work of a Dask worker's threads.

A decoder that crashes there takes only its own item with it, and threads share no GIL. They are plain
subprocesses, since neither multiprocessing nor loky can start from a nanny's daemonic worker. Besides,
the first would run a script with no `__main__` guard again, and loky's processes outlive a killed parent.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO, cast

from mvsum.cluster.child import PIPE_CLOSED, send
from mvsum.model.errors import MvsumError

ATTEMPTS = 2
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # glibc keeps freed frame buffers for the next item instead of faulting them in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


@dataclass(frozen=True)
class Crashed:
    """Stands in for the result of an item that killed its process, and a fresh one too."""

    reason: str


class Child:
    def __init__(self, preload: Sequence[str]) -> None:
        path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "mvsum.cluster.child", *preload],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **ENVIRONMENT, "PYTHONPATH": path},
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self._calls, self._answers = cast(BinaryIO, self.process.stdin), cast(BinaryIO, self.process.stdout)
        self.has_started = False

    def call(self, message: bytes) -> bytes | None:
        """The answer, or None if the process died."""
        with suppress(*PIPE_CLOSED):
            if not self.has_started:
                pickle.load(self._answers)
                self.has_started = True
            send(self._calls, message)
            return pickle.load(self._answers)
        return None

    def stop(self) -> str:
        """End the process, and say how it ended."""
        self.process.kill()
        status = self.process.wait()
        for pipe in (self._calls, self._answers):
            with suppress(OSError):
                pipe.close()
        if status == -9:
            return "killed, perhaps for lack of memory"
        return f"exit status {status}" if status >= 0 else signal.strsignal(-status) or f"signal {-status}"


class ProcessPool:
    """A pool that grows to the number of threads that call at once. Each imports `preload` first."""

    def __init__(self, preload: Sequence[str] = ()) -> None:
        self._preload = preload
        self._lock = threading.Lock()
        self._all: set[Child] = set()
        self._idle: list[Child] = []
        self._is_closed = False

    def start(self, count: int) -> None:
        """Have `count` processes on their way, without waiting for them."""
        while len(self._all) < count:
            self._idle.append(self._spawn())

    def call(self, message: bytes) -> bytes:
        """What `child.answer` makes of the message, or the same form of answer holding a `Crashed`."""
        for attempt in range(ATTEMPTS):
            child = (None if attempt else self._take_idle()) or self._spawn()
            if (answer := child.call(message)) is not None:
                self._idle.append(child)
                return answer
            reason = self._discard(child)
        if not child.has_started:
            raise MvsumError(f"a worker cannot start a Python process with {sys.executable} ({reason})")
        return pickle.dumps((Crashed(reason), None))

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            children = list(self._all)
        for child in children:
            self._discard(child)

    def _take_idle(self) -> Child | None:
        with suppress(IndexError):
            while (child := self._idle.pop()).process.poll() is not None:
                self._discard(child)
            return child
        return None

    def _spawn(self) -> Child:
        with self._lock:
            if self._is_closed:
                raise MvsumError("the cluster has shut down")
            child = Child(self._preload)
            self._all.add(child)
            return child

    def _discard(self, child: Child) -> str:
        with self._lock:
            self._all.discard(child)
        return child.stop()
