"""The whole job, from encoded video to a saved summary, through the API and the command."""

import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import av
import numpy as np
import pytest

import mvsum
from mvsum.evaluation.events import evaluate_events
from mvsum.synthetic.network import make_network


def run(*arguments, cwd=None):
    command = [sys.executable, "-m", "mvsum", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)


def write_video(path, frames, rate=5):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "18"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path


def records(store):
    return {path: path.stat().st_mtime_ns for path in Path(store).rglob("zarr.json")}


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    folder = tmp_path_factory.mktemp("main") / "footage"
    nuisances = {"drift": True, "exposure_steps": 1, "clock": True, "foliage": True}
    truth = make_network(folder, cameras=3, seconds=120, events=6, rate=5, seed=7, **nuisances)
    truth.write_csv(folder.with_name("events.csv"))
    return folder, truth


@pytest.fixture(scope="module")
def analysis(network):
    return mvsum.analyze(network[0], network[0].with_name("store.zarr"), workers=2, progress=False)


def test_every_event_once_from_its_best_camera(network, analysis):
    folder, truth = network
    summary = analysis.summarize()
    report = evaluate_events(summary, folder.with_name("events.csv"), baselines=analysis)
    assert report.events.f == 1
    assert report.other_views.f == 1
    assert set(report.baselines) == {"even", "random", "ConcateSparse", "SparseConcate"}
    assert max(score.f for score in report.baselines.values()) < 0.8
    for keyframe in summary.keyframes:
        subject = truth.subject(keyframe.camera, keyframe.time)
        assert subject.whole and subject.height >= 0.8 * truth.largest_height(subject.event)


def test_one_worker_gives_the_same_summary_as_several(network, analysis, tmp_path):
    alone = mvsum.analyze(network[0], tmp_path / "store", workers=1, progress=False)
    assert alone.summarize(40).to_json() == analysis.summarize(40).to_json()


def test_another_length_from_the_store_repeats_no_analysis(network, analysis, tmp_path):
    store = analysis.result.store.url
    before = records(store)
    done = run("summarize", store, "--out", tmp_path / "out", "--keyframes", 9)
    assert done.returncode == 0 and analysis.result.key[:12] in done.stdout
    assert records(store) == before
    keyframes = json.loads((tmp_path / "out/summary.json").read_text())["keyframes"]
    assert [k["time"] for k in keyframes[:6]] == [k.time for k in analysis.summarize().keyframes]
    assert len(keyframes) == 9 and all((tmp_path / "out" / k["image"]).is_file() for k in keyframes)


def test_the_published_method_is_a_preset_on_the_same_frames(network, analysis, tmp_path):
    store = shutil.copytree(analysis.result.store.url, tmp_path / "store")
    decoded = records(store / "units")
    paper = mvsum.analyze(network[0], store, method="paper", progress=False)
    assert records(store / "units") == decoded
    picks = [(k.camera, k.time) for k in paper.summarize(30).keyframes]
    assert len(set(picks)) == 30
    assert picks[:6] != [(k.camera, k.time) for k in analysis.summarize().keyframes]


