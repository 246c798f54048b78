"""Decodes pictures of a group into small frames, without the loop filter where that does no harm."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mvsum.tasks.decode import drift
from mvsum.tasks.decode.container import Container, Unfiltered
from mvsum.tasks.decode.decoder import Decoder
from mvsum.tasks.decode.groups import DECODER_DELAY, Group
from mvsum.tasks.decode.packets import Picture
from mvsum.tasks.decode.pictures import Painter, Size, to_sample
from mvsum.tasks.decode.source import Loss


class SmallFrame(NamedTuple):
    time: float
    pixels: np.ndarray
    """(height, width, 3) full-range YCrCb, upright."""
    displayed: Size
    """The size at which the source is displayed."""


class SmallDecoder:
    """With `allows_drift`, the first picture of each group must be among those that are wanted."""

    def __init__(self, container: Container, size: Size, allows_drift: bool) -> None:
        self._size = size
        self._decoder = Decoder(container)
        self._painter = Painter(container)
        self._tally = drift.Tally(period=-1)
        self._pixels = container.codec.width * container.codec.height
        shrink = self._pixels / math.prod(size)
        self.may_skip_filter = (
            allows_drift and shrink >= drift.MIN_SHRINK and container.codec_name in drift.CODECS
        )

    @property
    def loss(self) -> Loss | None:
        """What the last group lost, once its frames have been taken."""
        return self._decoder.loss

    def frames(self, group: Group, wanted: list[Picture]) -> Iterator[SmallFrame]:
        """Leave out the loop filter while that is quicker, and keep only results that it did not harm."""
        if (period := (group.end - 1e-7) // drift.PERIOD_SECONDS) != self._tally.period:
            self._tally = drift.Tally(period)
        may_try = wanted and self.may_skip_filter and self._tally.pays
        if may_try and (unfiltered := drift.what_to_try(group, wanted[-1], self._pixels)) != "none":
            frames = list(self._decode(group, wanted, unfiltered))
            if drift.is_steady([frame.pixels for frame in frames]):
                self._tally.steady += 1
                return iter(frames)
            self._tally.unsteady += 1
        return self._decode(group, wanted, "none")

    def _decode(self, group: Group, wanted: list[Picture], unfiltered: Unfiltered) -> Iterator[SmallFrame]:
        # A B-frame comes out before the frame it refers to, whose damage shows only then.
        held: deque[SmallFrame] = deque()
        last = None
        for time, frame in self._decoder.frames(group, wanted, unfiltered=unfiltered):
            if frame is last:
                held.append(SmallFrame(time, held[-1].pixels.copy(), held[-1].displayed))
            else:
                pixels = to_sample(self._painter.rgb(frame, self._size))
                held.append(SmallFrame(time, pixels, self._painter.size(frame)))
            last = frame
            if len(held) > DECODER_DELAY:
                yield held.popleft()
        yield from (each for each in held if not self.loss or each.time < self.loss.start)
