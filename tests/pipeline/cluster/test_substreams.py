"""A sub stream is analyzed in place of the main one only where that changes nothing."""

import json
import os
import shutil

import av
import cv2
import numpy as np
import pytest
from numbered import write_video
from one_cluster import one_cluster
from PIL import Image

import mvsum
from mvsum.storage import Store
from mvsum.synthetic.network import make_network

RATE, MAIN, SUB = 10, (384, 216), (192, 108)
SETTINGS = {"activity.pixels": 192 * 108}
NAME = "door{}_2026-03-14_09-00-{:02}.mp4"


@pytest.fixture(scope="module")
def client():
    with one_cluster() as client:
        yield client


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    """Of 40 s in which two people pass."""
    options = {"cameras": 1, "seconds": 40, "events": 2, "slow_share": 0, "standing_share": 0}
    [video] = make_network(tmp_path_factory.mktemp("made"), size=MAIN, rate=RATE, **options).files
    with av.open(video) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@pytest.fixture(scope="module")
def main(frames, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("main") / NAME.format("", 0), frames, rate=RATE, gop=20)


@pytest.fixture(scope="module")
def whole(main, client, tmp_path_factory):
    return analyze(main, tmp_path_factory.mktemp("alone"), client)


@pytest.fixture(scope="module")
def alone(whole):
    keyframes = whole.summarize().keyframes
    assert len(keyframes) == 2
    return keyframes


def analyze(footage, store, client=None):
    where = {"client": client} if client else {"workers": 1}
    return mvsum.analyze(footage, store, settings=SETTINGS, timezone="UTC", progress=False, **where)


def with_sub(main, folder, pictures, size=SUB, second=0, rate=RATE):
    folder.mkdir(exist_ok=True)
    shutil.copy(main, folder)
    small = (cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures)
    write_video(folder / NAME.format("_sub", second), small, rate=rate, gop=2 * rate)
    return folder


def seconds_from_main(analysis):
    """How much of the main file was sampled."""
    store, units = analysis.result.store, analysis.result.footage(0).units
    parts = [part for meta in store.metas("units", units).values() for part in meta["parts"]]
    return sum(end - start for part in parts if part["lead"] is None for start, end in part["covered"])


def assert_as_alone(analysis, alone):
    [camera], keyframes = analysis.cameras, analysis.summarize().keyframes
    assert (camera.width, camera.height) == MAIN and camera.seconds == pytest.approx(40, abs=0.3)
    assert not analysis.problems and np.diff(analysis.times(camera.name)).max() <= 1.01
    assert all("_sub" not in clip.source.path for clip in analysis.result.footage(0).clips)
    spans = [sorted((each.start, each.end) for each in own) for own in (keyframes, alone)]
    assert np.array(spans[0]) == pytest.approx(np.array(spans[1]), abs=0.45)


def clocked(frames):
    """With a clock that the main stream does not show."""
    for number, frame in enumerate(frames):
        yield cv2.putText(frame.copy(), f"09:00:{number // RATE:02}", (240, 20), 0, 0.6, (255,) * 3, 2)


def test_the_copy_is_analyzed_and_pictures_come_from_the_main_stream(
    main, frames, whole, alone, saboteur, tmp_path
):
    footage = with_sub(main, tmp_path / "footage", frames)
    analysis = analyze(footage, tmp_path / "store")
    assert saboteur.decoded() == ["footage/" + NAME.format("_sub", 0)]
    assert_as_alone(analysis, alone)
    heights = [tracks.quality.max() for tracks in (analysis.result.tracks, whole.result.tracks)]
    assert heights[0] == pytest.approx(heights[1], rel=0.15)
    analysis.summarize().save(tmp_path / "out", progress=False)
    assert {Image.open(path).size for path in (tmp_path / "out/keyframes").iterdir()} == {MAIN}
    assert "_sub" not in json.dumps(json.loads((tmp_path / "out/summary.json").read_text())["keyframes"])
    store = Store.open(tmp_path / "store")
    skimmed = [
        key for key, meta in store.metas("probes", store.keys("probes")).items() if meta["digests"] == [key]
    ]
    assert len(skimmed) == 1 and len(store.keys("probes")) == 2

    saboteur.reset()
    analyze(shutil.copytree(footage, tmp_path / "copied"), store.url)
    assert saboteur.decoded() == []


@pytest.mark.parametrize(
    ("change", "most_from_main"),
    [
        ("squeezed", 0),
        ("with a clock", 0),
        ("in other levels", 0),
        ("later than named", 3),
        ("begins late and ends early", 12),
    ],
)
def test_a_copy_serves_as_recorders_write_it(main, frames, alone, client, tmp_path, change, most_from_main):
    arguments = {
        "squeezed": (frames, (192, 144)),
        "with a clock": (clocked(frames),),
        "in other levels": ((cv2.convertScaleAbs(frame, alpha=0.86, beta=16) for frame in frames),),
        "later than named": (frames[7:],),
        "begins late and ends early": (frames[33:-45], SUB, 3),
    }[change]
    analysis = analyze(with_sub(main, tmp_path / "footage", *arguments), tmp_path / "store", client)
    assert_as_alone(analysis, alone)
    assert seconds_from_main(analysis) <= most_from_main


