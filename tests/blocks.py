"""Footage of plain coloured blocks, and a detector that finds them exactly."""

import av
import cv2
import numpy as np

COLOURS = {"person": (230, 120, 30), "dog": (30, 60, 220), "car": (30, 200, 60), "unknown": (200, 40, 200)}
RATE = 6


def film(path, crossings, seconds=24):
    """Each crossing is (label, start, lead): a block that takes 6 s, and is `lead` pixels ahead."""
    path.parent.mkdir(parents=True, exist_ok=True)
    ground = np.random.default_rng(0).integers(90, 170, (27, 48, 1), np.uint8).repeat(3, axis=2)
    ground = cv2.resize(ground, (384, 216))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "ultrafast", "crf": "18"})
        stream.codec_context.width, stream.codec_context.height = 384, 216
        for number in range(seconds * RATE):
            picture = ground.copy()
            for label, start, lead in crossings:
                left = round((number / RATE - start) * 70) - 30 + lead
                cv2.rectangle(picture, (left, 90), (left + 26, 160), COLOURS[label], -1)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return path


def find_blocks(picture):
    for label in ("person", "dog", "car"):
        near = np.abs(picture.astype(int) - COLOURS[label]).max(axis=2) < 50
        for x, y, width, height, area in cv2.connectedComponentsWithStats(near.astype(np.uint8))[2][1:]:
            if area > 200:
                yield (x, y, x + width, y + height), label, 0.95


def mean_colour(crop):
    return crop.mean(axis=(0, 1)) - 128
