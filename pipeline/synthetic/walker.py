"""Draws a person."""

import colorsys
import math
from dataclasses import dataclass

import cv2
import numpy as np

from mvsum.synthetic.pen import Colour, Pen, shaded
from mvsum.synthetic.truth import Sighting

SKINS = ((238, 196, 164), (198, 146, 108), (134, 92, 66), (222, 172, 132))
HAIRS = ((44, 34, 30), (104, 68, 40), (196, 160, 92), (26, 26, 30), (168, 168, 170))
TROUSERS = (
    (40, 52, 88),
    (36, 36, 40),
    (96, 74, 52),
    (66, 96, 140),
    (214, 206, 186),
    (58, 74, 56),
    (92, 40, 52),
)
TOPS = {
    "black": (34, 34, 38),
    "grey": (98, 100, 106),
    "white": (226, 226, 222),
    "blue": (44, 70, 128),
    "green": (52, 98, 62),
    "brown": (108, 74, 46),
    "red": (142, 38, 42),
    "orange": (255, 124, 10),
    "yellow": (246, 232, 20),
    "pink": (255, 84, 176),
}
SHOES = (30, 28, 28)
STRIDES_PER_SECOND = 0.9
GOLDEN_RATIO = 0.618034


@dataclass(frozen=True)
class Clothes:
    top: Colour
    trousers: Colour
    skin: Colour
    hair: Colour
    has_bag: bool


def clothes_of(person: int, seed: int, colour: str = "") -> Clothes:
    """Unless `colour` names one of `TOPS`, hues step by the golden ratio, so that people in a row differ."""
    turn = person + 5 * seed
    top = colorsys.hsv_to_rgb(turn * GOLDEN_RATIO % 1, (0.78, 0.66)[turn % 2], (195, 145, 220)[turn % 3])
    return Clothes(
        TOPS.get(colour, top), TROUSERS[turn % 7], SKINS[turn % 4], HAIRS[turn % 5], has_bag=turn % 3 == 1
    )


def draw_walker(picture: np.ndarray, sighting: Sighting, clothes: Clothes, time: float) -> None:
    """Add the sighting's subject to an RGB picture, within their box and the shadow under it."""
    rows, columns = picture.shape[:2]
    now, soon = sighting.place(time), sighting.place(time + 0.01)
    left, right = (round(limit * columns) for limit in sighting.opening(time))
    tall = now.height * rows
    facing = math.copysign(1, sighting.path[-1].x - sighting.path[0].x if soon.x == now.x else soon.x - now.x)
    pen = Pen(picture[:, left:right], (facing * tall, tall), (now.x * columns - left, now.feet * rows))
    _cast_shadow(pen)
    pace = STRIDES_PER_SECOND * (1.7 if sighting.behaviour == "runs" else 1)
    phase = 2 * math.pi * pace * time + sighting.person
    stride = 0.0 if soon[1:] == now[1:] else 1.0
    swing, lift = stride * math.sin(phase), stride * math.cos(phase)
    _arm(pen, clothes, swing, 0.7)
    _leg(pen, clothes, -swing, -lift, 0.75)
    _leg(pen, clothes, swing, lift, 1.0)
    if clothes.has_bag:
        pen.line((-0.115, -0.73), (-0.12, -0.6), 0.11, shaded(clothes.trousers, 1.3))
    pen.line((0.005, -0.87), (0, -0.8), 0.05, shaded(clothes.skin, 0.85))
    pen.oval((0, -0.765), 0.095, clothes.top, flatness=0.7)
    pen.polygon([(-0.097, -0.77), (0.097, -0.77), (0.088, -0.46), (-0.09, -0.46)], clothes.top)
    _arm(pen, clothes, -swing, 0.84)
    pen.oval((0, -0.927), 0.066, clothes.hair)
    pen.oval((0.02, -0.905), 0.05, clothes.skin, flatness=1.12)


def _cast_shadow(pen: Pen) -> None:
    (x, y), tall = pen.origin, pen.scale[1]
    top, left = max(0, int(y - 0.05 * tall) - 1), max(0, int(x - 0.2 * tall) - 1)
    ground = pen.picture[top : int(y + 0.04 * tall) + 2, left : max(0, int(x + 0.2 * tall) + 2)]
    if ground.size:
        shade = np.full_like(ground, 255)
        Pen(shade, pen.scale, (x - left, y - top)).oval((0, -0.01), 0.18, (185, 185, 190), flatness=0.2)
        ground[:] = cv2.multiply(ground, shade, scale=1 / 255)


def _leg(pen: Pen, clothes: Clothes, swing: float, lift: float, light: float) -> None:
    bend = max(lift, 0)
    hip = (0.2 * (light - 0.87), -0.47)
    knee, ankle = (
        (hip[0] + 0.075 * swing + 0.045 * bend, -0.26),
        (0.125 * swing + hip[0] / 2, -0.05 - 0.03 * bend),
    )
    pen.line(hip, knee, 0.1, shaded(clothes.trousers, light))
    pen.line(knee, ankle, 0.075, shaded(clothes.trousers, light))
    pen.line((ankle[0] - 0.01, ankle[1] + 0.028), (ankle[0] + 0.045, ankle[1] + 0.028), 0.04, SHOES)


def _arm(pen: Pen, clothes: Clothes, swing: float, light: float) -> None:
    elbow, hand = (0.07 * swing - 0.01, -0.62), (0.135 * swing + 0.025, -0.48 - 0.02 * swing)
    pen.line((0, -0.77), elbow, 0.068, shaded(clothes.top, light))
    pen.line(elbow, hand, 0.055, shaded(clothes.top, light))
    pen.oval((hand[0], hand[1] + 0.02), 0.026, clothes.skin)
