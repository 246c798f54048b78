"""The promise of sampling, and that it holds however a file is split."""

import math
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numbered import numbered_picture, read_number, whole, write_numbered, write_video

from mvsum.tasks.decode import drift, groups, order
from mvsum.tasks.decode.choice import SLACK, Chooser
from mvsum.tasks.decode.close import close_frames
from mvsum.tasks.decode.decoder import Decoder
from mvsum.tasks.decode.frames import frames_at, frames_between
from mvsum.tasks.decode.probe import probe
from mvsum.tasks.decode.sampling import DecodeSettings, sample
from mvsum.tasks.decode.source import Source

KINDS = {
    "plain.mp4": {},
    "b_frames.mp4": {"b_frames": 3, "gop": 70},
    "open_gop.mp4": {"b_frames": 3, "gop": 30, "params": "open-gop=1"},
    "open_gop_hevc.mp4": {"codec": "libx265", "b_frames": 3, "gop": 42, "params": "open-gop=1"},
    "fragmented.mp4": {"b_frames": 2, "container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "segment_index.mp4": {
        "gop": 125,
        "container_options": {"movflags": "dash+global_sidx", "frag_duration": "700000"},
    },
    "intra_refresh.mp4": {"params": "intra-refresh=1"},
    "short_gop.mkv": {"gop": 7, "b_frames": 2},
    "open_gop.ts": {"b_frames": 3, "gop": 66, "params": "open-gop=1"},
    "hevc.ts": {"codec": "libx265"},
    "b_frames.flv": {"b_frames": 2},
    "program_stream.mp4": {
        "format": "mpeg",
        "params": "nal-hrd=cbr:bitrate=500:vbv-maxrate=500:vbv-bufsize=100",
    },
    "program_stream_b.mpg": {"b_frames": 2, "format": "vob"},
    "mpeg2.mpg": {"codec": "mpeg2video", "b_frames": 2, "gop": 15},
    "raw.h264": {},
    "raw_open_gop.h264": {"b_frames": 3, "gop": 30, "params": "open-gop=1"},
    "raw.hevc": {"codec": "libx265", "b_frames": 3, "gop": 42},
    "b_frames.avi": {"b_frames": 2},
    "mpeg4.avi": {"codec": "mpeg4", "b_frames": 2},
    "intra.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "vp8.webm": {"codec": "libvpx", "options": {"deadline": "realtime", "cpu-used": "8"}},
}
FRAMES = 660


