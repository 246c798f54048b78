"""A sub stream is analyzed in place of the main one only where that changes nothing."""

import json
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
def alone(main, client, tmp_path_factory):
    keyframes = analyze(main, tmp_path_factory.mktemp("alone"), client).summarize().keyframes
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


def test_the_copy_is_analyzed_and_pictures_come_from_the_main_stream(main, frames, alone, saboteur, tmp_path):
    footage = with_sub(main, tmp_path / "footage", frames)
    analysis = analyze(footage, tmp_path / "store")
    assert saboteur.decoded() == ["footage/" + NAME.format("_sub", 0)]
    assert_as_alone(analysis, alone)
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
