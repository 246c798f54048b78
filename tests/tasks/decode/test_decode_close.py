"""Close frames are the frames that their times name, however the spans are cut."""

import math

import numpy as np
import pytest
from numbered import numbered_picture, read_number, whole, write_numbered, write_video
from PIL import Image

from mvsum.tasks.decode.close import close_frames
from mvsum.tasks.decode.source import Source

SIZE = (48, 32)


def times_in(source, spans, rate=8, **options):
    return [time for time, _ in close_frames(source, spans, rate, SIZE, **options)]


@pytest.mark.parametrize("rate", [7, 30000 / 1001])
def test_a_slower_video_gives_every_frame(tmp_path, rate):
    source = Source(str(write_numbered(tmp_path / "a.mkv", 70, rate=rate, b_frames=2)))
    frames = close_frames(source, [(0, math.inf)], rate, SIZE)
    assert [read_number(frame) for _, frame in frames] == list(range(70))


def test_frames_that_others_refer_to_are_preferred(tmp_path):
    source = Source(str(write_numbered(tmp_path / "a.mp4", 100, gop=100, b_frames=1)))
    numbers = [round(25 * time) for time in times_in(source, [(0, 3.5)], rate=6)]
    assert len(numbers) == 22
    assert all(number % 2 == 0 for number in numbers)


def test_levels_are_those_of_the_samples(tmp_path):
    picture = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    source = Source(str(write_video(tmp_path / "a.mp4", [picture] * 3)))
    _, frame = next(close_frames(source, [(0, 1)], 8, (192, 108)))
    assert np.array_equal(frame, whole(source).frames[0])


def test_damage_costs_the_rest_of_its_group(tmp_path):
    path = write_numbered(tmp_path / "a.mp4", 300)
    expected, data = times_in(Source(str(path)), [(0, 12)]), bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 600] = bytes(600)
    path.write_bytes(data)
    lost = []
    frames = list(close_frames(Source(str(path)), [(0, 12)], 8, SIZE, lost=lost))
    assert 0 < sum(loss.end - loss.start for loss in lost) <= 4
    kept = [time for time in expected if not any(loss.start <= time < loss.end for loss in lost)]
    assert [(time, read_number(frame)) for time, frame in frames] == [(t, round(25 * t)) for t in kept]


def test_an_image_sequence(tmp_path):
    names = tuple(f"{number}.png" for number in range(30))
    for number, name in enumerate(names):
        Image.fromarray(numbered_picture(number)).save(tmp_path / name)
    (tmp_path / names[4]).write_bytes(b"none")
    lost = []
    frames = close_frames(Source(str(tmp_path), names, 10), [(2.5, 9), (0.1, 1)], 5, SIZE, lost=lost)
    assert [(time, read_number(frame)) for time, frame in frames] == [(n / 10, n) for n in (2, 6, 8, 26, 28)]
    assert [(loss.start, loss.end) for loss in lost] == [(0.4, 0.5)]
