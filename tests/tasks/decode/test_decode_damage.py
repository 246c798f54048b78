"""Damage costs only itself, and what is not video is refused in plain words."""

import math
import wave
from itertools import pairwise

import av
import fsspec
import numpy as np
import pytest
from botocore.exceptions import ClientError
from fsspec.implementations.memory import MemoryFileSystem
from fsspec.spec import AbstractBufferedFile
from numbered import numbered_picture, read_number, whole, write_numbered, write_video
from PIL import Image
from s3fs.errors import translate_boto_error
from servers import s3_client, s3_server

from mvsum.tasks.decode.frames import frames_at, frames_between
from mvsum.tasks.decode.probe import header, probe
from mvsum.tasks.decode.sampling import DecodeSettings, sample
from mvsum.tasks.decode.source import DecodeError, Source

FRONT_INDEX = {"movflags": "faststart"}
KINDS = {
    "a.mp4": {"container_options": FRONT_INDEX},
    "b_frames.mp4": {"container_options": FRONT_INDEX, "b_frames": 2},
    "hevc.mp4": {"container_options": FRONT_INDEX, "codec": "libx265"},
    "fragmented.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "a.mkv": {},
    "a.ts": {},
    "a.avi": {},
    "a.mpg": {"format": "mpeg"},
}
SECONDS = 16


def noisy(count):
    """Noise gives every frame enough bytes for damage to fall inside it."""
    rng = np.random.default_rng(0)
    return (numbered_picture(n, (96, 64)) + rng.integers(0, 40, (64, 96, 1), np.uint8) for n in range(count))


