"""Pictures come out upright, in the right shape and colours, from videos and image sequences."""

import math
import struct
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
from numbered import numbered_picture, read_number, whole, write_numbered, write_video
from PIL import Image

from mvsum.tasks.decode.coarsening import coarsened
from mvsum.tasks.decode.frames import frames_at, frames_between
from mvsum.tasks.decode.probe import header, probe
from mvsum.tasks.decode.sampling import DecodeSettings, sample
from mvsum.tasks.decode.source import DecodeError, Source
from mvsum.tasks.features.histograms import hsv_histograms, rgb_histogram, to_rgb

NUMBER = 0b0000_0000_0001_0111
"""Its picture is unlike each of its turns and mirror images."""
COLOURS = np.array([[200, 30, 30], [30, 180, 40], [30, 40, 210], [20, 20, 20], [235, 235, 235]], np.uint8)


def first_frame(path):
    return next(frames_at(Source(str(path)), [0.0]))


@pytest.mark.parametrize(
    ("matrix", "undo"),
    [
        ((0, 1, -1, 0), np.rot90),  # a phone held upright: players turn it clockwise
        ((0, -1, 1, 0), lambda picture: np.rot90(picture, -1)),
        ((-1, 0, 0, -1), lambda picture: np.rot90(picture, 2)),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda picture: picture.transpose(1, 0, 2)),
    ],
)
def test_turns_and_flips(tmp_path, matrix, undo):
    path = write_video(tmp_path / "a.mp4", [undo(numbered_picture(NUMBER))] * 3)
    data = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    source = Source(str(path))
    assert first_frame(path).shape == (96, 160, 3)
    assert {(each.width, each.height) for each in (header(source), probe(source), whole(source))} == {
        (160, 96)
    }
    _, planes = next(frames_between(source, 0, 1, size=(80, 48), format="yuv420p"))
    assert {read_number(each) for each in (first_frame(path), whole(path).frames[0], planes[:48])} == {NUMBER}


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_pixels_that_are_not_square(tmp_path, name):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    path = write_numbered(tmp_path / name, 5, prepare=widen)
    assert first_frame(path).shape == (96, 240, 3)
    assert probe(Source(str(path))).width == whole(path).width == 240


