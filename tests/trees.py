"""Trees of stand-in files and blank footage, for tests of what happens before anything is decoded."""

from datetime import UTC, datetime, timedelta

import av
import numpy as np
from PIL import ExifTags, Image


def plant(root, *names, size=10):
    for name in names:
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"x" * size)
    return root


def film(path, seconds, sizes=((32, 24),), created=None):
    """Grey video at a frame a second, with a stream of each size."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        if created:
            container.metadata["creation_time"] = created
        streams = [container.add_stream("mpeg4", 1, width=width, height=height) for width, height in sizes]
        for _ in range(seconds):
            for stream, (width, height) in zip(streams, sizes, strict=True):
                frame = av.VideoFrame.from_ndarray(np.full((height, width, 3), 180, np.uint8))
                container.mux(stream.encode(frame))
        for stream in streams:
            container.mux(stream.encode())
    return path


def photo(path, taken, offset=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
    if offset:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.OffsetTimeOriginal] = offset
    Image.new("RGB", (32, 24), "grey").save(path, exif=exif)


def frigate_name(camera, moment):
    return f"recordings/{moment:%Y-%m-%d/%H}/{camera}/{moment:%M.%S}.mp4"


def frigate_names(cameras, first, count, step_seconds=10):
    moments = [first + timedelta(seconds=step_seconds * index) for index in range(count)]
    return [frigate_name(camera, moment) for moment in moments for camera in cameras]


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def file_names(scan):
    """Each camera's files, in order."""
    return {c.name: [clip.source.path.rpartition("/")[2] for clip in c.clips] for c in scan.network.cameras}


def file_counts(scan):
    return {camera.name: len(camera.clips) for camera in scan.network.cameras}


def skipped(scan):
    return {group.reason: group.count for group in scan.skipped}