@pytest.fixture(scope="module", params=KINDS)
def video(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("kinds") / request.param
    return Source(str(write_numbered(path, FRAMES, size=(64, 48), **KINDS[request.param])))


def assert_split_is_whole(source, edges, seekable):
    expected = whole(source)
    spans = list(pairwise([0, *edges, math.inf]))
    apart = [part for span in spans for part in sample(source, DecodeSettings(), [span], seekable)]
    for parts in (apart, list(sample(source, DecodeSettings(), spans, seekable))):
        assert np.array_equal(np.concatenate([part.times for part in parts]), expected.times)
        assert np.array_equal(np.concatenate([part.frames for part in parts]), expected.frames)
        covered = sum(end - start for part in parts for start, end in part.covered)
        assert covered == pytest.approx(sum(end - start for start, end in expected.covered))
    for part, alone in zip(sample(source, DecodeSettings(), spans[::3], seekable), apart[::3], strict=True):
        assert np.array_equal(part.frames, alone.frames)


def test_samples_are_the_frames_their_times_name(video):
    sampled = whole(video)
    assert [read_number(frame) for frame in sampled.frames] == [round(25 * time) for time in sampled.times]
    assert np.diff([0, *sampled.times, FRAMES / 25]).max() <= 1 + 1e-6
    assert sampled.covered == ((0, pytest.approx(FRAMES / 25)),)
    assert sampled.lost == ()


def test_split_sampling_equals_sequential(video):
    assert_split_is_whole(video, [0.5, 7.0, 10.0, 11.93, 20.01, 24.0], probe(video).seekable)


def test_close_frames_do_not_depend_on_the_spans(video):
    def numbers(spans, seekable=False):
        frames = [
            (time, read_number(frame)) for time, frame in close_frames(video, spans, 7, (32, 24), seekable)
        ]
        assert all(number == round(25 * time) for time, number in frames)
        return [number for _, number in frames]

    everything, seekable = numbers([(0, math.inf)]), probe(video).seekable
    assert FRAMES / 25 * 7 - 2 <= len(everything) <= FRAMES / 25 * 7 + 1
    assert 0 < np.diff(everything).min() <= np.diff(everything).max() <= 6
    spans = [(21.5, 99), (0.5, 1.1), (1.5, 1.9), (1.7, 2.3), (11.93, 12.5), (13, 13)]
    expected = [n for n in everything if any(start <= n / 25 < end for start, end in spans)]
    assert numbers(spans, seekable) == expected
    assert sorted({n for span in spans for n in numbers([span], seekable)}) == expected


def test_exact_frames(video):
    probed = probe(video)
    assert probed.seconds == pytest.approx(FRAMES / 25)
    numbers = [0, 1, 1, 29, 30, 299, 329, 330, 500, FRAMES - 1]
    for delay in (0, 0.03):
        frames = frames_at(video, [number / 25 + delay for number in numbers], probed.seekable)
        assert [read_number(frame) for frame in frames] == numbers
    shown = frames_between(video, 11.2, 17.0, probed.seekable)
    assert [(round(25 * time), read_number(frame)) for time, frame in shown] == [
        (n, n) for n in range(280, 425)
    ]


@pytest.mark.parametrize("name", ["long.mp4", "long.h264"])
@pytest.mark.parametrize("b_frames", [0, 3])
def test_a_group_too_long_to_hold_is_read_in_parts(tmp_path, monkeypatch, name, b_frames):
    monkeypatch.setattr(groups, "MAX_PICTURES", 100)
    monkeypatch.setattr(order, "MAX_PICTURES", 100)
    source = Source(str(write_numbered(tmp_path / name, 900, size=(64, 48), gop=520, b_frames=b_frames)))
    seekable = probe(source).seekable
    assert [read_number(frame) for _, frame in frames_between(source, 0, math.inf)] == list(range(900))
    sampled = whole(source)
    assert [read_number(frame) for frame in sampled.frames] == [round(25 * time) for time in sampled.times]
    assert np.diff([*sampled.times, 36]).max() <= 1 + 1e-6
    assert_split_is_whole(source, [5.0, 13.0, 31.0], seekable)
    assert [read_number(frame) for frame in frames_at(source, [13.0, 35.0], seekable)] == [325, 875]


@pytest.mark.parametrize(
    ("rate", "gop", "b_frames"), [(25, 50, 0), (25, 250, 0), (30000 / 1001, 60, 0), (25, 48, 3)]
)
def test_a_one_second_event_is_seen_at_every_phase(tmp_path, rate, gop, b_frames):
    """Event n lights patch n from frame n for one second, at a constant bit rate."""
    length = round(rate)
    count = 2 * gop + length

    def picture(index):
        patches = np.full(24 * 24, 40, np.uint8)
        patches[max(0, index - length + 1) : index + 1] = 220
        return np.dstack([patches.reshape(24, 24).repeat(4, 0).repeat(4, 1)] * 3)

    constant = "nal-hrd=cbr:bitrate=200:vbv-maxrate=200:vbv-bufsize=200"
    path = write_video(
        tmp_path / "events.ts",
        map(picture, range(count)),
        rate=rate,
        gop=gop,
        b_frames=b_frames,
        params=constant,
    )
    (sampled,) = sample(Source(str(path)), DecodeSettings(width=24, height=24), [(0, math.inf)])
    seen = (sampled.frames[..., 0] > 130).any(axis=0).ravel()
    assert seen[: count - length + 1].all()
    assert len(sampled.times) <= math.ceil(count / length) + 1


@pytest.mark.parametrize(("rate", "gop"), [(25, 50), (30000 / 1001, 60)])
def test_a_two_second_group_is_decoded_halfway(rate, gop):
    assert Chooser(1.0).choose([n / rate for n in range(gop)], gop / rate) == [0, gop // 2]


def test_jitter_costs_one_more_frame_at_most():
    times = np.arange(51) / 25 + np.r_[0, np.random.default_rng(0).uniform(0, 0.03, 49), 0.035]
    assert Chooser(1.0).choose(times[:-1].tolist(), times[-1])[-1] <= 26


@pytest.mark.parametrize(("rate", "gop"), [(25, 1), (30000 / 1001, 1), (12.5, 1), (25, 5), (25, 12)])
def test_short_groups_give_about_one_sample_a_second(rate, gop):
    chooser = Chooser(1.0)
    starts = range(0, round(100 * rate), gop)
    count = sum(len(chooser.choose([(n + k) / rate for k in range(gop)], (n + gop) / rate)) for n in starts)
    assert 99 <= count <= 115


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.lists(st.sampled_from([0.01, 0.04, 0.1, 0.33, 0.9, 3.0]), min_size=1), min_size=1, max_size=40
    ),
    st.sampled_from([0.2, 1.0, 2.5]),
    st.floats(0, 1),
)
def test_choice_keeps_the_promise_from_any_start(durations, gap, share):
    edges = np.cumsum([0, *(step for group in durations for step in group)]).round(6).tolist()
    firsts = np.cumsum([0, *map(len, durations)]).tolist()

    def chosen(start):
        chooser = Chooser(gap)
        spans = [(a, b) for a, b in pairwise(firsts) if edges[b] > chooser.restart_before(start)]
        found = [a + index for a, b in spans for index in chooser.choose(edges[a:b], edges[b])]
        return [index for index in found if edges[index] >= start]

    everything, start = chosen(0), share * edges[-1]
    assert everything[0] == 0
    for earlier, later in pairwise([*everything, len(edges) - 1]):
        assert edges[later] - edges[earlier] <= gap * (1 + SLACK) + 1e-9 or later == earlier + 1
    assert chosen(start) == [index for index in everything if edges[index] >= start]