@pytest.mark.parametrize("fault", ["small", "slow", "late", "frozen", "cropped", "empty"])
def test_the_main_stream_is_analyzed_if_the_copy_will_not_do(main, frames, alone, client, tmp_path, fault):
    arguments = {
        "small": (frames, (128, 72)),
        "slow": (frames[::5], SUB, 0, 2),
        "late": (frames[-70:] + frames[:-70],),
        "frozen": ([frames[int(alone[0].time * RATE)]] * len(frames),),
        "cropped": ([frame[:, 48:-48] for frame in frames],),
        "empty": (frames[:1],),
    }[fault]
    footage = with_sub(main, tmp_path / "footage", *arguments)
    if fault == "empty":
        (footage / NAME.format("_sub", 0)).write_bytes(b"")
    analysis = analyze(footage, tmp_path / "store", client)
    assert [k.id for k in analysis.summarize().keyframes] == [k.id for k in alone]
    assert seconds_from_main(analysis) == pytest.approx(40) and not analysis.problems


def cut(folder, mark, pictures, seconds, size=MAIN):
    folder.mkdir(exist_ok=True)
    for second in range(0, len(pictures) // RATE, seconds):
        part = pictures[second * RATE : (second + seconds) * RATE]
        small = (cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in part)
        write_video(folder / NAME.format(mark, second), small, rate=RATE, gop=2 * RATE)


def test_the_two_streams_may_be_cut_at_different_times(frames, alone, client, tmp_path):
    cut(tmp_path / "footage", "", frames, 10)
    cut(tmp_path / "footage", "_sub", frames, 15, SUB)
    analysis = analyze(tmp_path / "footage", tmp_path / "store", client)
    assert_as_alone(analysis, alone)
    assert seconds_from_main(analysis) == 0


def test_a_still_copy_is_not_trusted_beside_one_that_is_out_of_step(frames, alone, client, tmp_path):
    """The visit falls between the main stream's compared frames, and the copy shows it a file later."""
    middle = int((alone[0].start + alone[0].end) / 2 * RATE)
    still, visit = frames[:1] * 200, frames[:1] * 20 + frames[middle - 20 : middle + 20] + frames[:1] * 140
    cut(tmp_path / "footage", "", visit + still, 20)
    cut(tmp_path / "footage", "_sub", still + visit, 20, SUB)
    analysis = analyze(tmp_path / "footage", tmp_path / "store", client)
    assert seconds_from_main(analysis) == pytest.approx(40)
    assert [keyframe.time < 7 for keyframe in analysis.summarize().keyframes] == [True]


@pytest.mark.parametrize("suffix", [".mp4", ".h264"], ids=["indexed", "raw"])
def test_a_long_file_is_served_minute_by_minute(frames, alone, client, tmp_path, suffix):
    long, name = frames[:1] * 200 + frames * 2 + frames[-1:] * 200, NAME.replace(".mp4", suffix)
    write_video(tmp_path / name.format("", 0), long, rate=RATE, gop=50)
    small = (cv2.resize(picture, SUB, interpolation=cv2.INTER_AREA) for picture in long[:1] * 6 + long)
    write_video(tmp_path / name.format("_sub", 0), small, rate=RATE, gop=30)
    analysis = analyze(sorted(tmp_path.iterdir()), tmp_path / "store", client)
    assert seconds_from_main(analysis) == 0 and np.diff(analysis.times("door")).max() <= 1.01
    starts = sorted(keyframe.start + delay for keyframe in alone for delay in (20, 60))
    assert sorted(k.start for k in analysis.summarize().keyframes) == pytest.approx(starts, abs=0.3)


def test_a_main_file_that_is_cut_short_is_still_a_problem(main, frames, client, tmp_path):
    footage = with_sub(main, tmp_path / "footage", frames)
    write_video(footage / main.name, frames, rate=RATE, gop=20, container_options={"movflags": "faststart"})
    os.truncate(footage / main.name, (footage / main.name).stat().st_size * 3 // 4)
    [problem] = analyze(footage, tmp_path / "store", client).problems
    assert problem.file == str(footage / main.name)


def test_with_no_wall_clock_a_file_without_a_copy_is_decoded(main, frames, client, tmp_path):
    footage = with_sub(main, tmp_path / "door", frames)
    (footage / main.name).rename(footage / "b.mp4")
    (footage / NAME.format("_sub", 0)).rename(footage / "b_sub.mp4")
    write_video(footage / "a.mp4", frames[:1] * 50, rate=RATE)
    (tmp_path / "site.toml").write_text('cameras.door = {files = "door/?.mp4", sub = "door/*_sub.mp4"}')
    analysis = analyze(tmp_path / "site.toml", tmp_path / "store", client)
    assert seconds_from_main(analysis) == pytest.approx(5) and analysis.cameras[0].seconds == pytest.approx(
        45
    )
    assert len(analysis.summarize().keyframes) == 2


def test_a_copy_that_crashes_the_second_decode_costs_nothing(main, frames, alone, saboteur, tmp_path):
    saboteur.order("crash-close", NAME.format("_sub", 0))
    assert_as_alone(analyze(with_sub(main, tmp_path / "footage", frames), tmp_path / "store"), alone)
