"""A saved folder names its sources relative to the input."""

import json

import pytest
from click.testing import CliRunner
from handmade import make_yard
from hypothesis import given, settings
from hypothesis import strategies as st

from mvsum.cli import summarize
from mvsum.evaluation.summaries import read_summary
from mvsum.model.cameras import Problem
from mvsum.outputs.paths import RelativePaths, input_folders


def relative(cameras):
    paths = RelativePaths(input_folders(cameras.items()))
    return [paths.file(file) for files in cameras.values() for file in files]


def holding(out, word):
    return [path.name for path in out.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


TREES = [
    {"door": ["door.mp4"]},
    {"door": ["door.mp4"], "gate": ["gate/1.mp4", "gate/2.mp4"]},
    {"Door": ["door/20260314AM/door-095600.mp4"]},
    {"1": ["1/2026-03-14/2735/2735-video.mp4"], "2": ["2/2026-03-14/2736/2736-video.mp4"]},
    {"door": ["03-14/09/door/00.mp4", "03-15/10/door/00.mp4"], "gate": ["03-14/09/gate/00.mp4"]},
    {"Front door": ["ch1/0001.mp4"], "Back gate": ["ch2/0001.mp4"]},
]


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "/home/ann", "C:/Users/ann", "s3://bucket", "//server/share"]),
    st.lists(st.sampled_from(["cases", "4711", "my files", "Tür (2)"]), min_size=1, max_size=4),
    st.sampled_from(TREES),
)
def test_paths_start_within_the_input(top, folders, tree):
    root = "/".join([top, *folders])
    cameras = {name: [f"{root}/{file}" for file in files] for name, files in tree.items()}
    assert relative(cameras) == [file for files in tree.values() for file in files]


@pytest.mark.parametrize(
    "other", ["/home/ann/Downloads/b.mp4", "/mnt/nas/b.mp4", "s3://site/x/b.mp4", "/b.mp4"]
)
def test_inputs_in_unrelated_places_each_have_their_own_root(other):
    first = "/home/ann/private/case/a.mp4"
    assert relative({"a": [first], "b": [other]}) == ["a.mp4", "b.mp4"]
    assert relative({"door": [first, other]}) == ["a.mp4", "b.mp4"]


def test_no_file_of_the_folder_holds_a_full_path(tmp_path):
    footage, out = tmp_path / "case-4711" / "footage", tmp_path / "out"
    damaged, unlisted = str(footage / "view0-0.mp4"), str(footage.parent / "unmounted")
    problems = [Problem(damaged, f"bad data in '{damaged}'"), Problem(unlisted, f"cannot list {unlisted}")]
    analysis = make_yard(footage, problems=problems)
    (footage / "view1-0.mp4").unlink()
    saved = analysis.summarize(length="5s", layout="mosaic").save(out)
    assert holding(out, "case-4711") == []
    written = json.loads((out / "summary.json").read_text())
    assert [keyframe["file"] for keyframe in written["keyframes"]] == ["view0-0.mp4", "view1-0.mp4"]
    assert written["problems"] == [
        {"file": "view0-0.mp4", "message": "bad data in 'view0-0.mp4'"},
        {"file": "unmounted", "message": "cannot list unmounted"},
    ]
    assert (saved.keyframes[0].file, saved.problems) == (damaged, tuple(problems))
    assert read_summary(out) == read_summary(saved)


@pytest.mark.parametrize(
    ("options", "files"),
    [
        ([], []),
        (["--export", "otio"], ["summary.otio"]),
        (["--full-paths"], ["index.html", "keyframes.csv", "summary.json"]),
    ],
)
def test_full_paths_are_written_where_asked_for(yard, tmp_path, options, files):
    store = yard.result.store.url
    arguments = [store, "--out", str(tmp_path), "--keyframes", "1", *options]
    assert CliRunner().invoke(summarize.command, arguments, catch_exceptions=False).exit_code == 0
    assert sorted(holding(tmp_path, store.rpartition("/")[0])) == files
