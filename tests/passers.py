"""Handmade analyses of coloured blocks that cross a textured scene, so tests know every pixel's owner."""

from dataclasses import dataclass
from functools import partial

import av
import cv2
import numpy as np
from handmade import NOON, Cam, Who, make_analysis

SIZE = (320, 180)
COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220), "yellow": (220, 220, 30)}
WIDTH, HEIGHT = 0.1, 0.3
_GRAIN = np.kron(np.random.default_rng(0).choice([-24, 24], (45, 80)), np.ones((4, 4)))[..., None]


@dataclass(frozen=True)
class Passer:
    """Goes from `left` to `to`, for the length of `span`, in each of `cameras`. The first sees it best."""

    colour: str
    span: tuple
    left: float = 0.05
    to: float = 0.85
    top: float = 0.5
    cameras: tuple = (0,)

    def box(self, time):
        left = np.interp(time, (self.span[0], self.span[1] - 0.5), (self.left, self.to))
        return np.array([left, self.top, left + WIDTH, self.top + HEIGHT])

    def who(self):
        return Who(COLOURS[self.colour], box=tuple(self.box(0)), heading=(self.to - self.left, 0))


def window(box, shape, margin=0):
    left, top, right, bottom = np.rint(np.multiply(box, np.tile(shape[1::-1], 2))).astype(int)
    return np.s_[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]


def _paint(passers, camera, light, time):
    picture = np.full((*SIZE[::-1], 3), (110.0 + 20 * camera) * light(time))
    for passer in passers:
        if camera in passer.cameras and passer.span[0] <= time < passer.span[1]:
            picture[window(passer.box(time), picture.shape)] = COLOURS[passer.colour]
    return (picture + _GRAIN).clip(0, 255).astype(np.uint8)


def make_street(folder, events, seconds=40, light=lambda time: 1.0, cam=None, **options):
    """`events` are in rank order, each a list of `Passer` with one span; or the span alone, of a shot."""
    passers = [passer for event in events if isinstance(event, list) for passer in event]
    fields = {"files": ((0, seconds / 2), (seconds / 2, seconds)), "shot_seconds": 1e9, **(cam or {})}
    cams = [
        Cam(f"cam{n}", rate=5, size=SIZE, origin=NOON, paint=partial(_paint, passers, n, light), **fields)
        for n in range(1 + max(max(passer.cameras) for passer in passers))
    ]
    leads = [event[0] if isinstance(event, list) else Passer("", event) for event in events]
    rows = [[(camera, sum(one.span) // 2, *one.span) for camera in one.cameras] for one in leads]
    subjects = [[passer.who() for passer in event] if isinstance(event, list) else [] for event in events]
    return make_analysis(folder, cams, rows, subjects=subjects, **options)


def rgb_frames(path):
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def coloured(picture, colour):
    """A mask of the pixels of a passer of that colour."""
    mask = np.abs(picture.astype(int) - COLOURS[colour]).max(axis=2) < 60
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0
