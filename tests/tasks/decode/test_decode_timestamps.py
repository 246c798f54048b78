"""Times come from timestamps, repaired where they must be, and every frame is kept."""

import math
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numbered import read_number, restamp, whole, write_numbered

from mvsum.tasks.decode.clock import Clock
from mvsum.tasks.decode.fields import frame_number_bits, is_lone_field
from mvsum.tasks.decode.frames import frames_at, frames_between
from mvsum.tasks.decode.packets import Picture
from mvsum.tasks.decode.probe import header, probe
from mvsum.tasks.decode.sampling import DecodeSettings, sample
from mvsum.tasks.decode.source import Source


def every_frame(path):
    shown = [(time, read_number(frame)) for time, frame in frames_between(Source(str(path)), 0, math.inf)]
    return np.array([time for time, _ in shown]), [number for _, number in shown]


def coded_frames(tmp_path, count, **encoding):
    with av.open(write_numbered(tmp_path / "coded.h264", count, **encoding)) as container:
        return [(bytes(packet), packet.is_keyframe) for packet in container.demux() if packet.size]


def write_stamped(path, milliseconds):
    """VP8 in IVF, whose timestamps can be overwritten with anything."""
    options = {"deadline": "realtime", "cpu-used": "8"}
    count = len(milliseconds)
    write_numbered(path, count, codec="libvpx", options=options, times=np.arange(count) / 25, size=(64, 48))
    data, position = bytearray(path.read_bytes()), 32
    for stamp in milliseconds:
        struct.pack_into("<q", data, position + 4, int(stamp))
        position += 12 + struct.unpack_from("<I", data, position)[0]
    path.write_bytes(data)
    return path


