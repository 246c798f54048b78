"""Writes the keyframes, their thumbnails, their other views and close-ups of their subjects."""

import gc
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from PIL import Image

from mvsum.model.progress import Progress
from mvsum.model.scope import Scope
from mvsum.outputs.document import Box, Keyframe
from mvsum.query.picks import Frame, Pick, locate
from mvsum.render.sources import THREADS, Sources, sample_frame

THUMBNAIL_SIZE = (640, 480)
CLOSEUP_SIZE = (288, 192)
_CLOSEUP_MARGIN = 1.2
_CLOSEUP_ASPECTS = (0.6, 1.5)
_FULL_QUALITY, _THUMBNAIL_QUALITY = 92, 82
_BATCH_FRAMES = 3
"""A seekable file's frames are shared among threads in batches of at most this many."""
_BATCHES_A_COLLECTION = 12

T = TypeVar("T")
Wanted = tuple[Frame, str]
"""A frame, and the name of its picture."""


def thumbnail_of(image: str) -> str:
    return image.replace("keyframes/", "thumbnails/")


def shrunk(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    """The picture itself, made to fit within `size`."""
    picture.thumbnail(size, Image.Resampling.BICUBIC, reducing_gap=1.5)
    return picture


def closeup(picture: Image.Image, box: Box) -> Image.Image:
    """The box and a margin, neither very tall nor very wide, within the picture."""
    width = max((box[2] - box[0]) * picture.width * _CLOSEUP_MARGIN, 8)
    height = max((box[3] - box[1]) * picture.height * _CLOSEUP_MARGIN, 8)
    width, height = max(width, height * _CLOSEUP_ASPECTS[0]), max(height, width / _CLOSEUP_ASPECTS[1])

    def around(middle: float, pixels: float, limit: int) -> tuple[int, int]:
        start = max(min(middle * limit - pixels / 2, limit - pixels), 0)
        return round(start), round(min(start + pixels, limit))

    left, right = around((box[0] + box[2]) / 2, width, picture.width)
    top, bottom = around((box[1] + box[3]) / 2, height, picture.height)
    return shrunk(picture.crop((left, top, right, bottom)), CLOSEUP_SIZE)


def glimpses(scope: Scope) -> list[Wanted]:
    """A frame from the middle of each camera's footage, for a summary that has no events and is no search."""
    wanted = []
    for number, camera in enumerate(() if scope.is_search else scope.windows, 1):
        if samples := scope.sample_range(camera):
            wanted.append(
                (sample_frame(scope, camera, samples[len(samples) // 2]), f"views/000-{number}.jpg")
            )
    return wanted


def each_picture(
    sources: Sources, wanted: Sequence[Wanted], use: Callable[[Image.Image, str], T]
) -> Iterator[tuple[str, T, bool]]:
    """Decode in threads, a file at a time. Gives each name, `use(picture, name)` and if it is degraded."""
    by_clip: dict[tuple[int, int], list[Wanted]] = defaultdict(list)
    for frame, name in sorted(wanted, key=lambda item: item[0].time):
        by_clip[frame.camera, id(locate(sources.scope, frame)[0])].append((frame, name))
    batches = []
    for group in by_clip.values():
        is_seekable = locate(sources.scope, group[0][0])[0].seekable
        size = min(_BATCH_FRAMES, math.ceil(len(wanted) / THREADS)) if is_seekable else len(group)
        batches += [group[index : index + size] for index in range(0, len(group), size)]

    def run(batch: list[Wanted]) -> list[tuple[str, T, bool]]:
        pictures = sources.pictures([frame for frame, _ in batch])
        return [(name, use(p, name), small) for (_, name), (p, small) in zip(batch, pictures, strict=True)]

    pool = ThreadPoolExecutor(THREADS)
    try:
        for done, results in enumerate(pool.map(run, batches), 1):
            yield from results
            if done % _BATCHES_A_COLLECTION == 0:
                gc.collect()  # only a full collection lets the heap reuse closed decoders' buffers
    finally:
        pool.shutdown(cancel_futures=True)


def write_pictures(
    sources: Sources, picks: Sequence[Pick], keyframes: Sequence[Keyframe], folder: Path, progress: Progress
) -> set[str]:
    """Returns the names of the pictures that had to come from the store."""
    by_image = {keyframe.image: keyframe for keyframe in keyframes}

    def write(picture: Image.Image, name: str) -> None:
        if keyframe := by_image.get(name):
            picture.save(folder / name, quality=_FULL_QUALITY)
            for number, subject in enumerate(keyframe.subjects, 1):
                path = folder / "closeups" / f"{keyframe.rank:03}-{number}.jpg"
                closeup(picture, subject.box).save(path, quality=_FULL_QUALITY)
        shrunk(picture, THUMBNAIL_SIZE).save(folder / thumbnail_of(name), quality=_THUMBNAIL_QUALITY)

    wanted = [
        (frame, view.image)
        for pick, keyframe in zip(picks, keyframes, strict=True)
        for frame, view in zip(pick.frames, (keyframe, *keyframe.other_views), strict=True)
    ] or glimpses(sources.scope)
    degraded = set()
    for done, (name, _, is_degraded) in enumerate(each_picture(sources, wanted, write), 1):
        progress.update("pictures", done, len(wanted))
        if is_degraded:
            degraded.add(name)
    return degraded
