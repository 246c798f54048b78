"""The fixed view of one camera: a row of buildings and trees behind a paved square."""

from itertools import pairwise

import cv2
import numpy as np

from mvsum.synthetic.pen import Colour, Pen, shaded

FAR_HEIGHT, NEAR_HEIGHT = 0.08, 0.45
"""A person's height at the doors and at the front, as a share of the picture's."""
STOREY = 0.125
WALLS = ((176, 104, 82), (222, 205, 170), (150, 165, 178), (206, 168, 112), (226, 222, 214), (142, 160, 136))
GROUNDS = ((168, 164, 156), (186, 170, 146), (134, 137, 143), (172, 146, 132), (156, 162, 154))
LEAVES = ((66, 116, 58), (92, 132, 56), (54, 102, 70), (168, 126, 52))
AWNINGS = ((158, 58, 54), (46, 98, 92), (54, 76, 120), (70, 68, 72))


class Scene:
    """Positions are shares of the picture's width and height."""

    def __init__(self, camera: str, number: int, size: tuple[int, int], seed: int) -> None:
        self.camera, self.size, self.aspect = camera, size, size[0] / size[1]
        self._look = number + seed
        self._seed = [seed, number]
        rng = np.random.default_rng(self._seed)
        self.ground_top = rng.uniform(0.34, 0.46)
        edges = np.linspace(0, 1, rng.integers(4, 6) + 1)
        edges[1:-1] += rng.uniform(-0.04, 0.04, len(edges) - 2)
        plots = list(pairwise(edges.tolist()))
        self._garden = plots.pop(rng.integers(len(plots)))
        self._plots = plots
        reach = 0.036 / self.aspect
        centres = [left + (right - left) * rng.uniform(0.3, 0.7) for left, right in plots]
        self.doors = [(centre - reach, centre + reach) for centre in centres]

    def feet(self, height: float) -> float:
        """Where someone of this apparent height stands."""
        nearness = (height - FAR_HEIGHT) / (NEAR_HEIGHT - FAR_HEIGHT)
        return self.ground_top + nearness * (0.96 - self.ground_top)

    def paint(self, sway: float = 0.0) -> np.ndarray:
        """The empty view as RGB, with the garden's tree leaning by `sway`, from -1 to 1."""
        width, height = self.size
        rng = np.random.default_rng([*self._seed, 1])
        picture = np.empty((height, width, 3), np.uint8)
        haze = np.linspace(0, 1 / self.ground_top, height).clip(0, 1)[:, None, None]
        picture[:] = (1 - haze) * (132, 176, 222) + haze * (218, 228, 234)
        pen = Pen(picture, self.size)
        for _ in range(40):
            centre = (rng.random(), self.ground_top - rng.uniform(0, 0.06))
            pen.oval(centre, rng.uniform(0.04, 0.07), shaded((124, 156, 128), rng.uniform(0.9, 1.05)))
        self._pave(pen, rng)
        for number, (plot, door) in enumerate(zip(self._plots, self.doors, strict=True)):
            self._build(
                pen, plot, door, WALLS[(self._look * 2 + number * (1 + self._look % 2)) % len(WALLS)], rng
            )
        left, right = self._garden
        for x in np.linspace(left, right, 16).tolist():
            pen.oval((x, self.ground_top - 0.018), 0.024, shaded(LEAVES[0], rng.uniform(0.75, 1.05)))
        self._plant(pen, self._plots[-1 if left < 0.4 else 1][0], 0.06, 0.0, rng)
        self._plant(pen, (left + right) / 2, 0.11, sway, rng)
        return picture

    def texture(self) -> np.ndarray:
        """Stains and grain to multiply the view by, 128 meaning 1."""
        rng = np.random.default_rng([*self._seed, 2])
        grain = sum(
            cv2.resize(
                rng.normal(0, depth, (rows, rows * 2)).astype(np.float32),
                self.size,
                None,
                0,
                0,
                cv2.INTER_CUBIC,
            )
            for rows, depth in ((5, 3.0), (30, 1.2), (min(self.size[1], 360), 1.8))
        )
        return cv2.cvtColor(np.asarray(128.5 + grain).astype(np.uint8), cv2.COLOR_GRAY2RGB)

    def crown(self) -> tuple[float, float, float, float]:
        """The box within which the garden's tree sways."""
        x, reach = sum(self._garden) / 2, 0.17 / self.aspect
        return x - reach, self.ground_top - 0.36, x + reach, self.ground_top - 0.04

    def _pave(self, pen: Pen, rng: np.random.Generator) -> None:
        colour, top = GROUNDS[self._look % len(GROUNDS)], self.ground_top
        pen.box(-0.1, top, 1.1, 1.1, shaded(colour, 0.86))
        vanishing, slab = rng.uniform(0.1, 0.9), rng.uniform(0.022, 0.04)
        lawn = rng.choice([-1, 1]) * rng.uniform(0.13, 0.24)
        scales = (1 / np.linspace(1, 0.15, 15)).tolist()  # of rows of slabs at equal steps on the ground

        def corner(column: float, scale: float) -> tuple[float, float]:
            return vanishing + column * slab * scale, self.feet(FAR_HEIGHT * scale)

        for row, (back, front) in enumerate(pairwise(scales)):
            for column in range(int(-1 / slab / back) - 1, int(1 / slab / back) + 1):
                if row > 4 and (vanishing + column * slab - 0.5) / lawn > 1:
                    joint, fill = 0.0, shaded((108, 142, 78), rng.uniform(0.97, 1.03))
                else:
                    joint, fill = (
                        0.03,
                        shaded(colour, rng.uniform(0.95, 1.05) * (0.93 if column % 5 == 0 else 1)),
                    )
                near = front - 2 * joint * (front - back)
                corners = (column + joint, back), (column + 1 - joint, back), (column + 1 - joint, near)
                pen.polygon([corner(*at) for at in (*corners, (column + joint, near))], fill)

    def _build(
        self,
        pen: Pen,
        plot: tuple[float, float],
        door: tuple[float, float],
        wall: Colour,
        rng: np.random.Generator,
    ) -> None:
        (left, right), base = plot, self.ground_top
        storeys = int(rng.integers(2, 4))
        roof = base - storeys * STOREY - 0.02
        pen.box(left, roof, right, base, wall)
        pen.box(right - 0.004, roof, right, base, shaded(wall, 0.8))
        pen.box(left, base - 0.016, right, base, shaded(wall, 0.72))
        pen.box(left - 0.004, roof - 0.016, right + 0.004, roof, (84, 78, 80))
        bays = max(2, round((right - left) * self.aspect / 0.1))
        reach = 0.22 * (right - left) / bays
        for storey in range(storeys):
            sill = base - storey * STOREY - 0.042
            for x in np.linspace(left, right, 2 * bays + 1)[1::2].tolist():
                glass = shaded((84, 112, 136), rng.uniform(0.7, 1.25))
                if storey or not door[0] - 1.6 * reach < x < door[1] + 1.6 * reach:
                    pen.box(x - 1.2 * reach, sill - 0.066, x + 1.2 * reach, sill + 0.006, (236, 234, 226))
                    pen.box(x - reach, sill - 0.061, x + reach, sill, glass)
                    pen.line((x, sill - 0.061), (x, sill), 0.002, (216, 216, 210))
        pen.box(door[0] - 0.004, base - 0.106, door[1] + 0.004, base, (232, 228, 218))
        pen.box(door[0], base - 0.1, door[1], base, (92, 82, 76))
        awning = [(door[0] - 0.006, base - 0.128), (door[1] + 0.006, base - 0.128)]
        awning += [(door[1] + 0.014, base - 0.104), (door[0] - 0.014, base - 0.104)]
        pen.polygon(awning, AWNINGS[rng.integers(len(AWNINGS))])

    def _plant(self, pen: Pen, x: float, radius: float, sway: float, rng: np.random.Generator) -> None:
        base, leaf = self.ground_top, LEAVES[self._look % len(LEAVES)]
        middle = base - 1.8 * radius
        pen.line((x, base), (x, middle), radius / 7, (88, 68, 52))
        for number in range(150):
            angle, out = rng.uniform(0, 2 * np.pi), radius * rng.random() ** 0.5
            across, down = (
                out * np.cos(angle) + 0.02 * sway * rng.uniform(0.2, 1.2),
                0.9 * out * np.sin(angle),
            )
            light = 0.7 + number / 400 - 0.22 * down / radius + rng.uniform(-0.12, 0.12)
            pen.oval(
                (x + across / self.aspect, middle + down), radius * (0.3 - number / 800), shaded(leaf, light)
            )