def test_hevc_pictures_that_serve_only_a_higher_layer_are_decoded(tmp_path):
    """The B-frames that others refer to become TRAIL_N in temporal layer 1, and those others layer 2."""
    path = write_numbered(tmp_path / "a.mp4", 100, size=(64, 48), codec="libx265", b_frames=3)
    data, latest = bytearray(path.read_bytes()), -1
    with av.open(path) as container:
        for packet in container.demux():
            if packet.size and packet.pts < latest and (kind := data[packet.pos + 4] >> 1) < 2:
                data[packet.pos + 4 : packet.pos + 6] = 0, 3 - kind
            latest = max(latest, packet.pts or 0)
    assert data != path.read_bytes()
    path.write_bytes(data)
    source = Source(str(path))
    for time, expected in frames_between(source, 0, 1):
        assert np.array_equal(next(frames_at(source, [time])), expected)
        assert read_number(expected) == round(25 * time)


def test_a_longer_shortest_event_takes_keyframes_alone(tmp_path):
    source = Source(str(write_numbered(tmp_path / "a.mp4", 500, size=(64, 48))))
    (sampled,) = sample(source, DecodeSettings(shortest_event_seconds=4), [(0, math.inf)])
    assert sampled.times.tolist() == [0, 4, 8, 12, 16]


def test_spans_beyond_the_end_are_empty(tmp_path):
    source = Source(str(write_numbered(tmp_path / "a.mp4", 30)))
    (sampled,) = sample(source, DecodeSettings(), [(60, 120)], seekable=True)
    assert sampled.frames.shape == (0, 108, 192, 3)
    assert sampled.covered == sampled.lost == ()


