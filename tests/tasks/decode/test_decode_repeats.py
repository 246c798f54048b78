"""Pictures that repeat the one before are left undecoded, and no subject is lost by it."""

import math
from itertools import islice, pairwise

import cv2
import numpy as np
import pytest
from numbered import write_video

from mvsum.tasks.decode import drift, repeats
from mvsum.tasks.decode.close import close_frames
from mvsum.tasks.decode.frames import frames_at, frames_between
from mvsum.tasks.decode.packets import decode_picture
from mvsum.tasks.decode.pictures import to_sample
from mvsum.tasks.decode.repeats import Repeats
from mvsum.tasks.decode.sampling import DecodeSettings, sample
from mvsum.tasks.decode.source import Source

SMALL = DecodeSettings(width=16, height=16)
RATE, GOP = 10, 50
SMART = "qp=34:ipratio=2"
LIGHTS = {"day": (1.0, 12), "night": (0.25, 7)}
"""The scene's contrast, and the subject's in grey levels: about the least that counts as activity."""


def scene(contrast, zoom):
    coarse = np.random.default_rng(0).uniform(0, 160, (5, 5)).astype(np.float32)
    return 40 + contrast * cv2.resize(coarse, (16 * zoom, 16 * zoom), interpolation=cv2.INTER_LINEAR)


def write_smart(path, greys, codec="libx264", params=SMART, **encoding):
    pictures = (np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3) for grey in greys)
    return Source(
        str(write_video(path, pictures, rate=RATE, gop=GOP, codec=codec, params=params, **encoding))
    )


def sampled(source, span=(0, math.inf)):
    return next(sample(source, SMALL, [span], seekable=True))


@pytest.fixture(autouse=True)
def left_out(monkeypatch):
    """For each picture that was needed, whether it was left out. The loop filter stays on."""
    answers, decode = [], Repeats.decode

    def spy(*arguments):
        frames = decode(*arguments)
        answers.append(not frames)
        return frames

    monkeypatch.setattr(Repeats, "decode", spy)
    monkeypatch.setattr(drift, "CODECS", ())
    return answers


def assert_exact(source):
    """The samples, which must be those of a decode of every picture."""
    samples = sampled(source)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Repeats, "decode", lambda _, codec, picture: decode_picture(codec, picture))
        assert np.array_equal(samples.frames, sampled(source).frames)
    assert (np.diff(samples.times) <= 1.01).all()
    assert samples.lost == ()
    return samples.frames


def visits(light, zoom, manner):
    """Group n holds a subject of 2 x 5 sample pixels for one second from its frame n. The last is empty."""
    contrast, level = LIGHTS[light]
    empty = scene(contrast, zoom)
    for phase in range(GOP - RATE + 2):
        left, top = (round(zoom * (1 + phase * step % 9)) for step in (1.37, 2.71))
        for age in np.arange(GOP) - phase:
            grey = empty.copy()
            if 0 <= age < RATE and phase <= GOP - RATE:
                shift = age * zoom // 4 if manner == "walks" else 0
                share = min(age + 1, RATE - age, 4) / 4 if manner == "fades" else 1
                grey[top : top + 5 * zoom, left + shift : left + shift + 2 * zoom] += share * level
            yield grey


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize(
    ("codec", "params", "zoom", "manner"),
    [
        ("libx264", "", 10, "stands"),  # as many pixels to a subject as at 1080p
        ("libx264", "ref=3:weightp=2", 10, "walks"),
        ("libx264", "", 10, "fades"),
        ("libx265", "", 10, "stands"),
        ("libx264", "qp=28", 4, "stands"),
    ],
)
def test_the_faintest_subject_is_seen_at_every_phase(tmp_path, left_out, codec, params, zoom, manner, light):
    source = write_smart(tmp_path / "a.mp4", visits(light, zoom, manner), codec, f"{SMART}:{params}")
    luma = assert_exact(source)[..., 0].astype(int)
    contrasts = np.abs(luma - luma[-1]).reshape(-1, GOP // RATE * 16 * 16).max(axis=1)
    assert (contrasts[:-1] >= LIGHTS[light][1] / 2).mean() > 0.5  # the encoder itself drops some
    assert np.mean(left_out) > 0.1


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
@pytest.mark.parametrize("params", ["", "ref=3:weightp=2", "cabac=0", "slices=2", "fake-interlaced=1"])
def test_repeats_between_the_ticks_of_a_clock_are_left_out(tmp_path, left_out, name, params):
    empty = scene(1, 10)
    greys = (empty + 20 * (index // 20 % 4) * (np.arange(160) < 30) for index in range(4 * GOP))
    source = write_smart(tmp_path / name, greys, params=f"{SMART}:{params}")
    frames = assert_exact(source)
    assert np.mean(left_out) > 0.4
    parts = [sampled(source, span).frames for span in pairwise([0, 7.5, 16, math.inf])]
    assert np.array_equal(np.concatenate(parts), frames)
    exact = dict(frames_between(source, 0, math.inf))
    tolerance = 2 if "ref=3" in params else 0  # the loop filter takes the pictures of a gap for one
    for frame, expected in zip(frames_at(source, exact), exact.values(), strict=True):
        assert cv2.absdiff(frame, expected).max() <= tolerance
    for time, frame in close_frames(source, [(3, 17)], 4, (160, 160)):
        assert cv2.absdiff(frame, to_sample(exact[time])).max() <= tolerance


@pytest.mark.parametrize("every", [3, 16, 100])
def test_a_gap_that_confuses_the_decoder_loses_nothing(tmp_path, monkeypatch, every):
    """As where a camera's frame numbers do not begin anew with each group."""
    monkeypatch.setattr(repeats, "_DECODED_EVERY", every)
    assert_exact(write_smart(tmp_path / "a.mp4", islice(visits("day", 10, "walks"), 20 * GOP)))


def test_padding_to_a_constant_size_hides_nothing(tmp_path):
    empty = scene(1, 10)
    greys = (empty + 60 * (30 <= index < 40) * (np.arange(160) < 30) for index in range(GOP))
    padded = "nal-hrd=cbr:bitrate=6:vbv-maxrate=6:vbv-bufsize=6"
    luma = assert_exact(write_smart(tmp_path / "a.ts", greys, params=padded))[..., 0].astype(int)
    assert (luma[3] - luma[2]).max() > 30


def test_small_packets_that_do_change_the_picture_are_decoded(tmp_path):
    """A steady pan costs the same few bytes in every frame."""
    stripes = np.tile(120 + 60 * np.sin(np.arange(160) * np.pi / 40), (160, 1))
    source = write_smart(tmp_path / "a.mp4", (np.roll(stripes, 2 * index, axis=1) for index in range(GOP)))
    frames = assert_exact(source)
    assert not any(map(np.array_equal, frames, frames[1:]))