@pytest.fixture(scope="module", params=KINDS)
def healthy(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("healthy") / request.param
    return write_video(path, noisy(25 * SECONDS), options={"crf": "18"}, **KINDS[request.param])


def position_of(path, frame):
    with av.open(path) as container:
        return [packet.pos for packet in container.demux() if packet.size][frame]


def spoiled(path, folder, data):
    (folder / path.name).write_bytes(data)
    return Source(str(folder / path.name))


def assert_samples_are_clean(sampled, healthy):
    clean = whole(healthy)
    for time, frame in zip(sampled.times, sampled.frames, strict=True):
        assert read_number(frame) == round(25 * time)
        if time in clean.times:
            assert np.array_equal(frame, clean.frames[clean.times == time][0])


@pytest.mark.parametrize("filling", ["zeros", "garbage"])
def test_reading_resumes_after_damage(healthy, tmp_path, filling, capfd):
    data = bytearray(healthy.read_bytes())
    start, stop = position_of(healthy, 110) + 300, position_of(healthy, 180)
    if healthy.name == "fragmented.mp4":  # the demuxer cannot pass a damaged fragment header
        stop = position_of(healthy, 140)
    size = stop - start
    data[start:stop] = bytes(size) if filling == "zeros" else np.random.default_rng(0).bytes(size)
    source = spoiled(healthy, tmp_path, data)
    sampled = whole(source)

    (loss,) = sampled.lost
    assert 4.0 <= loss.start <= 4.5
    assert loss.end == (6 if healthy.name == "fragmented.mp4" else 8)
    assert "damaged" in loss.cause
    assert sampled.covered == ((0, loss.start), (loss.end, SECONDS))
    assert_samples_are_clean(sampled, healthy)
    assert capfd.readouterr().err == ""

    probed = probe(source)
    assert probed.seconds == SECONDS
    spans = pairwise([0, 5, 7, 11, math.inf])
    parts = [part for span in spans for part in sample(source, DecodeSettings(), [span], probed.seekable)]
    assert np.array_equal(np.concatenate([part.frames for part in parts]), sampled.frames)
    assert sum(each.end - each.start for part in parts for each in part.lost) == pytest.approx(
        loss.end - loss.start
    )

    lost = []
    numbers = [read_number(frame) for _, frame in frames_between(source, 0, math.inf, lost=lost)]
    assert numbers[:100] + numbers[-200:] == [*range(100), *range(200, 400)]
    assert lost
    with pytest.raises(DecodeError, match="damaged"):
        list(frames_at(source, [5.5]))


def test_a_truncated_file_keeps_its_beginning(healthy, tmp_path):
    source = spoiled(healthy, tmp_path, healthy.read_bytes()[: position_of(healthy, 225) + 400])
    sampled = whole(source)
    assert sampled.covered == ((0, pytest.approx(9, abs=0.13)),)
    assert probe(source).seconds == pytest.approx(9, abs=0.13)
    assert_samples_are_clean(sampled, healthy)
    if healthy.suffix not in (".ts", ".mpg"):  # these do not say how long they should be
        (loss,) = sampled.lost
        assert "cut short" in loss.cause
        assert loss.end == pytest.approx(10 if healthy.name == "fragmented.mp4" else SECONDS, abs=0.1)


@pytest.mark.parametrize("healthy", ["a.mp4", "a.mkv", "a.avi"], indirect=True)
def test_a_zeroed_end_is_lost(healthy, tmp_path):
    data, start = healthy.read_bytes(), position_of(healthy, 210)
    sampled = whole(spoiled(healthy, tmp_path, data[:start].ljust(len(data), b"\0")))
    assert sampled.covered == ((0, pytest.approx(8.4, abs=0.2)),)
    assert sampled.lost[-1].end == SECONDS


@pytest.mark.parametrize("healthy", ["fragmented.mp4"], indirect=True)
def test_what_follows_a_damaged_fragment_header_is_reported(healthy, tmp_path):
    data = healthy.read_bytes()
    start = data.index(b"moof", position_of(healthy, 110)) - 4
    sampled = whole(spoiled(healthy, tmp_path, data[:start] + bytes(600) + data[start + 600 :]))
    assert sampled.covered == ((0, 6),)
    assert [(loss.start, loss.end) for loss in sampled.lost] == [(6, pytest.approx(SECONDS, abs=1))]


def test_a_damaged_first_keyframe_costs_only_its_group(tmp_path):
    path = write_video(tmp_path / "a.mp4", noisy(150))
    data, start = bytearray(path.read_bytes()), position_of(path, 0)
    data[start : start + 3000] = bytes(3000)
    source = spoiled(path, tmp_path, data)
    assert whole(source).covered == ((2, 6),)
    assert [(loss.start, loss.end) for loss in whole(source).lost] == [(0, 2)]
    assert (probe(source).seconds, probe(source).width) == (6, 96)


def test_random_damage_never_escapes_as_another_error(healthy, tmp_path):
    rng = np.random.default_rng(1)
    readable = 0
    for _ in range(4):
        data = bytearray(healthy.read_bytes()[:150_000])
        for start in (rng.random(8) ** 2 * (len(data) - 40)).astype(int):
            data[start : start + 40] = rng.bytes(40)
        source = spoiled(healthy, tmp_path, data)
        try:
            probe(source)
            sampled = whole(source)
        except DecodeError:
            continue
        readable += 1
        assert (np.diff(sampled.times) > 0).all()
    assert readable


def refusal(path):
    messages = set()
    for read in (header, probe, whole, lambda source: list(frames_at(source, [0.0]))):
        with pytest.raises(DecodeError) as caught:
            read(Source(str(path)))
        messages.add(str(caught.value))
    (message,) = messages
    return message


def test_what_is_not_video_is_named(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("Dear diary,\n" * 500)
    with wave.open(str(tmp_path / "sound.mp4"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    data = write_numbered(tmp_path / "growing.mp4", 100).read_bytes()
    (tmp_path / "growing.mp4").write_bytes(data[: data.index(b"moov") - 100])
    assert "empty" in refusal(tmp_path / "empty.mp4")
    assert "not a video" in refusal(tmp_path / "text.mp4")
    assert "sound but no video" in refusal(tmp_path / "sound.mp4")
    assert "still being written" in refusal(tmp_path / "growing.mp4")
    assert "folder" in refusal(tmp_path)
    assert "no such file" in refusal(tmp_path / "absent.mp4")


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.ffconcat"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_playlists_are_refused(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    write_numbered(tmp_path / "other.ts", 25)
    (tmp_path / name).write_text(text)
    assert "playlist" in refusal(name)


@pytest.mark.parametrize(
    "name", ["concat:a.mp4", "12:30:00.mp4", "cam%03d.mp4", "a[1]*?.mp4", "-", "a::b", "é 门.mp4"]
)
def test_odd_names_are_just_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_numbered(tmp_path / name, 25, format="mp4")
    assert probe(Source(name)).seconds == 1


def test_huge_pictures_are_refused(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W12000 H9000 F25:1 Ip C420jpeg\nFRAME\n")
    Image.new("1", (12000, 9000)).save(tmp_path / "a.png")
    assert "above the limit" in refusal(tmp_path / "a.y4m")
    with pytest.raises(DecodeError, match="above the limit"):
        probe(Source(str(tmp_path), ("a.png",)))


class Remote(MemoryFileSystem):
    """Serves byte ranges as an object store does, counts them, and can fail."""

    protocol = "remotetest"
    requests = 0
    allowed = math.inf

    def _open(self, path, mode="rb", block_size=None, **options):
        options.pop("autocommit", None)
        return RemoteFile(self, path, mode, block_size, **options)

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("remotetest://"))


class RemoteFile(AbstractBufferedFile):
    def _fetch_range(self, start, end):
        Remote.requests += 1
        if Remote.requests > Remote.allowed:
            raise RuntimeError("connection reset")
        return self.fs.store[self.path].getvalue()[start:end]


def test_remote_files_are_read_in_blocks_and_their_failures_are_not_damage(tmp_path, monkeypatch):
    fsspec.register_implementation("remotetest", Remote, clobber=True)
    path = write_numbered(tmp_path / "a.avi", 250, codec="rawvideo")
    MemoryFileSystem().pipe("/decode/a[1].avi", path.read_bytes())
    url = "remotetest://decode/a[1].avi"
    assert np.array_equal(whole(url).frames, whole(path).frames)
    assert Remote.requests <= path.stat().st_size / 2**20
    for allowed in (0, 1, 2):
        monkeypatch.setattr(Remote, "requests", 0)
        monkeypatch.setattr(Remote, "allowed", allowed)
        with pytest.raises(OSError, match="connection reset"):
            whole(url)
    assert "no such file" in refusal("remotetest://decode/absent.avi")


def test_an_archived_object_is_its_own_problem(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: None)  # of the two servers, only moto has an archive
    with s3_server(tmp_path) as env:
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        client, data = s3_client(env), write_numbered(tmp_path / "a.mp4", 25).read_bytes()
        type(client).clear_instance_cache()
        client.pipe("test/warm.mp4", data)
        client.pipe("test/cold.mp4", data, StorageClass="GLACIER")
        assert "archived" in refusal("s3://test/cold.mp4")
        assert probe(Source("s3://test/warm.mp4")).seconds == 1
        type(client).clear_instance_cache()


@pytest.mark.parametrize(("code", "expected"), [("AccessDenied", DecodeError), ("ExpiredToken", OSError)])
def test_a_denied_object_is_its_own_problem_and_bad_credentials_are_not(monkeypatch, code, expected):
    def deny(*_):
        raise translate_boto_error(ClientError({"Error": {"Code": code}}, "GetObject"))

    fsspec.register_implementation("remotetest", Remote, clobber=True)
    MemoryFileSystem().pipe("/decode/denied.mp4", bytes(2000))
    monkeypatch.setattr(RemoteFile, "_fetch_range", deny)
    with pytest.raises(expected, match=r"permission denied|ExpiredToken"):
        whole("remotetest://decode/denied.mp4")
