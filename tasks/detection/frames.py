"""Close frames as they stream past, in blocks that each get a background of their own."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.detection.background import Background, learn_background
from mvsum.tasks.detection.light import BLACK

BLOCK_SECONDS = 8.0
POOL_FRAMES = 17


@dataclass(frozen=True)
class Frame:
    pixels: np.ndarray
    """(H, W, 3) YCrCb, slightly blurred against noise."""
    time: float
    seconds: float
    """From one frame to the next, around then."""
    clock: float
    """Like `time`, but gaps in the recording take no time, and slow frames a second each."""
    stands_for: tuple[float, float]
    """The span of `clock` around it in which nothing changed, and so nothing was decoded."""
    view: int = 0
    recording: int = 0
    is_examined: bool = True
    """False if it only helps to learn the background."""

    @cached_property
    def light(self) -> np.ndarray:
        """The logarithms of its brightness and colourfulness, by measures that a subject hardly moves."""
        points = self.pixels[4::12, 4::12].reshape(-1, 3).astype(np.float32)
        colour = np.median(np.abs(points[:, 1:] - np.median(points[:, 1:], axis=0)).sum(axis=1))
        return np.array([np.log(points[:, 0].mean() + BLACK), 0.6 * np.log(colour + 2)])

    def is_like(self, other: "Frame") -> bool:
        return self.view == other.view and abs(self.light - other.light).max() < rules.LIGHT_STEP


def with_backgrounds(frames: Iterable[Frame], level: float) -> Iterator[tuple[Frame, Frame, Background]]:
    """Each examined frame, with the one before it and its background. About a minute is held at once."""
    source, held, done = iter(frames), deque[Frame](), 0
    while True:
        ahead = BLOCK_SECONDS / 2 + rules.BACKGROUND_SECONDS
        while (len(held) <= done or held[-1].clock < held[done].clock + ahead) and (
            frame := next(source, None)
        ):
            held.append(frame)
        if done == len(held):
            return
        around, first, end = list(held), held[done], done + 1
        if first.is_examined:
            while end < len(around) and _same_block(first, around[end]):
                end += 1
            background = _background(around[(done + end) // 2], around, level)
            for index in range(done, end):
                yield around[index], around[max(index - 1, 0)], background
        done = end
        # A few are kept from before a quiet spell, since they stand for it.
        while (
            done > POOL_FRAMES and held[POOL_FRAMES].clock < held[done - 1].clock - rules.BACKGROUND_SECONDS
        ):
            held.popleft()
            done -= 1


def _same_block(first: Frame, frame: Frame) -> bool:
    is_near = frame.recording == first.recording and frame.clock < first.clock + BLOCK_SECONDS
    return is_near and frame.is_examined and frame.is_like(first)


def _background(middle: Frame, around: list[Frame], level: float) -> Background:
    like = [frame for frame in around if frame.is_like(middle)]
    clocks, reach = np.array([frame.clock for frame in like]), rules.BACKGROUND_SECONDS
    span = max(like[0].stands_for[0], middle.clock - reach), min(like[-1].stands_for[1], middle.clock + reach)
    steps = np.arange(min(POOL_FRAMES, len(like)))
    nearest = np.searchsorted((clocks[1:] + clocks[:-1]) / 2, np.linspace(*span, len(steps)))
    # Where one frame is nearest to many times, its neighbours stand in for it, so that noise averages out.
    chosen = np.minimum(np.maximum.accumulate(nearest - steps), len(like) - len(steps)) + steps
    apart = np.abs(np.where(chosen + 2 < len(like), chosen + 2, chosen - 2)).clip(max=len(like) - 1)
    elsewhere = np.array([like[index].recording != middle.recording for index in chosen])
    return learn_background(
        [like[i].pixels for i in chosen], [like[i].pixels for i in apart], elsewhere, level
    )