STEADY = 40 * np.arange(150)
FRAME = np.arange(150)
FAULTS = {
    "continues from the last file": STEADY + 3_600_000,
    "continues after a first frame at zero": STEADY + 600_000 * (FRAME > 0),
    "restarts": STEADY % 2800,
    "steps back a little": STEADY - 200 * (FRAME >= 70),
    "one frame behind": STEADY - 1000 * (FRAME == 70),
    "one frame far ahead": STEADY + 9_000_000 * (FRAME == 70),
    "one repeated": STEADY - 40 * (FRAME == 70),
    "all zero": 0 * STEADY,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_timestamps_are_repaired(tmp_path, fault):
    path = write_stamped(tmp_path / "a.ivf", FAULTS[fault])
    times, numbers = every_frame(path)
    assert numbers == list(range(150))
    assert times == pytest.approx(STEADY / 1000, abs=0.021)
    assert probe(Source(str(path))).seconds == pytest.approx(6, abs=0.05)
    assert whole(path).lost == ()


@pytest.mark.parametrize("b_frames", [0, 3])
def test_transport_streams_joined_end_to_end(tmp_path, b_frames):
    parts = [write_numbered(tmp_path / f"{n}.ts", 200, first=200 * n, b_frames=b_frames) for n in range(3)]
    path = tmp_path / "joined.ts"
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    times, numbers = every_frame(path)
    assert numbers == list(range(600))
    assert times == pytest.approx(np.arange(600) / 25)
    source = Source(str(path))
    assert not probe(source).seekable
    (late,) = sample(source, DecodeSettings(), [(20, math.inf)])
    assert [read_number(frame) for frame in late.frames] == [round(25 * time) for time in late.times] != []
    assert whole(path).lost == ()


def test_sparse_timestamps_do_not_drift(tmp_path):
    """A program stream stamps only some frames when they are small."""
    times, numbers = every_frame(write_numbered(tmp_path / "a.mpg", 2000, size=(64, 48), format="mpeg"))
    assert numbers == list(range(2000))
    assert times == pytest.approx(np.arange(2000) / 25, abs=0.081)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("b_frames", [0, 2])
def test_a_varying_rate_keeps_its_times(tmp_path, name, b_frames):
    steps = np.random.default_rng(0).choice([0.02, 0.04, 0.2, 2.5], 199, p=[0.4, 0.4, 0.17, 0.03])
    expected = np.r_[0, np.cumsum(steps)].round(3)
    path = write_numbered(tmp_path / name, 200, times=expected, b_frames=b_frames)
    times, numbers = every_frame(path)
    assert numbers == list(range(200))
    assert times == pytest.approx(expected, abs=0.001)
    sampled, source = whole(path), Source(str(path))
    assert sampled.lost == ()
    assert set(times[:-1][steps > 1]) <= set(sampled.times)
    exact = frames_at(source, sampled.times.tolist(), probe(source).seekable)
    assert [read_number(frame) for frame in exact] == [read_number(frame) for frame in sampled.frames]


def write_dav(path, frames, seconds):
    """Dahua's container: each frame has a header with the date to the second and a millisecond counter."""
    with open(path, "wb") as file:
        for number, ((data, is_key), time) in enumerate(zip(frames, seconds, strict=True)):
            date = 24 << 26 | 5 << 22 | 17 << 17 | 9 << 12 | int(time) // 60 << 6 | int(time) % 60
            extra = bytes([0x80, 0, 160 // 8, 96 // 8, 0x81, 0, 2, 25]) if is_key else b""
            length = 32 + len(extra) + len(data)
            fields = (0xFD if is_key else 0xFC, number, length, date, round(1000 * time) % 65536, len(extra))
            file.write(b"DHAV" + struct.pack("<B3xIIIHBx", *fields) + extra + data)
            file.write(b"dhav" + struct.pack("<I", length))
    return path


def test_dahua_export_with_a_pause(tmp_path):
    seconds = np.arange(300) / 25 + 120 * (np.arange(300) >= 200)
    path = write_dav(tmp_path / "09.00.00-09.02.12[M][0@0][0].dav", coded_frames(tmp_path, 300), seconds)
    times, numbers = every_frame(path)
    assert numbers == list(range(300))
    assert times == pytest.approx(seconds, abs=0.002)
    sampled = whole(path)
    assert np.array(sampled.covered) == pytest.approx(np.array([(0, 8), (128, 132)]), abs=0.05)
    assert sampled.lost == ()


def test_a_stream_that_begins_in_mid_group_is_not_damaged(tmp_path):
    path = tmp_path / "late.h264"
    path.write_bytes(b"".join(data for data, _ in coded_frames(tmp_path, 150)[30:]))
    assert every_frame(path)[1] == list(range(50, 150))
    assert (whole(path).covered, whole(path).lost) == (((0, 4),), ())


SQUEEZES = {
    "all into a millisecond": lambda n: n * 1e-5 / 3,
    "a millisecond a frame": lambda n: n / 1000,
    "the middle": lambda n: min(n, 75) / 25 + max(n - 225, 0) / 25 + np.clip(n - 75, 0, 150) * 1e-4,
    "bursts, each followed by a wait": lambda n: n // 50 * 2 + n % 50 * 1e-4 if n > 0 else n * 1e-4,
}


@pytest.mark.parametrize("squeeze", SQUEEZES)
@pytest.mark.parametrize(("name", "b_frames"), [("a.mp4", 0), ("a.mp4", 3), ("a.nut", 0), ("a.nut", 2)])
def test_squeezed_timestamps_are_spread_at_the_streams_own_rate(tmp_path, name, b_frames, squeeze):
    original = write_numbered(tmp_path / "original.mp4", 300, b_frames=b_frames)
    path = restamp(original, tmp_path / name, SQUEEZES[squeeze])
    times, numbers = every_frame(path)
    assert numbers == list(range(300))
    assert times == pytest.approx(np.arange(300) / 25, abs=0.17)
    source = Source(str(path))
    probed = probe(source)
    assert probed.seconds == pytest.approx(12, abs=0.17)
    assert header(source).seconds is None or squeeze == "the middle"
    (late,) = sample(source, DecodeSettings(), [(9, math.inf)], probed.seekable)
    assert np.array_equal(late.frames, whole(path).frames[whole(path).times >= 9])
    assert np.diff([read_number(frame) for frame in whole(path).frames]).max() <= 28


def test_an_edit_list_hides_frames(tmp_path):
    path = write_numbered(tmp_path / "a.mp4", 100, b_frames=2, times=(np.arange(100) - 10) / 25)
    times, numbers = every_frame(path)
    assert (numbers, times[0]) == (list(range(10, 100)), 0)


def test_a_wrong_header_alone_is_no_problem(tmp_path):
    data = bytearray(write_numbered(tmp_path / "a.mkv", 100).read_bytes())
    struct.pack_into(">d", data, data.index(b"\x44\x89\x88") + 3, 90_000.0)
    (tmp_path / "a.mkv").write_bytes(data)
    source = Source(str(tmp_path / "a.mkv"))
    assert header(source).seconds == 90
    assert probe(source).seconds == 4
    assert whole(source).lost == ()


@pytest.mark.parametrize("rate", [Fraction(30000, 1001), Fraction(25, 2), Fraction(1, 5)])
def test_any_rate(tmp_path, rate):
    source = Source(str(write_numbered(tmp_path / "a.mp4", 60, rate=rate)))
    assert probe(source).seconds == pytest.approx(float(60 / rate))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | st.integers(-50, 50) | st.integers(0, 10**8), min_size=1), st.booleans())
def test_times_always_rise(stamps, may_shift_back):
    seconds = [None if stamp is None else stamp / 25 for stamp in stamps]
    pictures = [Picture([], n, pts, None, 0, n % 5 == 0, False) for n, pts in enumerate(seconds)]
    times = [each.time for each in Clock(seconds[0] or 0, 0.04, False, may_shift_back).timed(pictures)]
    assert len(times) == len(stamps)
    assert times[0] == 0
    assert (np.diff(times) > 0).all()


def test_dropped_frames_in_a_padded_transport_stream_are_no_damage(tmp_path):
    times = np.arange(100) / 25 + 2 * (np.arange(100) >= 70)
    sampled = whole(
        write_numbered(tmp_path / "a.ts", 100, times=times, container_options={"muxrate": "500000"})
    )
    assert (sampled.covered, sampled.lost) == (((0, pytest.approx(6, abs=0.05)),), ())


def test_a_raw_stream_that_begins_with_an_open_group(tmp_path):
    frames = coded_frames(tmp_path, 120, b_frames=3, gop=30, params="open-gop=1")
    second = [index for index, (_, is_key) in enumerate(frames) if is_key][1]
    path = tmp_path / "late.h264"
    path.write_bytes(b"".join(data for data, _ in frames[second:]))
    assert every_frame(path)[1] == list(range(30, 120))
    assert read_number(whole(path).frames[0]) == 30
    assert whole(path).lost == ()


@pytest.mark.parametrize("params", ["", "tff=1", "tff=1:cqm=jvt"])
def test_field_flags_are_found_only_in_interlaced_streams(tmp_path, params):
    with av.open(write_numbered(tmp_path / "a.mp4", 3, params=params)) as container:
        bits = frame_number_bits(container.streams.video[0].codec_context.extradata, 4)
        assert bits == (4 if params else 0)
        assert not (bits and is_lone_field(bytes(next(container.demux())), 4, bits))
    # x264 codes no lone fields. These are a P slice's first bits: 0, type 0, set 0, frame 2, field flag.
    field, frame = b"\0\0\1\x41" + bytes([0b1110_0101, 255]), b"\0\0\1\x41" + bytes([0b1110_0100, 255])
    assert [is_lone_field(data, 0, 4) for data in (field, frame, field + field)] == [True, False, False]
