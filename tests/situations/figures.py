"""Subjects other than walkers. Each function draws one facing right, standing on the pen's origin."""

import math

from mvsum.synthetic.pen import shaded
from mvsum.synthetic.walker import SHOES

ANIMAL, VAN, SEATED = (1.7, 1.0), (2.3, 1.0), (0.42, 0.76)
"""Width and height, in the pen's units."""
COATS = ((142, 98, 58), (96, 74, 56), (72, 68, 66), (232, 226, 214), (168, 92, 44))


def animal(coat, pen, time, is_moving):
    """It walks with its head up, or grazes."""
    for number, hip in enumerate((-0.5, 0.26, -0.58, 0.34)):
        swing = 0.16 * is_moving * math.sin(6 * time + (0, math.pi, math.pi, 0)[number])
        leg = shaded(coat, 0.65 if number < 2 else 0.85)
        pen.line((hip, -0.55), (hip + swing / 2 - 0.03, -0.28), 0.13, leg)
        pen.line((hip + swing / 2 - 0.03, -0.28), (hip + swing, -0.04), 0.08, leg)
    pen.line((-0.68, -0.78), (-0.8, -0.52 + 0.08 * math.sin(2.3 * time)), 0.06, shaded(coat, 0.7))
    pen.oval((-0.13, -0.64), 0.6, shaded(coat, 0.85), flatness=0.42)
    pen.oval((-0.13, -0.7), 0.54, coat, flatness=0.36)
    for x, y in ((-0.45, -0.72), (-0.25, -0.62), (-0.1, -0.78), (0.12, -0.68)):
        pen.oval((x, y), 0.06, shaded(coat, 1.18), flatness=0.7)
    head = (0.62, -0.84 if is_moving else -0.42 + 0.24 * math.sin(1.1 * time))
    pen.line((0.3, -0.7), head, 0.22, coat)
    pen.line(head, (head[0] + 0.16, head[1] + 0.08), 0.14, shaded(coat, 0.9))
    pen.line(head, (head[0] - 0.05, head[1] - 0.17), 0.05, shaded(coat, 0.7))


def van(paint, pen, time, is_moving):
    pen.polygon([(-1.15, -0.16), (-1.15, -1), (0.6, -1), (0.88, -0.58), (1.15, -0.48), (1.15, -0.16)], paint)
    pen.box(-1.15, -0.28, 1.15, -0.14, shaded(paint, 0.55))
    pen.polygon([(0.22, -0.92), (0.56, -0.92), (0.78, -0.6), (0.22, -0.6)], (52, 68, 84))
    for x in (-0.5, 0.14):
        pen.line((x, -0.94), (x, -0.3), 0.012, shaded(paint, 0.7))
    for x in (-0.7, 0.7):
        pen.oval((x, -0.17), 0.17, (26, 26, 28))
        pen.oval((x, -0.17), 0.08, (160, 162, 166))


def seated(clothes, pen, time, is_moving):
    """At the scale of the same person standing. Nothing moves."""
    pen.line((-0.1, -0.29), (0.11, -0.29), 0.1, clothes.trousers)
    pen.line((0.11, -0.29), (0.12, -0.05), 0.075, clothes.trousers)
    pen.line((0.11, -0.02), (0.17, -0.02), 0.04, SHOES)
    pen.oval((-0.1, -0.53), 0.095, clothes.top, flatness=0.7)
    pen.box(-0.195, -0.53, -0.005, -0.28, clothes.top)
    pen.line((-0.1, -0.52), (-0.02, -0.38), 0.065, shaded(clothes.top, 0.84))
    pen.oval((0.04, -0.36), 0.026, clothes.skin)
    pen.oval((-0.1, -0.69), 0.066, clothes.hair)
    pen.oval((-0.08, -0.665), 0.05, clothes.skin, flatness=1.12)
