"""Progress on stderr: bars on a terminal or in a notebook, a few plain lines elsewhere."""

import sys
import time
from typing import Any, Protocol

PLAIN_INTERVAL_SECONDS = 30.0


class Progress(Protocol):
    def update(self, stage: str, done: int, total: int) -> None:
        """`done` of the stage's `total` pieces of work are finished."""

    def note(self, line: str) -> None:
        """Something the user should read."""


class Silent:
    def update(self, stage: str, done: int, total: int) -> None:
        pass

    def note(self, line: str) -> None:
        pass


class Lines:
    """For logs: a line when a stage ends, and now and then during a long one."""

    def __init__(self) -> None:
        self._printed_at = time.monotonic()

    def update(self, stage: str, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._printed_at >= PLAIN_INTERVAL_SECONDS:
            self._printed_at = time.monotonic()
            self.note(f"{stage}: {done}/{total}")

    def note(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)


class Bars:
    """A bar for each stage."""

    def __init__(self) -> None:
        self._bar: Any = None

    def update(self, stage: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if self._bar is None or (self._bar.desc, self._bar.total) != (stage, total):
            self.close()
            layout = "{desc:<12} {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"
            self._bar = tqdm(
                desc=stage, total=total, initial=done, bar_format=layout, dynamic_ncols=True, file=sys.stderr
            )
        self._bar.update(done - self._bar.n)
        if done >= total:
            self.close()

    def note(self, line: str) -> None:
        from tqdm import tqdm

        tqdm.write(line, file=sys.stderr)

    def close(self) -> None:
        """End an unfinished bar, so that what is printed next starts on its own line."""
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def reporter(progress: bool | Progress | None) -> Progress:
    """True or None: whatever suits stderr. False: silence. A `Progress` is used as it is."""
    if progress is False:
        return Silent()
    if progress is None or progress is True:
        return Bars() if sys.stderr.isatty() or "ipykernel" in sys.modules else Lines()
    return progress


def finish(progress: Progress) -> None:
    """Tidy the display after work that may have stopped half way."""
    if isinstance(progress, Bars):
        progress.close()
