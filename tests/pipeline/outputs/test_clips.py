"""A clip holds the sources' own frames and sound, across files, and its manifest says which."""

import hashlib
import json
import shutil
from itertools import pairwise

import av
import numpy as np
import pytest
from numbered import numbered_picture, read_number, write_numbered, write_video
from PIL import Image
from servers import run_mvsum

import mvsum
from mvsum.synthetic.network import make_network
from mvsum.tasks.decode import groups
from mvsum.tasks.decode.copying import Copy
from mvsum.tasks.decode.probe import probe
from mvsum.tasks.decode.reader import Reader
from mvsum.tasks.decode.source import Source

KINDS = {
    "h264.mp4": {},
    "b_frames.mp4": {"b_frames": 3},
    "open_gop.mp4": {"b_frames": 3, "params": "open-gop=1"},
    "hevc.mp4": {"codec": "libx265"},
    "hevc_open_gop.mp4": {"codec": "libx265", "b_frames": 3, "params": "open-gop=1"},
    "hevc.ts": {"codec": "libx265", "b_frames": 2},
    "h264.ts": {"b_frames": 2},
    "h264.mkv": {"b_frames": 2},
    "raw.h264": {"b_frames": 2},
    "mpeg4.avi": {"codec": "mpeg4"},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
}


def frames_of(path):
    with av.open(str(path)) as video:
        return [(frame.time, frame.to_ndarray()) for frame in video.decode(video=0)]


def assert_same_frames(path, expected):
    frames = frames_of(path)
    assert len(frames) == len(expected)
    assert all(np.array_equal(ours, theirs) for (_, ours), (_, theirs) in zip(frames, expected, strict=True))
    assert [time for time, _ in frames] == pytest.approx(np.arange(len(frames)) / 25, abs=0.002)


def copied(folder, *parts):
    """Copy each (path, start, end) into one file. Gives that, and the spans that it holds."""
    copy, spans = None, []
    for path, *span in parts:
        with Reader(Source(str(path)), probe(Source(str(path))).seekable, is_copied=True) as reader:
            copy = copy or Copy(folder / "clip", reader.container)
            assert copy.takes(reader.container)
            copy.append(reader, tuple(span))
            spans.append(copy.copied)
    copy.close()
    return copy.path, spans


@pytest.mark.parametrize("second_quality", ["23", "35"])
@pytest.mark.parametrize("name", KINDS)
def test_frames_are_identical_across_a_join(tmp_path, name, second_quality):
    """Another quality gives the second file other parameter sets."""
    quality = "qmax" if name.endswith(".avi") else "crf"
    first, second = (
        write_numbered(tmp_path / f"{n}{name}", 300, first=300 * n, options={quality: level}, **KINDS[name])
        for n, level in enumerate(["23", second_quality])
    )
    path, spans = copied(tmp_path, (first, 9.1, 12), (second, 0, 3.3))
    assert spans[0] == (9.08 if "mjpeg" in name else 8, 12)
    assert spans[1][0] == 0
    assert 3.3 <= spans[1][1] <= 3.5
    expected = frames_of(first)[round(25 * spans[0][0]) :] + frames_of(second)[: round(25 * spans[1][1])]
    assert_same_frames(path, expected)
    assert path.suffix == (".mkv" if "mjpeg" in name else ".mp4")


@pytest.mark.parametrize("b_frames", [0, 3])
def test_a_group_that_is_read_in_parts_is_copied_from_its_keyframe(tmp_path, monkeypatch, b_frames):
    monkeypatch.setattr(groups, "MAX_PICTURES", 100)
    source = write_numbered(tmp_path / "a.mp4", 1000, size=(64, 48), gop=500, b_frames=b_frames)
    path, [(start, end)] = copied(tmp_path, (source, 33, 38))
    assert start == 20
    assert_same_frames(path, frames_of(source)[500 : round(25 * end)])


def test_frames_that_an_edit_list_hides_are_kept_for_decoding(tmp_path):
    source = write_numbered(tmp_path / "a.mp4", 100, b_frames=2, times=(np.arange(100) - 10) / 25)
    path, _ = copied(tmp_path, (source, 0, 9))
    assert [read_number(frame[:96]) for _, frame in frames_of(path)] == list(range(100))


