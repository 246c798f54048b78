"""Cuts a stream of pictures into groups that can be decoded on their own."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from mvsum.tasks.decode.clock import LEAP_SECONDS, shown_seconds
from mvsum.tasks.decode.packets import Picture

MAX_PICTURES = 2000
MAX_BYTES = 2**25
"""A longer group is handed on in parts, so that memory does not grow with it."""

OPENING_PICTURES = 5
"""A group's first pictures are unlike the rest: they refine the keyframe, and have shorter headers."""
DECODER_DELAY = 17
"""The most pictures that a decoder takes in before it gives out a frame."""


@dataclass(frozen=True, slots=True)
class Group:
    """What is displayed from one keyframe up to the next."""

    pictures: list[Picture]
    """In decoding order. Where the last frames refer to the next keyframe, it is here too."""
    shown: list[Picture]
    """In display order; never empty."""
    end: float
    resumes: bool = False
    """It is a later part of a long group, so decoding goes on from the part before."""
    continues: bool = False
    """Another part follows."""

    @property
    def start(self) -> float:
        return self.shown[0].time


def split_groups(pictures: Iterable[Picture], step: float, start: float, may_pause: bool) -> Iterator[Group]:
    """Group timed pictures that begin with a keyframe. Nothing before `start` is shown.

    A recorder that waits for motion leaves long pauses before keyframes. With `may_pause` they are
    no part of any group; without, the last frame stays on display, as in a screen recording.
    """

    def ended(shown: list[Picture], end: float) -> float:
        last = shown[-1]
        is_pause = may_pause and not last.fault and end - last.time > max(LEAP_SECONDS, 100 * step)
        return round(last.time + step, 6) if is_pause else end

    held: list[Picture] = []
    cut = size = 0
    peak = -math.inf
    resumes = False
    for picture in pictures:
        # A group is whole once the pictures that are displayed before the next one's first have come.
        if cut and picture.time > held[cut].time:
            continues = not held[cut].is_key
            if not continues or picture.is_key or len(held) - cut > 4 * DECODER_DELAY:
                end = held[cut].time
                if shown := _shown(held, start, end):
                    yield Group(held, shown, ended(shown, end), resumes, continues)
                held, cut, size, start, resumes = held[cut:], 0, 0, end, continues
        if picture.time > peak:
            peak = picture.time
            if held and not cut and (picture.is_key or len(held) >= MAX_PICTURES or size >= MAX_BYTES):
                cut = len(held)
        held.append(picture)
        size += picture.packets[0].size
    if cut and held[cut].is_key:
        end = held[cut].time
        if shown := _shown(held, start, end):
            yield Group(held, shown, ended(shown, end), resumes)
        held, start, resumes = held[cut:], end, False
    if shown := _shown(held, start, math.inf):
        yield Group(held, shown, round(shown[-1].time + shown_seconds(shown[-1], step), 6), resumes)


def _shown(pictures: list[Picture], start: float, end: float) -> list[Picture]:
    return sorted((each for each in pictures if start <= each.time < end), key=attrgetter("time"))
