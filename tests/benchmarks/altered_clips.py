"""Labelled clips, mirrored, at half their frame rate or padded, with their labels altered to match."""

import csv
import math
import shutil
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from mvsum.evaluation.boxes import read_boxes, subjects_file
from mvsum.synthetic.camera import BT601
from mvsum.tasks.decode.frames import frames_between
from mvsum.tasks.decode.source import Source

VARIANTS = ("mirrored", "half-rate", "padded")
PAD_SECONDS = 30
"""Before the clip, and again after it."""
PAD_NOISE = 2
"""In grey levels. Without it the padding would be a frozen picture."""
TICKS_PER_SECOND = 90_000


class Clip(NamedTuple):
    name: str
    input: Path
    """A video, or a folder with one for each camera."""
    labels: Path


def altered(clip, variant, work):
    """Made once, and kept in `work`."""
    folder = work / variant / clip.name
    result = Clip(clip.name, folder, folder.with_name(clip.labels.name))
    if result.labels.exists():
        return result
    folder.mkdir(parents=True, exist_ok=True)
    subjects = read_boxes(clip.labels)
    for video in sorted(clip.input.iterdir()) if clip.input.is_dir() else [clip.input]:
        frames = _frames(video)
        if variant == "mirrored":
            frames = ((time, cv2.flip(picture, 1)) for time, picture in frames)
        elif variant == "half-rate":
            frames = islice(frames, 0, None, 2)
        else:
            boxes = [one for subject in subjects for one in subject.boxes if one.camera == video.stem]
            frames = _padded(video, boxes)
        _encode(folder / f"{video.stem}.mp4", frames)
    shutil.copyfile(subjects_file(clip.labels), subjects_file(result.labels))
    with open(result.labels, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["subject", "camera", "time", "left", "top", "right", "bottom"])
        for subject in subjects:
            for camera, time, (left, top, right, bottom) in subject.boxes:
                box = (
                    (1 - right, top, 1 - left, bottom)
                    if variant == "mirrored"
                    else (left, top, right, bottom)
                )
                numbers = time + PAD_SECONDS * (variant == "padded"), *box
                writer.writerow([subject.name, camera, *(f"{number:.4f}" for number in numbers)])
    return result


def _frames(video):
    for time, picture in frames_between(Source(str(video)), 0, math.inf):
        yield time, picture[: len(picture) & ~1, : picture.shape[1] & ~1]


def _padded(video, boxes):
    samples, stride, times = [], 1, []
    for number, (time, picture) in enumerate(_frames(video)):
        times.append(time)
        if number % stride == 0:
            samples.append((time, picture))
        if len(samples) > 32:
            samples, stride = samples[::2], 2 * stride
    empty, step, rng = _background(samples, boxes), times[-1] / (len(times) - 1), np.random.default_rng(0)
    noise = (
        np.rint(PAD_NOISE * rng.standard_normal((len(empty) + 64, empty.shape[1], 1)))
        .astype(np.int8)
        .repeat(3, 2)
    )

    def padding(start):
        for number in range(int(PAD_SECONDS / step)):
            yield (
                start + number * step,
                cv2.add(empty, noise[rng.integers(64) :][: len(empty)], dtype=cv2.CV_8U),
            )

    clip = ((time + PAD_SECONDS, picture) for time, picture in _frames(video))
    return chain(padding(0), clip, padding(PAD_SECONDS + times[-1] + step))


def _background(samples, boxes):
    """Each pixel's median over the frames in which no box is near it, or over all if there is none."""
    stack = np.array([picture for _, picture in samples], np.uint16)
    height, width = stack.shape[1:3]
    for layer, (time, _) in zip(stack, samples, strict=True):
        for left, top, right, bottom in (one.box for one in boxes if abs(one.time - time) < 0.3):
            margin = 0.15 * (bottom - top) * height
            rows = slice(max(0, int(top * height - margin)), int(bottom * height + margin))
            layer[rows, max(0, int(left * width - margin)) : int(right * width + margin)] |= 256
    free = (stack < 256).sum(axis=0, keepdims=True)
    stack.sort(axis=0)  # which puts the boxed values last
    return np.take_along_axis(stack, np.where(free, free, len(stack)) // 2, axis=0)[0].astype(np.uint8)


def _encode(path, frames):
    """Keeps each frame's time."""
    head = list(islice(frames, 11))
    rate = Fraction((len(head) - 1) / (head[-1][0] - head[0][0])).limit_denominator(1001)
    with av.open(str(path), "w") as container:
        options = {"preset": "veryfast", "crf": "21", "g": str(round(2 * rate))}
        stream = container.add_stream("libx264", rate, options=options)
        codec = stream.codec_context
        codec.height, codec.width = head[0][1].shape[:2]
        codec.time_base, codec.colorspace = Fraction(1, TICKS_PER_SECOND), BT601
        for time, picture in chain(head, frames):
            planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
            frame = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")
            frame.pts, frame.time_base = round(time * TICKS_PER_SECOND), codec.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