def test_damage_is_left_out_and_a_turn_is_kept(tmp_path):
    rng = np.random.default_rng(0)
    noisy = (numbered_picture(n) + rng.integers(0, 40, (96, 160, 1), np.uint8) for n in range(300))
    source = write_video(tmp_path / "a.mp4", noisy, prepare=lambda stream: stream.set_display_rotation(90))
    data = bytearray(source.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 600] = bytes(600)
    source.write_bytes(data)
    path, _ = copied(tmp_path, (source, 0, 12))
    frames = frames_of(path)
    assert 200 <= len(frames) < 300
    assert all(read_number(frame[:96]) == round(25 * time) for time, frame in frames)
    assert (probe(Source(str(path))).width, probe(Source(str(path))).height) == (96, 160)


def with_sound(video, path, codec, beep_at):
    """Twelve seconds of silence but for one beep."""
    rate = 8000 if codec == "pcm_alaw" else 48000
    times = np.arange(12 * rate) / rate
    wave = (20000 * np.sin(3000 * times) * (beep_at <= times) * (times < beep_at + 0.3)).astype(np.int16)
    with av.open(str(video)) as old, av.open(str(path), "w") as new:
        stream, sound = (
            new.add_stream_from_template(old.streams.video[0]),
            new.add_stream(codec, rate, layout="mono"),
        )
        for first in range(0, len(wave), 400):
            frame = av.AudioFrame.from_ndarray(wave[None, first : first + 400], "s16", "mono")
            frame.sample_rate, frame.pts = rate, first
            new.mux(sound.encode(frame))
        new.mux(sound.encode())
        for packet in old.demux():
            if packet.size:
                packet.stream = stream
                new.mux(packet)
    return path


@pytest.mark.parametrize(
    ("suffix", "codec", "expected"),
    [
        (".mp4", "aac", ".mp4"),
        (".ts", "aac", ".mp4"),
        (".nut", "pcm_alaw", ".mov"),
        (".mov", "pcm_alaw", ".mov"),
    ],
)
def test_sound_stays_in_step_across_a_join(tmp_path, suffix, codec, expected):
    video = write_numbered(tmp_path / "silent.mp4", 300, b_frames=2)
    first, second = (with_sound(video, tmp_path / f"{at}{suffix}", codec, at) for at in (9, 2))
    path, _ = copied(tmp_path, (first, 8.5, 12), (second, 0, 4))
    assert path.suffix == expected
    with av.open(str(path)) as clip:
        frames = list(clip.decode(audio=0))
    wave, rate = np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate
    loud = np.flatnonzero(np.abs(wave) > wave.max() / 2) / rate
    onsets = [loud[0], *(later for earlier, later in pairwise(loud) if later - earlier > 1)]
    assert onsets == pytest.approx([1, 6], abs=0.05)
    assert len(wave) / rate == pytest.approx(8, abs=0.15)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Three files of H.264 and of HEVC. The door's last file has another size."""
    folder = tmp_path_factory.mktemp("site")
    for camera, codec in (("door", "libx264"), ("gate", "libx265")):
        (folder / "in" / camera).mkdir(parents=True)
        for n in range(3):
            size = (128, 96) if (camera, n) == ("door", 2) else (160, 96)
            name = f"in/{camera}/2026-03-14_09-00-{10 * n:02}.mp4"
            write_numbered(folder / name, 250, first=250 * n, codec=codec, b_frames=2, size=size)
    mvsum.analyze(folder / "in", folder / "store", timezone="UTC", workers=1, progress=False)
    return folder


def test_a_period_by_the_command(site, tmp_path):
    period = "--from", "2026-03-14 09:00:07", "--to", "2026-03-14 09:00:14"
    assert run_mvsum("clip", site / "store", *period, "--out", tmp_path).returncode == 0
    text = (tmp_path / "manifest.json").read_text()
    clips = json.loads(text)["clips"]
    assert [clip["file"] for clip in clips] == [
        f"{name}_2026-03-14_09-00-06.mp4" for name in ("door", "gate")
    ]
    assert str(site) not in text
    for clip in clips:
        first, second = sources = [site / "in" / part["file"] for part in clip["sources"]]
        count = 100 if clip["camera"] == "door" else 101  # an open group needs the next keyframe
        assert_same_frames(tmp_path / clip["file"], frames_of(first)[150:] + frames_of(second)[:count])
        assert clip["sha256"] == sha256(tmp_path / clip["file"])
        assert [part["sha256"] for part in clip["sources"]] == list(map(sha256, sources))
        times = [(p["file_start"], p["file_end"], p["start"], p["clip_time"]) for p in clip["sources"]]
        assert times == [(6, 10, 6, 0), (0, count / 25, 10, 4)]
        assert clip["sources"][1]["wall_end"].startswith("2026-03-14T09:00:14")


