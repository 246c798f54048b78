"""Things that move in a picture and are no event. Their place, size, strength and timing are random."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from mvsum.synthetic.overlay import Overlay, episodes, progress, relight, smooth_noise, veil
from mvsum.synthetic.pen import Pen, Point, shaded
from mvsum.synthetic.scenario import Nuisance
from mvsum.synthetic.scene import Scene

LIGHT_MAP = (54, 96)
"""Rows and columns at which soft light is computed."""
BRIGHT_COLOURS = ((214, 48, 52), (52, 96, 206), (236, 200, 48), (238, 236, 230), (60, 160, 96))


def nuisance(kind: Nuisance, scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """One of this kind, for `seconds` of a view."""
    return _MAKERS[kind](scene, seconds, rng)


def _insects(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """Blurred streaks, close to the lens, for a few frames each."""
    flights = episodes(seconds, rng.uniform(4, 8), rng.uniform(0.3, 0.6), rng)
    places, headings = rng.uniform(0.15, 0.85, (len(flights), 2)), rng.uniform(0, math.tau, len(flights))
    girths, reach, opacity = (
        rng.uniform(0.018, 0.04, len(flights)),
        rng.uniform(0.4, 0.8),
        rng.uniform(170, 230),
    )

    def draw(picture: np.ndarray, time: float) -> None:
        number, done = progress(flights, time)
        turn = headings[number] + done
        way = reach * np.array([math.cos(turn) / scene.aspect, math.sin(turn)])
        tail, head = (tuple(places[number] + way * (done - 0.5 + ahead)) for ahead in (0, 0.2))
        streak = np.zeros(picture.shape[:2], np.uint8)
        Pen(streak, scene.size).line(tail, head, girths[number], (opacity,))
        veil(picture, cv2.GaussianBlur(streak, (0, 0), 0.008 * scene.size[1]))

    return Overlay(draw, flights)


def _web(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """Threads across a corner of the lens, out of focus, that billow and glint."""
    side, reach, pace = int(rng.integers(2)), rng.uniform(0.3, 0.55), rng.uniform(1.5, 3.5)
    anchors = [
        (reach * rng.uniform(0.8, 1.2), -0.02),
        (-0.02, rng.uniform(0.6, 0.9)),
        (-0.02, rng.uniform(0.1, 0.3)),
    ]
    anchors.append((reach * rng.uniform(0.6, 1.4), 1.02))
    gusts, strength = _gusts(seconds, rng), rng.uniform(110, 180)

    def draw(picture: np.ndarray, time: float) -> None:
        swing = (0.15 + gusts(time)) * math.sin(pace * time)
        hub = (reach / 2 + 0.04 * swing, 0.35 + 0.03 * swing)
        threads = np.zeros(picture.shape[:2], np.uint8)
        pen = Pen(threads, ((1 - 2 * side) * scene.size[0], scene.size[1]), (side * scene.size[0], 0))
        for number, anchor in enumerate(anchors):
            pen.line(hub, anchor, 0.014, (strength * (0.7 + 0.3 * math.sin(2 * swing + number)),))
        veil(picture, cv2.GaussianBlur(threads, (0, 0), 0.007 * scene.size[1]))

    return Overlay(draw)


def _headlights(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """The beam of a car that stays out of view sweeps over the ground."""
    sweeps = episodes(seconds, 16, rng.uniform(3, 5), rng)
    rows, ways = rng.uniform(0.5, 0.8, len(sweeps)), rng.choice([-1, 1], len(sweeps))
    wide, high, gain = rng.uniform(0.13, 0.22), rng.uniform(0.13, 0.22), rng.uniform(1.5, 2.8)
    down, across = np.meshgrid(*(np.linspace(0, 1, side) for side in LIGHT_MAP), indexing="ij")

    def draw(picture: np.ndarray, time: float) -> None:
        number, done = progress(sweeps, time)
        x = 0.5 + ways[number] * (done - 0.5) * (1 + 4.5 * wide)
        beam = np.exp(-(((across - x) / wide) ** 2) - ((down - rows[number]) / high) ** 2)
        headroom = min(1.0, 120 / float(picture[::16, ::16].mean()) - 0.6)  # by day a beam adds little
        relight(picture, 1 + gain * max(headroom, 0.15) * beam[..., None] * (1, 0.93, 0.72))

    return Overlay(draw, sweeps)


def _clouds(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """Soft shadows drift over all but the sky."""
    rows, columns = LIGHT_MAP
    speed, depth = rng.choice([-1, 1]) * rng.uniform(4, 8), rng.uniform(0.28, 0.45)
    cover = smooth_noise((rows, 16 * columns), rng.uniform(14, 24), rng)
    gains = 1 - depth / (1 + np.exp(-5 * (cover - 0.2))) * _below_sky(scene, rows)

    def draw(picture: np.ndarray, time: float) -> None:
        shift = np.array([[1, 0, speed * time], [0, 1, 0]])
        relight(picture, cv2.warpAffine(gains, shift, (columns, rows), borderMode=cv2.BORDER_REFLECT))

    return Overlay(draw)


def _sun(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """The sun comes out within two seconds, and a roof and a tree cast sharp shadows."""
    spells, strength = episodes(seconds, 20, rng.uniform(9, 14), rng), rng.uniform(0.35, 0.55)
    width, height = scene.size
    down, across = np.ogrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    across = across[:, :: rng.choice([-1, 1])]
    crown = ((across - rng.uniform(0.15, 0.4)) / 0.2) ** 2 + ((down - rng.uniform(0.65, 0.85)) / 0.12) ** 2
    tree = smooth_noise((height, width), height / 30, rng) > 2.5 * crown - 1.5
    roof = (down > scene.ground_top) & (down < scene.ground_top + rng.uniform(0.6, 1) * (across - 0.6))
    lit = cv2.GaussianBlur((~(tree | roof)).astype(np.float32), (0, 0), height / 300)
    sunshine = (strength * lit[..., None] * (1, 0.92, 0.7)).astype(np.float32)

    def draw(picture: np.ndarray, time: float) -> None:
        out = max(float(np.interp(time, (a, a + 2, b - 2, b), (0, 1, 1, 0))) for a, b in spells)
        relight(picture, 0.74 * (1 + out * sunshine))

    return Overlay(draw)


def _water(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """A pond at the front, whose ripples glitter."""
    width, height = scene.size
    rows, columns = round(height * rng.uniform(0.12, 0.18)), round(width * rng.uniform(0.25, 0.45))
    left = int(rng.integers(width - columns))
    shore = np.zeros((rows, columns, 1), np.uint8)
    cv2.ellipse(shore, (columns // 2, rows), (columns // 2, rows - 1), 0, 0, 360, (1,), -1)
    waves = [
        cv2.resize(smooth_noise((rows, columns // 4), height / 110, rng), (columns, rows)) for _ in range(4)
    ]
    gusts, pace = _gusts(seconds, rng), rng.uniform(3, 6)

    def draw(picture: np.ndarray, time: float) -> None:
        slope = sum(
            wave * math.sin(pace * (1 + n // 2 * 0.4) * time + n * math.pi / 2)
            for n, wave in enumerate(waves)
        )
        glitter = np.asarray(slope)[..., None] * (0.5 + gusts(time))
        colours = (70, 108, 132) + 12 * glitter + 70 * (glitter - 1.2).clip(0)
        np.copyto(
            picture[-rows:, left : left + columns], colours.clip(0, 255).astype(np.uint8), where=shore > 0
        )

    return Overlay(draw, behind=True)


def _cloth(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """A flag that hangs from its pole and flies in each gust."""
    pen_at, colour = _stand(scene, rng), BRIGHT_COLOURS[rng.integers(len(BRIGHT_COLOURS))]
    gusts, pace, length = _gusts(seconds, rng), rng.uniform(5, 9), rng.uniform(0.55, 0.8)

    def draw(picture: np.ndarray, time: float) -> None:
        pen, wind = Pen(picture, *pen_at), gusts(time)
        pen.line((0, 0), (0, -1.5), 0.03, (70, 70, 74))
        along = np.linspace(0, 1, 11)
        ripple, droop = np.sin(7 * along - pace * time) * (0.3 + 0.7 * wind), 1.15 * (1 - wind)
        xs = (length * along * (math.cos(droop) + 0.06 * ripple)).tolist()
        ys = (-1.47 + length * along * (math.sin(droop) + 0.12 * ripple)).tolist()
        for n in range(10):
            corners = [
                (xs[n], ys[n]),
                (xs[n + 1], ys[n + 1]),
                (xs[n + 1], ys[n + 1] + 0.42),
                (xs[n], ys[n] + 0.42),
            ]
            pen.polygon(corners, shaded(colour, 0.85 + 0.15 * ripple[n]))

    return Overlay(draw, behind=True)


def _balloon(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """It bobs on a string."""
    pen_at, colour = _stand(scene, rng), BRIGHT_COLOURS[rng.integers(len(BRIGHT_COLOURS))]
    gusts, pace, radius = _gusts(seconds, rng), rng.uniform(1, 2), rng.uniform(0.11, 0.17)

    def draw(picture: np.ndarray, time: float) -> None:
        lean = (0.08 + 0.4 * gusts(time)) * math.sin(pace * time + math.sin(0.6 * time))
        pen, x, y = Pen(picture, *pen_at), 0.9 * math.sin(lean), -0.9 * math.cos(lean)
        pen.box(-0.04, -0.06, 0.04, 0, (60, 60, 64))
        pen.line((0, 0), (x, y), 0.005, (200, 200, 196))
        pen.oval((x, y), radius, colour, flatness=1.2)
        pen.oval((x - radius / 3, y - radius / 2), radius / 5, (250, 246, 244))

    return Overlay(draw, behind=True)


def _drops(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """Rain lands on the lens, rests and runs down. Each drop shows the view small and upside down."""
    width, height = scene.size
    count = max(2, round(seconds / rng.uniform(2, 4)))
    landings, rests = rng.uniform(0, seconds, count), rng.uniform(2, 12, count)
    places, radii = rng.uniform(0.05, 0.9, (count, 2)), rng.uniform(0.025, 0.06, count) * height
    slides = rng.uniform(0.01, 0.06, count)

    def draw(picture: np.ndarray, time: float) -> None:
        upturned = cv2.blur(cv2.resize(picture, (12, 12))[::-1, ::-1], (3, 3))
        ys = places[:, 1] + slides * (time - landings - rests).clip(0) ** 1.5
        for n in np.flatnonzero((landings <= time) & (ys < 1.1)):
            x, y, reach = int(places[n, 0] * width), int(ys[n] * height), max(2, int(radii[n]))
            top, left = max(y - reach, 0), max(x - reach, 0)
            patch = picture[top : y + reach, left : x + reach]
            if patch.size:
                down, across = np.ogrid[top - y : top - y + len(patch), left - x : left - x + patch.shape[1]]
                opacity = 0.85 * (3 - 3 * np.hypot(1.15 * across, down) / reach).clip(0, 1)[..., None]
                inside = cv2.resize(upturned, patch.shape[1::-1]) * (1.05 + 0.2 * down[..., None] / reach)
                patch[:] = (patch + opacity * (inside - patch)).clip(0, 255)

    return Overlay(draw)


def _door(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """The wind swings a shed's door open and shut."""
    pen_at, swings = _stand(scene, rng), episodes(seconds, 15, rng.uniform(4, 7), rng)
    widest, paint = rng.uniform(1.3, 2.3), shaded(BRIGHT_COLOURS[rng.integers(len(BRIGHT_COLOURS))], 0.75)

    def draw(picture: np.ndarray, time: float) -> None:
        angle = widest * sum(
            math.sin(math.pi * (time - a) / (b - a)) ** 2 for a, b in swings if a <= time < b
        )
        pen, edge, nearer = Pen(picture, *pen_at), 0.5 * math.cos(angle), 0.08 * math.sin(angle)
        pen.box(-0.25, -1.25, 0.75, 0, (150, 122, 92))
        pen.polygon([(-0.33, -1.25), (0.25, -1.5), (0.83, -1.25)], (84, 78, 80))
        pen.box(0, -1.12, 0.5, 0, (30, 27, 26))
        pen.polygon(
            [(0, -1.12), (edge, -1.12 - nearer / 3), (edge, nearer), (0, 0)], shaded(paint, 1 - 3 * nearer)
        )
        pen.oval((0.85 * edge, -0.55), 0.025, (40, 40, 40))

    return Overlay(draw, behind=True)