def write_planes(path, luma, blue, red, depth=8, size=(160, 96), **tags):
    """Bars of the given code values, with exactly the given colour tags."""
    planes = np.array([luma, blue, red]).round()[:, None].repeat(size[1], 1).repeat(size[0] // len(luma), 2)
    pix_fmt = "yuv444p" if depth == 8 else "yuv444p10le"
    frame = av.VideoFrame(*size, pix_fmt)
    for plane, values in zip(frame.planes, planes.astype("u1" if depth == 8 else "<u2"), strict=True):
        plane.update(np.pad(values, [(0, 0), (0, plane.line_size // values.itemsize - size[0])]))
    with av.open(path, "w") as out:
        stream = out.add_stream("libx264", 25, {"crf": "1"}, width=size[0], height=size[1], pix_fmt=pix_fmt)
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
            setattr(frame, name, value)
        out.mux(stream.encode(frame) + stream.encode())
    return path


def bars(picture, count=5):
    return picture[len(picture) // 2, picture.shape[1] // (2 * count) :: picture.shape[1] // count].astype(
        int
    )


def coded(red_weight, blue_weight, is_full):
    rgb = COLOURS / 255
    luma = rgb @ [red_weight, 1 - red_weight - blue_weight, blue_weight]
    chroma = [(rgb[:, 2] - luma) / (2 - 2 * blue_weight), (rgb[:, 0] - luma) / (2 - 2 * red_weight)]
    floor, span, swing = (0, 255, 255) if is_full else (16, 219, 224)
    return np.array([floor + span * luma, *(128 + swing * each for each in chroma)])


BT601, BT709 = (0.299, 0.114), (0.2126, 0.0722)


@pytest.mark.parametrize(
    ("weights", "is_full", "depth", "size", "tags"),
    [
        (BT601, False, 8, (160, 96), {}),
        (BT709, False, 8, (1280, 720), {}),
        (BT601, False, 8, (1280, 720), {"colorspace": 6}),
        (BT709, False, 8, (160, 96), {"colorspace": 1}),
        (BT709, True, 8, (160, 96), {"colorspace": 1, "color_range": 2}),
        (BT601, True, 8, (160, 96), {"color_range": 2}),
        (BT709, False, 10, (160, 96), {"colorspace": 1}),
    ],
)
def test_colours(tmp_path, weights, is_full, depth, size, tags):
    path = write_planes(tmp_path / "a.mp4", *coded(*weights, is_full) * 2 ** (depth - 8), depth, size, **tags)
    assert np.abs(bars(first_frame(path)) - COLOURS).max() <= 3
    assert np.abs(bars(to_rgb(whole(path).frames[0])) - COLOURS).max() <= 4
    _, planes = next(frames_between(Source(str(path)), 0, 1, size=(80, 48), format="yuv420p"))
    found = [bars(planes[:48]), *map(bars, planes[48:].reshape(2, 24, 40))]
    assert np.abs(found - coded(*BT709, False)).max() <= 3


@pytest.mark.parametrize(("transfer", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_is_fitted_to_an_ordinary_display(tmp_path, transfer, grey, white):
    """The signals of a grey card and of white paper are those of ITU-R BT.2408."""
    luma = 64 + 876 * np.array([0, grey, white, 1])
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    path = write_planes(tmp_path / "a.mp4", luma, [512] * 4, [512] * 4, 10, **tags)
    black, card, paper, peak = bars(first_frame(path), 4)[:, 1]
    assert black <= 2
    assert 90 <= card <= 125
    assert 220 <= paper < peak


def test_interlaced_frames_show_no_combing(tmp_path):
    picture = np.full((96, 160, 3), 40, np.uint8)
    picture[0::2, 20:60] = picture[1::2, 50:90] = 220
    path = write_video(tmp_path / "a.ts", [picture] * 5, params="tff=1", options={"flags": "+ildct+ilme"})
    assert np.abs(np.diff(first_frame(path)[:-1].astype(int), axis=0)).max() < 30


def test_the_size_may_change_in_mid_stream(tmp_path):
    sizes = [(160, 96), (320, 240)]
    parts = [
        write_numbered(tmp_path / "part.h264", 50, first=50 * n, size=sizes[n]).read_bytes() for n in (0, 1)
    ]
    (tmp_path / "a.h264").write_bytes(b"".join(parts))
    source = Source(str(tmp_path / "a.h264"))
    assert [read_number(frame) for frame in whole(source).frames] == [0, 25, 50, 75]
    assert [frame.shape[1::-1] for frame in frames_at(source, [1, 3])] == sizes
    assert {frame.shape for _, frame in frames_between(source, 0, 4, size=(64, 32))} == {(32, 64, 3)}


def test_creation_time(tmp_path):
    def date(stream):
        stream.container.metadata["creation_time"] = "2024-05-17T09:00:00Z"

    assert header(Source(str(write_numbered(tmp_path / "a.mp4", 5, prepare=date)))).created == 1715936400
    assert header(Source(str(write_numbered(tmp_path / "b.mp4", 5)))).created is None


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_tags_that_are_not_utf8_do_no_harm(tmp_path, name):
    def title(stream):
        stream.container.metadata["title"] = stream.metadata["title"] = "Haustuer"

    path = write_numbered(tmp_path / name, 50, prepare=title)
    assert b"Haustuer" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Haustuer", "Haustür ".encode("latin-1")))
    assert header(Source(str(path))).created is None
    assert [read_number(frame) for frame in whole(Source(str(path))).frames] == [0, 25]


def sequence(folder, count, rate):
    names = tuple(f"{n}.{'jpg' if n % 2 else 'png'}" for n in range(count))
    for number, name in enumerate(names):
        Image.fromarray(numbered_picture(number)).save(folder / name)
    return Source(str(folder), names, rate)


@pytest.mark.parametrize(("rate", "stride"), [(0.1, 1), (1, 1), (3, 3), (7.5, 7)])
def test_image_sequences(tmp_path, rate, stride):
    source = sequence(tmp_path, 20, rate)
    sampled, numbers = whole(source), list(range(0, 20, stride))
    assert [read_number(frame) for frame in sampled.frames] == numbers
    assert [read_number(frame) for frame in frames_at(source, sampled.times)] == numbers
    assert sampled.covered == ((0, probe(source).seconds),) == ((0, pytest.approx(20 / rate)),)
    assert [read_number(frame) for _, frame in frames_between(source, 2 / rate, 5 / rate)] == [2, 3, 4]
    parts = list(sample(source, DecodeSettings(), list(pairwise([0, 0.5, 2, 2.2, math.inf]))))
    assert np.array_equal(np.concatenate([part.frames for part in parts]), sampled.frames)
    assert sum(end - start for part in parts for start, end in part.covered) == pytest.approx(20 / rate)


def test_a_bad_picture_costs_only_itself(tmp_path):
    source = sequence(tmp_path, 6, 2)
    (tmp_path / "0.png").write_text("not a picture")
    (tmp_path / "2.png").write_bytes((tmp_path / "2.png").read_bytes()[:100])
    sampled = whole(source)
    assert [read_number(frame) for frame in sampled.frames] == [1, 3, 4]
    assert [(loss.start, loss.end, loss.cause[:5]) for loss in sampled.lost] == [
        (0, 0.5, "0.png"),
        (1, 1.5, "2.png"),
    ]
    with pytest.raises(DecodeError, match="none of its pictures"):
        probe(Source(source.path, ("0.png", "absent.png")))


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.webp"])
def test_exif_orientation(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(numbered_picture(NUMBER))).save(tmp_path / name, exif=exif)
    source = Source(str(tmp_path), (name,))
    assert (probe(source).width, probe(source).height) == (160, 96)
    assert read_number(whole(source).frames[0]) == read_number(next(frames_at(source, [0]))) == NUMBER


def test_sixteen_bit_pictures_are_scaled(tmp_path):
    Image.fromarray(numbered_picture(NUMBER)[..., 0].astype(np.uint16) << 8).save(tmp_path / "a.png")
    assert np.array_equal(next(frames_at(Source(str(tmp_path), ("a.png",)), [0])), numbered_picture(NUMBER))


def test_histograms():
    picture = np.zeros((4, 4, 3), np.uint8)
    picture[0], picture[1] = (255, 0, 0), (0, 0, 150)
    histogram = rgb_histogram(picture).reshape(16, 4, 4)
    assert (histogram[0, 3, 3], histogram[10, 3, 2], histogram[0, 0, 0]) == (0.25, 0.25, 0.5)
    grey = np.full((2, 4, 4, 3), 128, np.uint8)
    assert hsv_histograms(grey)[:, 2].tolist() == [1, 1]
    assert hsv_histograms(grey[:0]).shape == (0, 256)


@pytest.mark.parametrize("height", [6, 7])
def test_coarsened_frames_stay_within_a_level_and_change_in_steps(height):
    frames = np.random.default_rng(0).integers(0, 256, (40, height, 8, 3), np.uint8)
    coarse, expected = coarsened(frames).astype(int), frames.astype(float)
    expected[:, :6, :, 1:] = np.ceil(expected[:, :6, :, 1:].reshape(40, 3, 2, 8, 2).mean(axis=2)).repeat(2, 1)
    assert np.abs(coarse - expected).max() == 1
    is_clipped = np.isin(coarse[1:], (0, 255))
    assert not (np.diff(coarse, axis=0) % 3)[~is_clipped].any()
    assert coarsened(frames[:0]).shape == (0, height, 8, 3)