def test_ten_second_files_give_the_same_events_on_a_wall_clock(network, tmp_path):
    folder, truth = network
    start = datetime(2026, 3, 14, 8, 59, tzinfo=UTC)
    for path in truth.files:
        with av.open(str(path)) as container:
            frames = [frame.to_ndarray(format="rgb24") for frame in container.decode()]
        for second in range(0, 120, 10):
            when = start + timedelta(seconds=second)
            name = f"recordings/{when:%Y-%m-%d/%H}/{path.stem}/{when:%M.%S}.mp4"
            write_video(tmp_path / name, frames[5 * second : 5 * second + 50])
    assert any(s.start // 10 != s.end // 10 for s in truth.sightings)
    broken = tmp_path / "recordings/2026-03-14/09/cam1/01.00.mp4"
    broken.write_bytes(b"not a video")
    analysis = mvsum.analyze(tmp_path / "recordings", tmp_path / "store", timezone="UTC", progress=False)
    summary = analysis.summarize()
    assert evaluate_events(summary, folder.with_name("events.csv")).events.f == 1
    assert [problem.file for problem in summary.problems] == [str(broken)]
    assert [camera.seconds for camera in summary.cameras] == pytest.approx([120] * 3)
    for keyframe in summary.keyframes:
        assert datetime.fromisoformat(keyframe.wall_time) == start + timedelta(seconds=keyframe.time)
        assert keyframe.file_time == pytest.approx(keyframe.time % 10)
    # A time of day alone means the footage's day, and a selection names only its own problems.
    early = analysis.summarize(end="09:00")
    assert early.problems == () and [camera.seconds for camera in early.cameras] == pytest.approx([60] * 3)
    assert analysis.summarize(start="09:00").problems == summary.problems


@pytest.mark.parametrize("method", ["default", "paper"])
def test_degenerate_and_unequal_cameras_work(tmp_path, method):
    picture = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    write_video(tmp_path / "in/single.mp4", [picture])
    write_video(tmp_path / "in/black.mp4", [np.zeros((90, 40, 3), np.uint8)] * 30, rate=2)
    write_video(tmp_path / "in/same.mp4", [picture] * 75, rate=25)
    for inputs, most in ((tmp_path / "in", 4), (tmp_path / "in/single.mp4", 1)):
        analysis = mvsum.analyze(inputs, tmp_path / "store", method=method, progress=False)
        assert len(analysis.summarize(4).save(tmp_path / "out").keyframes) == most
        assert method == "paper" or analysis.summarize().keyframes == ()


def test_an_unreadable_camera_costs_only_itself(network, tmp_path):
    (tmp_path / "dead.mp4").write_bytes(b"")
    done = run("summarize", network[1].files[0], tmp_path / "dead.mp4", "--out", tmp_path / "out")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert done.returncode == 3 and "dead.mp4" in done.stderr
    assert summary["keyframes"] and [Path(p["file"]).name for p in summary["problems"]] == ["dead.mp4"]
    assert (tmp_path / "out.zarr").is_dir()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("absent.mp4 --out out", 1, "absent.mp4"),
        ("empty.mp4 --out out", 1, "empty.mp4"),
        ("text.mp4 --out out", 1, "text.mp4"),
        ("text.mp4 --out empty.mp4/out", 1, "empty.mp4"),
        ("text.mp4 --out out --keyframes 0", 2, "1 or more"),
        ("text.mp4 --out out --lenght 5s", 2, "--length"),
        ("text.mp4 --out out --set activity.levl=3", 2, "activity.level"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, arguments, status, cause):
    (tmp_path / "empty.mp4").write_bytes(b"")
    (tmp_path / "text.mp4").write_text("Dear diary,\n" * 100)
    done = run("summarize", *arguments.split(), cwd=tmp_path)
    assert done.returncode == status and "Traceback" not in done.stderr
    [line] = [line for line in done.stderr.splitlines() if line.startswith("mvsum: ")]
    assert cause in line
    assert not (tmp_path / "out/summary.json").exists()


def test_the_demo_finds_its_events_and_spares_other_footage(tmp_path):
    done = run("demo", cwd=tmp_path)
    assert done.returncode == 0 and "precision 1.00, recall 1.00" in done.stdout
    assert (tmp_path / "mvsum-demo/summary/skim.mp4").is_file()
    (tmp_path / "mine/footage").mkdir(parents=True)
    assert run("demo", "--out", "mine", cwd=tmp_path).returncode == 1
    assert not any((tmp_path / "mine/footage").iterdir())


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "mvsum", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "summarize" in done.stdout and " click\n" in done.stderr
    assert not any(f" {name}\n" in done.stderr for name in ("numpy", "av", "cv2", "distributed"))
