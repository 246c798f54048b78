import json
import subprocess
import sys

import numpy as np
import pytest
from edits import as_bytes, shot, transition
from numbered import write_video
from PIL import Image, ImageColor

from mvsum import shot_report
from mvsum.model.errors import MvsumError
from mvsum.render.shot_plot import COLOURS
from mvsum.shot_report import find_shots


@pytest.fixture(scope="module")
def clip():
    """16 s with a cut at frame 100, which is a seam of four spans, and a dissolve over 240 to 260."""
    return as_bytes(
        np.concatenate([shot(0, 100, 0.5), transition(shot(1, 160), shot(2, 160), 20, "dissolve")])
    )


@pytest.fixture(scope="module")
def video(clip, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("shots") / "edited.mp4", clip, gop=30, b_frames=2)


def mvsum_shots(*arguments):
    command = [sys.executable, "-m", "mvsum", "shots", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_json_and_plot(video, tmp_path):
    done = mvsum_shots(video, "--json", "--plot", tmp_path / "plot.png")
    assert (done.returncode, done.stderr) == (0, "")
    report = json.loads(done.stdout)
    cut, dissolve = report["boundaries"]
    assert cut == {"frame": 100, "time": 4.0, "kind": "cut"}
    assert dissolve["kind"] == "gradual" and 240 <= dissolve["frame"] <= 260
    assert (report["frames"], report["problems"]) == (400, [])
    below_legend = np.asarray(Image.open(tmp_path / "plot.png"))[60:]
    for boundary in (cut, dissolve):
        columns = np.nonzero((below_legend == ImageColor.getrgb(COLOURS[boundary["kind"]])).all(axis=2))[1]
        assert columns.mean() / below_legend.shape[1] == pytest.approx(boundary["time"] / 16, abs=0.03)


def test_the_table_with_the_papers_method_and_a_setting(video):
    def rows(*more):
        return [line.split() for line in mvsum_shots(video, "--method", "paper", *more).stdout.splitlines()]

    assert ["100", "4.000", "cut"] in rows()
    assert len(rows("--set", "shots.margin_levels=200")) == 2


def test_spans_decoded_side_by_side_give_the_sequential_result(video, monkeypatch):
    monkeypatch.setattr(shot_report, "_THREADS", 1)
    sequential = find_shots(video)
    monkeypatch.setattr(shot_report, "_THREADS", 2)
    monkeypatch.setattr(shot_report, "_LONGEST_SPAN_SECONDS", 2.0)
    split = find_shots(video)
    assert split.boundaries == sequential.boundaries
    np.testing.assert_array_equal(split.errors, sequential.errors)
    np.testing.assert_allclose(split.times, np.arange(400) / 25)


def test_a_raw_stream_which_cannot_seek(clip, tmp_path):
    report = find_shots(write_video(tmp_path / "raw.h264", clip))
    assert len(report.times) == 400 and report.boundaries[0].frame == 100


def test_one_frame(clip, tmp_path):
    report = find_shots(write_video(tmp_path / "one.mp4", clip[:1]))
    report.plot(tmp_path / "plot.png")
    assert (report.boundaries, len(report.errors)) == ((), 1)
    assert Image.open(tmp_path / "plot.png").format == "PNG"


def test_a_truncated_file_gives_what_it_holds_and_status_3(clip, tmp_path):
    path = write_video(tmp_path / "cut short.mp4", clip, container_options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    done = mvsum_shots(path, "--json")
    report = json.loads(done.stdout)
    assert done.returncode == 3 and report["boundaries"][0]["frame"] == 100 and report["frames"] < 400
    [problem] = report["problems"]
    assert problem["file"] == str(path) and "lost" in problem["message"]
    assert done.stderr == f"Problem: {path}: {problem['message']}\n"


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "empty"), (b"some notes\n" * 99, "not a video")]
)
def test_unreadable_input_is_named(tmp_path, content, cause):
    path = tmp_path / "clip.mp4"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(MvsumError, match=f"clip.mp4: .*{cause}"):
        find_shots(path)


def test_a_plot_never_replaces_the_video(video):
    before = video.read_bytes()
    done = mvsum_shots(video, "--plot", video)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert video.read_bytes() == before


def test_a_plot_with_no_folder_is_refused_before_the_work(video, tmp_path):
    done = mvsum_shots(video, "--plot", tmp_path / "absent" / "plot.png")
    assert (done.returncode, done.stdout) == (1, "") and "no folder" in done.stderr