def test_runs_add_up_and_replace_nothing(site, tmp_path):
    analysis = mvsum.open(site / "store")
    (tmp_path / "door_2026-03-14_09-00-00.mp4").write_text("mine")
    for end in ("3s", "3s", "25s"):
        made = analysis.clip(out=tmp_path, cameras="door", start="0s", end=end)
    assert [round(clip.seconds) for clip in made.clips] == [20, 5]
    clips = json.loads((tmp_path / "manifest.json").read_text())["clips"]
    assert [clip["file"][22:] for clip in clips] == ["00_2.mp4", "00_3.mp4", "20.mp4"]
    assert all(clip["sha256"] == sha256(tmp_path / clip["file"]) for clip in clips)
    assert (tmp_path / "door_2026-03-14_09-00-00.mp4").read_text() == "mine"
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(mvsum.MvsumError, match="did not write"):
        analysis.clip(out=tmp_path, start="0s", end="3s")


def test_a_missing_source_is_named(site, tmp_path):
    gone, analysis = site / "in/gate/2026-03-14_09-00-10.mp4", mvsum.open(site / "store")
    shutil.move(gone, tmp_path / "kept")
    try:
        made = analysis.clip(out=tmp_path, cameras="gate", start="8s", end="22s")
        with pytest.raises(mvsum.MvsumError, match=r"09-00-10\.mp4: it is gone"):
            analysis.clip(out=tmp_path, cameras="gate", start="12s", end="14s")
    finally:
        shutil.move(tmp_path / "kept", gone)
    assert [problem.file for problem in made.problems] == [str(gone)]
    assert [(part.start, part.clip_time) for part in made.clips[0].sources] == [(8, 0), (20, 2)]


def test_wrong_requests(site, tmp_path):
    analysis = mvsum.open(site / "store")
    for request in ({}, {"start": "1s"}, {"id": "e1", "end": "2s"}):
        with pytest.raises(mvsum.UsageError, match="either an ID"):
            analysis.clip(out=tmp_path, **request)
    with pytest.raises(mvsum.MvsumError, match="has the ID 'e1'"):
        analysis.clip("e1", out=tmp_path)
    assert not any(tmp_path.iterdir())


def test_an_event_by_any_of_its_ids(tmp_path):
    make_network(tmp_path / "in", cameras=3, seconds=40, events=2, rate=5)
    # Two events are too few to show that cameras overlap.
    (tmp_path / "site.toml").write_text('inputs = ["in"]\n[cameras.cam0]\noverlaps = ["cam1", "cam2"]\n')
    analysis = mvsum.analyze(tmp_path / "site.toml", tmp_path / "store", workers=1, progress=False)
    keyframes = analysis.summarize(keyframes=8).keyframes
    event = max(keyframes, key=lambda keyframe: keyframe.is_event and len(keyframe.other_views))
    made = analysis.clip(event.id, out=tmp_path / "out")
    assert made == analysis.clip(event.subjects[0].id, out=tmp_path / "out")
    assert len(made.clips) > 1
    for view, clip in zip((event, *event.other_views), made.clips, strict=True):
        (part,) = clip.sources
        assert (clip.camera, part.file) == (view.camera, view.file)
        assert view.start - 4 <= part.start <= view.start < view.end <= part.end <= view.end + 2.5
    assert analysis.clip(event.id, out=tmp_path / "out", cameras=event.camera).clips == made.clips[:1]
    (part,) = analysis.clip(keyframes[-1].id, out=tmp_path / "out").clips[0].sources
    assert part.start <= keyframes[-1].time < part.end


def test_an_image_sequence_gives_its_pictures(tmp_path):
    (tmp_path / "in/cam").mkdir(parents=True)
    for number in range(12):
        Image.fromarray(numbered_picture(number)).save(tmp_path / f"in/cam/2026-03-14_09-00-{number:02}.png")
    analysis = mvsum.analyze(tmp_path / "in", tmp_path / "store", workers=1, progress=False)
    made = analysis.clip(out=tmp_path / "out", start="3s", end="6s")
    assert [read_number(np.array(Image.open(tmp_path / "out" / clip.file))) for clip in made.clips] == [
        3,
        4,
        5,
    ]
