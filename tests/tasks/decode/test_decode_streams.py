"""Each video stream of a file can be listed and read on its own."""

from contextlib import closing

import av
import msgspec
import pytest
from av.stream import Disposition
from numbered import read_number, whole, write_numbered

from mvsum.tasks.decode.container import Container, Stream
from mvsum.tasks.decode.frames import frames_at, frames_between
from mvsum.tasks.decode.probe import Probe, probe
from mvsum.tasks.decode.source import DecodeError, Source


def video_streams(path):
    with closing(Container(Source(path))) as container:
        return container.video_streams


def merged(path, *parts, disposition=None):
    """The video of each of `parts` as a stream of one file. `disposition` marks the last."""
    inputs = [av.open(str(part)) for part in parts]
    with av.open(str(path), "w") as out:
        streams = [out.add_stream_from_template(each.streams.video[0]) for each in inputs]
        if disposition:
            streams[-1].disposition = disposition.value
        for each, stream in zip(inputs, streams, strict=True):
            with each:
                for packet in each.demux():
                    if packet.size:
                        packet.stream = stream
                        out.mux(packet)
    return str(path)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_front_and_rear_are_read_apart(tmp_path, name):
    rear = write_numbered(tmp_path / "rear.mp4", 300, first=1000)
    front = write_numbered(tmp_path / "front.mp4", 250, size=(192, 112))
    path = merged(tmp_path / name, rear, front)
    assert video_streams(path) == [Stream(0, 160, 96), Stream(1, 192, 112)]
    for stream, first, count, size in [(0, 1000, 300, (160, 96)), (1, 0, 250, (192, 112))]:
        source = Source(path, stream=stream)
        assert probe(source) == Probe(count / 25, *size, True)
        assert [read_number(frame) for frame in whole(source).frames] == list(range(first, first + count, 25))
        assert whole(source).lost == ()
        assert read_number(next(frames_at(source, [9], seekable=True))) == first + 225
        assert read_number(next(frames_between(source, 1, 2))[1]) == first + 25
    assert probe(Source(path)).width == 192
    with pytest.raises(DecodeError, match="no video stream 2"):
        probe(Source(path, stream=2))


@pytest.mark.parametrize("disposition", [Disposition.attached_pic, None])
def test_a_preview_picture_is_no_footage(tmp_path, disposition):
    cover = write_numbered(tmp_path / "cover.mov", 1, size=(320, 240), codec="mjpeg", pix_fmt="yuvj420p")
    path = merged(tmp_path / "a.mp4", write_numbered(tmp_path / "b.mp4", 50), cover, disposition=disposition)
    assert video_streams(path) == [Stream(0, 160, 96)]
    assert probe(Source(path)).seconds == 2


def test_a_source_stored_without_a_stream_loads():
    assert msgspec.convert({"path": "a.mp4", "images": [], "rate": 1.0}, Source) == Source("a.mp4")
