"""Turns timestamps into file times that never repeat or run backwards, keeping every frame."""

import statistics
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, takewhile

import numpy as np

from mvsum.tasks.decode.packets import Picture

DEFAULT_STEP_SECONDS = 0.04
MIN_STEP_SECONDS = 0.002
"""A shorter stated frame duration is a placeholder, such as one tick of the time base."""
LEAP_SECONDS = 10.0
"""No shorter jump forward is taken for a fault."""

_LOOKAHEAD = 8
_MAX_REORDER = 64
_MAX_HOLD_SECONDS = 3600.0


def usual_step(pictures: Sequence[Picture], rates: Iterable[float]) -> float:
    """The usual time from one frame to the next, judged by a file's first pictures."""
    stamps = sorted(each.pts for each in pictures if each.pts is not None)
    steps = [later - earlier for earlier, later in pairwise(stamps)]
    for candidates in (steps, [each.seconds for each in pictures], *([1 / rate] for rate in rates)):
        if candidates and (step := statistics.median_low(candidates)) >= MIN_STEP_SECONDS:
            return step
    return DEFAULT_STEP_SECONDS


def needs_repair(stamps: np.ndarray) -> bool:
    """Whether a Clock might shift pictures with these decoding times."""
    steps = np.diff(stamps)
    is_crowded = (stamps[_LOOKAHEAD:] - stamps[:-_LOOKAHEAD] < 2 * _LOOKAHEAD * MIN_STEP_SECONDS).any()
    return bool(steps.min() < 0 or steps.max() > LEAP_SECONDS or is_crowded)