@pytest.mark.parametrize(("contrast", "noise", "is_exact"), [(1.0, 0, False), (0.1, 20, True)])
def test_the_loop_filter_is_skipped_only_where_harmless(tmp_path, contrast, noise, is_exact):
    rng = np.random.default_rng(0)
    scene = contrast * numbered_picture(0x5A3C, (256, 144)) * np.linspace(0.6, 1, 256)[:, None] + 30
    pictures = (
        (scene + rng.normal(0, noise, (144, 256, 1))).clip(0, 255).astype(np.uint8) for _ in range(350)
    )
    source = Source(str(write_video(tmp_path / "a.mp4", pictures, rate=5, gop=10, options={"crf": "30"})))
    small = DecodeSettings(width=32, height=18)
    (sampled,) = sample(source, small, [(0, math.inf)])
    exact = dict(frames_between(source, 0, math.inf, size=(32, 18)))
    luma = np.array([exact[time] @ [0.299, 0.587, 0.114] for time in sampled.times])
    error = np.abs(sampled.frames[..., 0] - luma).max()
    assert error <= 0.51 if is_exact else 0.51 < error <= 2
    for start in (13.0, 63.0):
        (part,) = sample(source, small, [(start, math.inf)], seekable=True)
        assert np.array_equal(part.frames, sampled.frames[sampled.times >= start])


def test_a_long_group_goes_without_the_filter_only_if_next_to_nothing_changes(tmp_path, monkeypatch):
    """The first group holds a faint, small subject for a second, and the second a large one."""
    scene = cv2.resize(numbered_picture(0x5A3C, (8, 8)) // 2, (1280, 720))

    def picture(index):
        shown = scene.copy()
        if 60 <= index < 85:
            shown[300:340, 600:616] += 12
        if 120 <= index < 145:
            shown[200:500, 3 * index : 3 * index + 100] = np.random.default_rng(0).integers(
                0, 256, (300, 100, 1)
            )
        return shown

    source = Source(str(write_video(tmp_path / "a.mp4", map(picture, range(200)), gop=100, params="qp=34")))
    asked, frames = [], Decoder.frames
    monkeypatch.setattr(
        Decoder,
        "frames",
        lambda *a, unfiltered: asked.append(unfiltered) or frames(*a, unfiltered=unfiltered),
    )
    small = DecodeSettings(width=160, height=90)
    (sampled,) = sample(source, small, [(0, math.inf)])
    assert asked == ["nokey", "none"]
    monkeypatch.setattr(drift, "CODECS", ())
    (exact,) = sample(source, small, [(0, math.inf)])
    assert np.abs(sampled.frames.astype(int) - exact.frames).max() <= 3
    assert (sampled.frames[3].astype(int) - sampled.frames[2]).max() >= 9


def test_a_view_that_turns_unsteady_is_not_decoded_twice_throughout(tmp_path, monkeypatch):
    """It is still for 16 s, pans until the minute ends, and is still again."""
    scene = np.random.default_rng(0).integers(0, 256, (9, 16, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    pictures = (np.roll(scene, 3 * np.clip(index, 80, 300), axis=1) for index in range(350))
    source = Source(str(write_video(tmp_path / "a.mp4", pictures, rate=5, gop=10)))
    hasty, frames = [], Decoder.frames

    def spy(self, group, wanted, unfiltered):
        hasty.extend([group.start] * (unfiltered != "none"))
        return frames(self, group, wanted, unfiltered=unfiltered)

    monkeypatch.setattr(Decoder, "frames", spy)
    small = DecodeSettings(width=32, height=18)
    (sampled,) = sample(source, small, [(0, math.inf)])
    assert hasty == [*range(0, 22, 2), *range(60, 70, 2)]
    (part,) = sample(source, small, [(19, math.inf)], seekable=True)
    assert np.array_equal(part.frames, sampled.frames[sampled.times >= 19])


@pytest.mark.parametrize("codec", ["libx264", "libx265", "mpeg4", "h263", "msmpeg4"])
def test_frames_wrongly_marked_as_keys_are_not_decoded_alone(tmp_path, codec):
    """An MP4 file with no table of keyframes says that every frame is one."""
    path = write_numbered(tmp_path / "a.mov", 150, size=(128, 96), codec=codec)
    expected = whole(path).frames[[0, -1]]
    path.write_bytes(path.read_bytes().replace(b"stss", b"free"))
    source, sampled = Source(str(path)), whole(path)
    assert [read_number(frame) for frame in sampled.frames] == [0, 25, 50, 75, 100, 125]
    assert np.array_equal(sampled.frames[[0, -1]], expected)
    assert read_number(next(frames_at(source, [5.4], probe(source).seekable))) == 135
