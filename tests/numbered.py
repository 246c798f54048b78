"""Videos whose every frame shows its own number, so a test can tell exactly which frame it got."""

import math
from fractions import Fraction

import av
import cv2
import numpy as np

from mvsum.tasks.decode.sampling import DecodeSettings, sample
from mvsum.tasks.decode.source import Source

BITS = 16
_ROWS, _COLUMNS = 4, 4


def numbered_picture(number, size=(160, 96)):
    """An RGB picture of 4 x 4 cells, light for each set bit of `number`."""
    bits = (number >> np.arange(BITS) & 1).reshape(_ROWS, _COLUMNS)
    grey = cv2.resize((40 + 170 * bits).astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    return np.dstack([grey] * 3)


def read_number(picture):
    """The number in a grey, RGB or YCrCb picture of any size, read at the centres of its cells."""
    plane = picture if picture.ndim == 2 else picture[..., 0]
    rows = ((np.arange(_ROWS) + 0.5) * plane.shape[0] / _ROWS).astype(int)
    columns = ((np.arange(_COLUMNS) + 0.5) * plane.shape[1] / _COLUMNS).astype(int)
    return int((plane[np.ix_(rows, columns)].ravel() > 125) @ (1 << np.arange(BITS)))


def write_video(
    path,
    pictures,
    *,
    rate=25,
    gop=50,
    b_frames=0,
    codec="libx264",
    params="",
    pix_fmt="yuv420p",
    format=None,
    times=None,
    options=None,
    container_options=None,
    prepare=None,
):
    """Encode RGB `pictures` and return `path`.

    `params` go to x264 or x265, `times` are seconds for a varying rate, and `prepare(stream)` can
    set anything else.
    """
    rate = Fraction(rate).limit_denominator(1001)
    settings = {"g": str(gop), "bf": str(b_frames)}
    fixed = f"keyint={gop}:min-keyint={gop}:scenecut=0:bframes={b_frames}:b-adapt=0"
    if codec == "libx264":
        settings |= {"preset": "superfast", "x264-params": f"{fixed}:{params}"}
    elif codec == "libx265":
        quiet = "log-level=none:pools=none:frame-threads=1:rc-lookahead=8"
        settings |= {"preset": "ultrafast", "x265-params": f"{fixed}:{quiet}:{params}"}
    else:
        settings["b"] = "1M"
        if codec not in ("rawvideo", "mjpeg", "libvpx"):
            settings["sc_threshold"] = "1000000000"
    time_base = 1 / rate if times is None else Fraction(1, 1000)
    with av.open(f"file:{path}", "w", format, container_options=container_options) as out:
        stream = out.add_stream(codec, rate=rate, options=settings | (options or {}))
        stream.codec_context.thread_count = 1
        stream.codec_context.time_base = time_base
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
                stream.codec_context.pix_fmt = pix_fmt
                if prepare:
                    prepare(stream)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts = index if times is None else round(times[index] * 1000)
            frame.time_base = time_base
            out.mux(stream.encode(frame))
        out.mux(stream.encode())
    return path


def write_numbered(path, count, *, first=0, size=(160, 96), **encoding):
    """Write `count` frames numbered from `first`. `encoding` is as for `write_video`."""
    return write_video(path, (numbered_picture(first + n, size) for n in range(count)), **encoding)


def restamp(source, path, seconds_of, ticks=1_200_000):
    """Copy a video of 25 frames a second, with frame n at `seconds_of(n)`."""
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        stream.time_base = Fraction(1, ticks)
        for packet in old.demux():
            if packet.size:
                numbers = [round(25 * stamp * packet.time_base) for stamp in (packet.pts, packet.dts)]
                packet.pts, packet.dts = (round(ticks * seconds_of(number)) for number in numbers)
                packet.time_base, packet.duration, packet.stream = Fraction(1, ticks), 1, stream
                new.mux(packet)
    return path


def numbers_in(path):
    """The number of every frame of a video, by a plain PyAV decode."""
    with av.open(str(path)) as container:
        return [read_number(frame.to_ndarray(format="gray")) for frame in container.decode(video=0)]


def whole(source):
    """All the samples of a path or a Source, with the default settings."""
    source = source if isinstance(source, Source) else Source(str(source))
    (sampled,) = sample(source, DecodeSettings(), [(0, math.inf)])
    return sampled