class Clock:
    """Sets `Picture.time`.

    A lone wrong timestamp moves only its own frame. A jump that lasts shifts all that follows,
    after which times depend on reading from the start: `has_shifted` says so.
    """

    def __init__(self, origin: float, step: float, reorders: bool, may_shift_back: bool) -> None:
        self.has_shifted = False
        self._offset = -origin
        self._step = step
        self._reorders = reorders
        self._may_shift_back = may_shift_back
        # B-frames fall between the latest times reached so far.
        self._peaks: deque[float] = deque(maxlen=3)
        self._recent: deque[float] = deque(maxlen=_MAX_REORDER)
        self._last_pts: float | None = None
        self._was_crowded = False
        self._debt = 0.0
        """What small shifts have added. Later gaps give it back, so that jitter does not build up."""

    def timed(self, pictures: Iterable[Picture]) -> Iterator[Picture]:
        source = iter(pictures)
        ahead = deque(islice(source, _LOOKAHEAD))
        while ahead:
            picture = ahead.popleft()
            if (following := next(source, None)) is not None:
                ahead.append(following)
            if not picture.is_hidden:
                time = picture.time = round(self._time(picture, ahead), 6)
                if not self._peaks:
                    self._peaks.append(time - _MAX_REORDER * max(self._step, 1.0))
                if time > self._peaks[-1]:
                    self._peaks.append(time)
                self._recent.append(time)
                self._last_pts = picture.pts
            yield picture

    def _time(self, picture: Picture, ahead: Iterable[Picture]) -> float:
        pts = picture.pts
        if not self._peaks:
            return 0.0 if pts is None else pts + self._offset
        peak = self._peaks[-1]
        if pts is None:
            self.has_shifted = True
            # Counting in whole frames keeps rounding from adding up over hours.
            step = picture.seconds if picture.seconds >= MIN_STEP_SECONDS else self._step
            whole = round(peak / step)
            return (whole + 1) * step if abs(whole * step - peak) < 1e-5 else peak + step
        time = round(pts + self._offset, 6)
        if 1e-9 < (lead := pts + self._offset - peak) < _LOOKAHEAD * MIN_STEP_SECONDS:
            if self._is_crowded(pts, lead, ahead):
                return self._spread(pts, ahead)
        elif lead > 0:
            self._was_crowded = False
        if self._debt and time > peak + (len(self._leading(pts, ahead)) + 1.5) * self._step:
            repaid = min(self._debt, time - peak - (len(self._leading(pts, ahead)) + 1) * self._step)
            self._debt, self._offset, time = self._debt - repaid, self._offset - repaid, time - repaid
        if peak < time <= peak + _LOOKAHEAD * self._step:
            return time
        if (
            self._reorders
            and not picture.is_key
            and self._peaks[0] < time < peak
            and time not in self._recent
        ):
            return time
        coming = [each.pts + self._offset for each in ahead if each.pts is not None and not each.is_hidden]
        if time > peak:
            return self._after_leap(picture, time, coming)
        return self._after_fall(picture, time, coming)

    def _leading(self, pts: float, ahead: Iterable[Picture]) -> list[Picture]:
        """The B-frames that are decoded right after a picture and displayed before it."""
        return list(takewhile(lambda each: self._reorders and each.pts is not None and each.pts < pts, ahead))

    def _is_crowded(self, pts: float, lead: float, ahead: Iterable[Picture]) -> bool:
        """Whether a picture is one of many that are stamped closer together than any camera takes them."""
        near = [
            each.pts is not None and abs(each.pts - pts) < _LOOKAHEAD * MIN_STEP_SECONDS for each in ahead
        ]
        is_close = lead < MIN_STEP_SECONDS * (len(self._leading(pts, ahead)) + 1)
        self._was_crowded = is_close and (self._was_crowded or sum(near) == _LOOKAHEAD)
        return self._was_crowded

    def _spread(self, pts: float, ahead: Iterable[Picture]) -> float:
        """Give a crowded picture and its B-frames a whole step each."""
        leading = sorted(self._leading(pts, ahead), key=lambda each: -(each.pts or 0))
        for place, each in enumerate(leading, 1):
            each.pts = pts - place * self._step
        time = round(self._peaks[-1] + (len(leading) + 1) * self._step, 6)
        self._debt += time - pts - self._offset
        self._offset = time - pts
        self.has_shifted = True
        return time

    def _after_leap(self, picture: Picture, time: float, coming: list[float]) -> float:
        peak = self._peaks[-1]
        leap = time - peak
        if len(coming) > 1 and leap > _MAX_REORDER * self._step and peak < max(coming) < peak + leap / 2:
            self.has_shifted |= self._may_shift_back
            return self._squeezed(coming)
        pace = max(abs(coming[-1] - time) / len(coming), MIN_STEP_SECONDS) if coming else self._step
        # Some recorders stamp a file's first frame with zero, and the rest as if the last file went on.
        longest = LEAP_SECONDS if len(self._recent) == 1 else _MAX_HOLD_SECONDS
        if leap > max(longest, 100 * pace) and (not picture.is_key or leap > 24 * longest):
            return self._shifted(time, coming)
        return time

    def _after_fall(self, picture: Picture, time: float, coming: list[float]) -> float:
        peak = self._peaks[-1]
        catches_up = any(each > peak + 1e-6 for each in coming[:2])
        if catches_up or not self._may_shift_back or (not coming and picture.pts != self._last_pts):
            return self._squeezed(coming)
        if picture.pts == self._last_pts and any(each > peak + 1e-6 for each in coming):
            return self._squeezed(coming)  # frames that arrived in a burst
        return self._shifted(time, coming)

    def _squeezed(self, coming: list[float]) -> float:
        """A time between the latest so far and the next good one."""
        peak = self._peaks[-1]
        later = [each for each in coming if each > peak + 1e-6]
        if not later:
            return peak + (self._step if self._may_shift_back or not coming else 1e-5)
        return peak + max(min(self._step, (min(later) - peak) / (coming.index(later[0]) + 2)), 1e-6)

    def _shifted(self, time: float, coming: list[float]) -> float:
        leading = [each for each in coming if time - _LOOKAHEAD * self._step < each < time]
        shift = self._peaks[-1] + self._step - min(leading if self._reorders and leading else [time])
        self._offset += shift
        if not self._reorders and 0 < shift <= _LOOKAHEAD * self._step:
            self._debt += shift
        self.has_shifted = True
        return time + shift


def shown_seconds(picture: Picture, step: float) -> float:
    """How long a picture stays on display when no other follows it."""
    is_plausible = MIN_STEP_SECONDS <= picture.seconds <= max(LEAP_SECONDS, 10 * step)
    return picture.seconds if is_plausible else step