def _shake(scene: Scene, seconds: float, rng: Generator) -> Overlay:
    """Gusts rock the camera by about 1% of the picture's width."""
    gusts, paces = _gusts(seconds, rng), rng.uniform(7, 12, 3)
    reach = rng.uniform(0.007, 0.013) * scene.size[0]

    def draw(picture: np.ndarray, time: float) -> None:
        across, down, roll = (gusts(time) * np.sin(paces * time + (0, 1, 2))).tolist()
        motion = cv2.getRotationMatrix2D((scene.size[0] / 2, scene.size[1] / 2), 0.2 * roll, 1.04)
        motion[:, 2] += reach * across, 0.6 * reach * down
        picture[:] = cv2.warpAffine(picture, motion, scene.size, borderMode=cv2.BORDER_REFLECT)

    return Overlay(draw)


def _gusts(seconds: float, rng: Generator) -> Callable[[float], float]:
    """The wind at any time, from 0 to 1."""
    peaks = np.mean(episodes(seconds, 16, 6, rng), axis=1)
    return lambda time: float(np.exp(-(((time - peaks) / 2.5) ** 2)).max())


def _stand(scene: Scene, rng: Generator) -> tuple[Point, Point]:
    """The scale and origin of a pen whose unit is a person's height, at a place on the ground."""
    height = rng.uniform(0.14, 0.22)
    tall, side = height * scene.size[1], rng.choice([-1, 1])
    return (side * tall, tall), (rng.uniform(0.15, 0.85) * scene.size[0], scene.feet(height) * scene.size[1])


def _below_sky(scene: Scene, rows: int) -> np.ndarray:
    return np.linspace(0, 1 / scene.ground_top, rows, dtype=np.float32).clip(0, 1)[:, None]


_MAKERS = {
    "insects": _insects,
    "web": _web,
    "headlights": _headlights,
    "clouds": _clouds,
    "sun": _sun,
    "water": _water,
    "cloth": _cloth,
    "balloon": _balloon,
    "drops": _drops,
    "door": _door,
    "shake": _shake,
}
