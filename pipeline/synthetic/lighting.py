"""How daylight, exposure, lamps and infrared change one camera's picture."""

import math
from bisect import bisect
from typing import NamedTuple

import cv2
import numpy as np

from mvsum.synthetic.scenario import Scenario

DRIFT_PERIOD_SECONDS = 600
EXPOSURE_SECONDS = 0.6
"""How long auto-exposure takes to settle."""
INFRARED_RESPONSE = (0.5, 0.3, 0.1)
"""To red, green and blue. It is not luminance, so surfaces change in brightness relative to each other."""


class Light(NamedTuple):
    gain: float
    warmth: float
    lamp: bool
    infrared: bool


class Lighting:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self._cast = rng.uniform(0.95, 1.05, 3)
        self._drift, self._phase = float(scenario.drift), rng.uniform(0, 2 * math.pi)

        def moments(count: int) -> list[float]:
            return (
                (np.arange(count) + rng.uniform(0.15, 0.85, count)) * scenario.seconds / max(count, 1)
            ).tolist()

        self._begins_in_infrared = scenario.infrared
        self._lamp_times = moments(int(scenario.light_switches))
        self._infrared_times = moments(int(scenario.infrared_switches))
        self._exposure_times, self._exposures = [0.0], [1.0]
        for number, moment in enumerate(moments(int(scenario.exposure_steps))):
            self._exposure_times += [moment, moment + EXPOSURE_SECONDS]
            self._exposures += [self._exposures[-1], 1 - (-1) ** number * rng.uniform(0.12, 0.25)]
        self._lamp_pool = _pool(scenario.size, rng.uniform(0.2, 0.8), 0.6, 0.9)
        self._infrared_pool = _pool(scenario.size, 0.5, 0.62, 1.0)

    def at(self, time: float) -> Light:
        """Rounded, so that most frames have the light of the one before and need no repainting."""
        daylight = self._drift * math.sin(2 * math.pi * time / DRIFT_PERIOD_SECONDS + self._phase)
        gain = (1 + 0.18 * daylight) * float(np.interp(time, self._exposure_times, self._exposures))
        lamp, infrared = (bisect(times, time) % 2 == 1 for times in (self._lamp_times, self._infrared_times))
        return Light(
            round(gain * 256) / 256, round(daylight * 16) / 256, lamp, infrared != self._begins_in_infrared
        )

    def apply(self, picture: np.ndarray, region: tuple[slice, slice], light: Light) -> np.ndarray:
        """That region of an RGB picture, as the camera sees it in this light."""
        part = picture[region]
        if light.infrared:
            part = cv2.multiply(part, self._infrared_pool[region], scale=1 / 255)
        if light.lamp:
            part = cv2.multiply(part, self._lamp_pool[region], scale=1 / 255)
        tint = np.diag(self._cast * (1 + light.warmth, 1, 1 - light.warmth))
        return cv2.transform(
            part, light.gain * (np.tile(INFRARED_RESPONSE, (3, 1)) if light.infrared else tint)
        )


def _pool(size: tuple[int, int], x: float, darkest: float, brightest: float) -> np.ndarray:
    """A pool of light on the ground, 255 meaning full strength."""
    down, across = np.ogrid[0:1:36j, 0:1:64j]
    strength = darkest + (brightest - darkest) * np.exp(-((across - x) ** 2 + (down - 0.65) ** 2) / 0.15)
    return cv2.cvtColor(cv2.resize((255 * strength).astype(np.uint8), size), cv2.COLOR_GRAY2RGB)
