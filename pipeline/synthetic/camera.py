"""Renders and encodes what one camera records."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import av
import cv2
import numpy as np

from mvsum.synthetic.lighting import Lighting
from mvsum.synthetic.overlay import Overlay
from mvsum.synthetic.scenario import Scenario
from mvsum.synthetic.scene import Scene
from mvsum.synthetic.truth import Sighting
from mvsum.synthetic.walker import clothes_of, draw_walker

Region = tuple[slice, slice]
SWAY_POSES = 9
SHEET_SLACK = 128
"""Noise and rain are windows, at random places, on a sheet this many pixels larger than the picture."""
CLOCK_START = datetime(2025, 6, 2, 9, 0)
BT601 = 6
"""FFmpeg's number for the colour matrix that OpenCV converts with."""


def encode(path: Path, scenario: Scenario, frames: Iterable[np.ndarray]) -> None:
    """Write frames of YUV 4:2:0 planes as one video."""
    gop = max(1, round(scenario.gop_seconds * scenario.rate))
    # One thread gives the same bytes on any machine with this encoder.
    tuning = f"keyint={gop}:min-keyint={gop}:scenecut=0:bframes={scenario.b_frames}:b-adapt=0"
    options = {"preset": scenario.preset, "threads": "1"}
    if scenario.codec == "hevc":
        options["x265-params"] = f"{tuning}:open-gop=0:pools=none:frame-threads=1:log-level=error"
    else:
        options["x264-params"] = tuning
    if scenario.bit_rate is None:
        options["crf"] = "24"
    else:
        options |= dict.fromkeys(("b", "minrate", "maxrate", "bufsize"), str(scenario.bit_rate))
    with av.open(str(path), "w") as container:
        encoder = {"h264": "libx264", "hevc": "libx265"}[scenario.codec]
        stream = container.add_stream(encoder, rate=scenario.rate, options=options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height = scenario.size
        codec.pix_fmt, codec.colorspace = "yuv420p", BT601
        for number, planes in enumerate(frames):
            frame = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def render(
    scenario: Scenario,
    scene: Scene,
    sightings: list[Sighting],
    rng: np.random.Generator,
    overlays: Sequence[Overlay] = (),
) -> Iterator[np.ndarray]:
    """Each frame as YUV 4:2:0 planes. Only what differs from the frame before is painted again."""
    width, height = scenario.size
    lighting, sensor = Lighting(scenario, rng), _Sensor(scenario, rng)
    texture = scene.texture()
    empty = cv2.multiply(scene.paint(), texture, scale=1 / 128)
    crown, gust = _region(scene.crown(), scenario.size), rng.uniform(0, 100)
    poses = [
        cv2.multiply(scene.paint(sway)[crown], texture[crown], scale=1 / 128)
        for sway in np.linspace(-1, 1, SWAY_POSES * scenario.foliage).tolist()
    ]
    canvas, planes = empty.copy(), np.empty((height * 3 // 2, width), np.uint8)
    whole, last_light = (slice(0, height), slice(0, width)), None
    stale: list[Region] = []
    for number in range(round(scenario.seconds * scenario.rate)):
        time = float(number / scenario.rate)
        for region in stale:
            canvas[region] = empty[region]
        painted = []
        if poses:
            sway = math.sin(3.1 * time + math.sin(0.7 * time)) * (0.7 + 0.3 * math.sin(0.23 * time + gust))
            canvas[crown] = poses[round((sway + 1) / 2 * (SWAY_POSES - 1))]
            painted.append(crown)
        active = [overlay for overlay in overlays if overlay.is_on(time)]
        for overlay in active:
            if overlay.behind:
                overlay.draw(canvas, time)
        present = [sighting for sighting in sightings if sighting.start <= time < sighting.end]
        for sighting in sorted(present, key=lambda sighting: sighting.place(time).feet):
            draw_walker(canvas, sighting, clothes_of(sighting.person, scenario.seed, sighting.colour), time)
            painted.append(_region(sighting.subject(time).box, scenario.size))
        for overlay in active:
            if not overlay.behind:
                overlay.draw(canvas, time)
        light, painted = lighting.at(time), [whole] if active else painted
        for region in [whole] if light != last_light or whole in stale + painted else stale + painted:
            _paste(planes, region, lighting.apply(canvas, region, light))
        stale, last_light = painted, light
        yield sensor.expose(planes, time, light.infrared)


def _region(box: tuple[float, float, float, float], size: tuple[int, int]) -> Region:
    """The box in even pixels, with a margin for shadows and soft edges."""
    margin = 4 + 0.02 * size[1]

    def span(low: float, high: float, pixels: int) -> slice:
        return slice(
            max(0, int(low * pixels - margin) & ~1), min(pixels, int(high * pixels + margin + 2) & ~1)
        )

    return span(box[1], box[3], size[1]), span(box[0], box[2], size[0])


def _split(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Views of the luma, (H, W), and the chroma, (2, H/2, W/2)."""
    height = len(planes) * 2 // 3
    return planes[:height], planes[height:].reshape(2, height // 2, -1)


def _paste(planes: np.ndarray, region: Region, rgb: np.ndarray) -> None:
    luma, chroma = _split(planes)
    rows, columns = (slice(span.start // 2, span.stop // 2) for span in region)
    luma[region], chroma[:, rows, columns] = _split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420))


class _Sensor:
    """Adds rain, noise and the clock to the luma."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self._scenario, self._rng = scenario, rng
        width, height = scenario.size
        shape = (height + SHEET_SLACK, width + SHEET_SLACK)
        noise = scenario.noise * rng.standard_normal(shape, np.float32)
        self._noise = [np.rint(gain * noise).clip(-127, 127).astype(np.int8) for gain in (1, 2)]
        self._rain = np.zeros(shape, np.uint8)
        for _ in range(scenario.rain * round(90 * shape[0] * shape[1] / height**2)):
            x, y, length = rng.integers(shape[1]), rng.integers(shape[0]), height * rng.uniform(0.02, 0.07)
            ends = (int(x), int(y)), (int(x - length / 5), int(y + length))
            cv2.line(self._rain, *ends, (rng.uniform(12, 45),), max(1, height // 400), cv2.LINE_AA)

    def expose(self, planes: np.ndarray, time: float, infrared: bool) -> np.ndarray:
        frame = planes.copy()
        luma, _ = _split(frame)
        if self._scenario.rain:
            cv2.add(luma, self._window(self._rain), dst=luma)
        if self._scenario.noise:
            cv2.add(luma, self._window(self._noise[infrared]), dst=luma, dtype=cv2.CV_8U)
        if self._scenario.clock:
            text, scale = str(CLOCK_START + timedelta(seconds=int(time))), len(luma) / 700
            corner, weight = (round(20 * scale), round(40 * scale)), max(1, round(2 * scale))
            for shift, level in ((weight, 16), (0, 235)):
                at = (corner[0] + shift, corner[1] + shift)
                cv2.putText(luma, text, at, cv2.FONT_HERSHEY_SIMPLEX, scale, (level,), weight, cv2.LINE_AA)
        return frame

    def _window(self, sheet: np.ndarray) -> np.ndarray:
        (width, height), (top, left) = self._scenario.size, self._rng.integers(SHEET_SLACK, size=2)
        return sheet[top : top + height, left : left + width]
