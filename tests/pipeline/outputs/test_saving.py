"""What a save writes, and what it leaves alone."""

import csv
import errno
import hashlib
import itertools
import json
import os
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import jsonschema
import numpy as np
import opentimelineio as otio
import pytest
from handmade import YARD, Cam, make_analysis, make_yard, number_at
from numbered import read_number, write_numbered
from PIL import Image

from mvsum.model.cameras import Problem
from mvsum.model.errors import MvsumError, UsageError
from mvsum.outputs import document
from mvsum.render import folder


def contents(out):
    return {p.relative_to(out).as_posix(): p.read_bytes() for p in out.rglob("*") if p.is_file()}


def views_of(summary):
    return [view for keyframe in summary.keyframes for view in (keyframe, *keyframe.other_views)]


def check_pictures(summary, out):
    for view in views_of(summary):
        picture = np.asarray(Image.open(out / view.image))
        width, height = next(cam.size for cam in YARD if cam.name == view.camera)
        assert read_number(picture) == number_at(YARD, view.camera, view.time)
        assert picture.shape[1] / picture.shape[0] == pytest.approx(width / height, rel=0.02)
        assert (picture.shape[1] < width) == view.degraded


def test_pictures_show_the_frames_named(yard, tmp_path):
    summary = yard.summarize(keyframes=20).save(tmp_path / "new" / "out")
    check_pictures(summary, tmp_path / "new" / "out")
    assert not any(view.degraded for view in views_of(summary))
    assert Image.open(tmp_path / "new" / "out" / "contact-sheet.jpg").width > 5 * 384


def test_gone_and_changed_sources_fall_back_on_the_store(tmp_path):
    analysis = make_yard(tmp_path)
    (tmp_path / "view1-0.mp4").unlink()
    write_numbered(tmp_path / "view0-2.mp4", 300, first=7000, rate=10)
    summary = analysis.summarize().save(tmp_path / "out").save(tmp_path / "out")
    check_pictures(summary, tmp_path / "out")
    assert [keyframe.degraded for keyframe in summary.keyframes] == [False, True, False, False, True]
    (note,) = json.loads((tmp_path / "out" / "summary.json").read_text())["notes"]
    assert "3 pictures: view0-2.mp4 has changed; view1-0.mp4 is gone" in note


def test_summary_json_follows_the_shipped_schema(tmp_path):
    schema = json.loads((files("mvsum.outputs") / "summary.schema.json").read_text())
    assert schema == document.schema(), "regenerate it with python -m mvsum.outputs.document"
    jsonschema.Draft202012Validator.check_schema(schema)
    analysis = make_yard(tmp_path, problems=[Problem("a.mp4", "damaged")], with_video=False)
    for options in ({"keyframes": 9}, {"start": 66}, {"length": "5s", "layout": "mosaic"}):
        analysis.summarize(**options).save(tmp_path / "out")
        written = json.loads((tmp_path / "out" / "summary.json").read_text())
        jsonschema.validate(written, schema)
    del written["keyframes"][0]["camera"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(written, schema)


def test_names_stay_text_in_the_csv_and_in_a_notebook(tmp_path):
    names = ["=1+1", "<img src=x onerror=alert(1)>", ' @a,"b"\n;=2', "Tür"]
    events = [[(n, 5 + n, 4, 9), (0, 5, 4, 9)] for n in range(4)]
    summary = make_analysis(tmp_path, [Cam(name) for name in names], events, with_video=False).summarize()
    summary.save(tmp_path / "out")
    with open(tmp_path / "out" / "keyframes.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["camera"] for row in rows] == ["'=1+1", names[1], "'" + names[2], "Tür"]
    assert (rows[1]["other_views"], rows[1]["time"], rows[1]["wall_time"]) == ("'=1+1", "6.0", "")
    html = summary._repr_html_()
    assert html.count("<img") == html.count('<img src="data:image/jpeg;base64,/9j/') == 4
    assert "&lt;img src=x" in html


def test_otio_refers_to_the_sources(yard, tmp_path):
    def read(summary):
        summary.save(tmp_path, exports=["otio"])
        timeline = otio.adapters.read_from_file(str(tmp_path / "summary.otio"))
        clips = list(timeline.find_clips())
        ranges = [(c.source_range.start_time.to_seconds(), c.duration().to_seconds()) for c in clips]
        names = [clip.media_reference.target_url.rpartition("/")[2] for clip in clips]
        return list(zip(names, ranges, strict=True)), [m.name for clip in clips for m in clip.markers]

    assert read(yard.summarize(length="5s")) == (
        [("view0-0.mp4", (17.75, 2.25)), ("view0-1.mp4", (0, 0.25)), ("view1-0.mp4", (43.75, 2.5))],
        ["Keyframe 1", "Keyframe 2"],
    )
    assert read(yard.summarize(cameras="shed"))[0] == [
        ("view2-0.mp4", span) for span in [(18, 5), (29, 3), (44, 6)]
    ]


@pytest.mark.parametrize(("adapter", "name"), [("fcp_xml", "edit.xml"), ("fcpx_xml", "edit.fcpxml")])
def test_final_cut_adapters_take_the_otio(yard, tmp_path, adapter, name):
    yard.summarize(cameras="shed").save(tmp_path, exports=["otio"])
    timeline = otio.adapters.read_from_file(str(tmp_path / "summary.otio"))
    assert {clip.available_range().duration.to_seconds() for clip in timeline.find_clips()} == {60}
    otio.adapters.write_to_file(timeline, str(tmp_path / name), adapter)
    assert (tmp_path / name).read_text().count("view2-0.mp4") >= 1
    clips = otio.adapters.read_from_file(str(tmp_path / name), adapter).find_clips()
    spans = [(clip.source_range.start_time.to_seconds(), clip.duration().to_seconds()) for clip in clips]
    assert spans == [(18, 5), (29, 3), (44, 6)]


def test_exports_are_checked_before_anything_is_written(yard, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="no export 'edl'"):
        yard.summarize().save(tmp_path / "out", exports=["edl"])
    monkeypatch.setitem(sys.modules, "opentimelineio", None)
    with pytest.raises(MvsumError, match=r"install mvsum\[otio\]"):
        yard.summarize().save(tmp_path / "out", exports="otio")
    assert not (tmp_path / "out").exists()


def test_a_narrower_summary_leaves_nothing_of_the_last(yard, tmp_path):
    out = tmp_path / "out"
    yard.summarize(length="12s", layout="mosaic").save(out, exports=["otio"])
    for target in (out, tmp_path / "fresh"):
        yard.summarize(cameras="door", end=12).save(target)
    assert contents(out) == contents(tmp_path / "fresh")
    assert not (out / "views").exists()
    assert not re.search(rb"gate|shed\b|view[12]-|view0-[12]", b"".join(contents(out).values()))
    data = json.loads(re.search(r'application/json">(.*?)</script>', (out / "index.html").read_text())[1])
    assert (data["span"], len(data["lanes"]), len(data["points"])) == ([0, 12], 1, 2)
    assert (data["lanes"][0]["covered"], data["lanes"][0]["shots"]) == ([[0, 12]], [])


def test_other_files_are_left_alone(yard, tmp_path):
    yard.summarize().save(tmp_path)
    theirs = {
        "notes.txt": b"a",
        "skim.mp4": b"b",
        "keyframes/099.jpg": b"c",
        "keyframes/005.jpg": b"retouched",
    }
    for name, data in theirs.items():
        (tmp_path / name).write_bytes(data)
    yard.summarize(keyframes=2).save(tmp_path)
    assert theirs.items() <= contents(tmp_path).items()
    assert sorted(os.listdir(tmp_path / "keyframes")) == ["001.jpg", "002.jpg", "005.jpg", "099.jpg"]


@pytest.mark.parametrize(
    "name", ["index.html", "keyframes/001.jpg", "keyframes/002.jpg", "skim.mp4", "views"]
)
def test_another_file_in_the_way_is_refused(yard, tmp_path, name):
    yard.summarize(keyframes=1, cameras="door").save(tmp_path)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(MvsumError, match=f"{name}: mvsum did not write this"):
        yard.summarize(length="4s").save(tmp_path)
    assert contents(tmp_path) == before


def test_a_tampered_record_deletes_nothing_else(yard, tmp_path):
    out, outside = tmp_path / "out", tmp_path / "outside"
    yard.summarize(keyframes=1, cameras="door").save(out)
    outside.mkdir()
    (out / "views").symlink_to(outside)
    victims = [outside / "001-1.jpg", out / "notes.txt"]
    for victim in victims:
        victim.write_text("mine")
    record = json.loads((out / ".mvsum" / "files.json").read_text())
    for name in [
        "../outside/001-1.jpg",
        str(victims[0]),
        "views/001-1.jpg",
        "keyframes/../notes.txt",
        "notes.txt",
    ]:
        record[name] = [hashlib.sha256(b"mine").hexdigest()]
    (out / ".mvsum" / "files.json").write_text(json.dumps(record))
    yard.summarize(keyframes=2, cameras="door").save(out)
    assert [victim.read_text() for victim in victims] == ["mine", "mine"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("moves", [0, 5, 14])
def test_a_save_that_fails_among_its_moves_is_undone(yard, tmp_path, monkeypatch, fault, moves):
    yard.summarize(keyframes=2).save(tmp_path)
    before, move, count = contents(tmp_path), os.replace, iter(range(99))

    def failing(source, target):
        if next(count) == moves:
            raise fault
        return move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing)
        with pytest.raises(MvsumError if isinstance(fault, OSError) else KeyboardInterrupt):
            yard.summarize(cameras="shed").save(tmp_path)
    record = {".mvsum/files.json": None}
    assert contents(tmp_path) | record == before | record
    assert len(yard.summarize(keyframes=1).save(tmp_path).keyframes) == len(
        os.listdir(tmp_path / "keyframes")
    )


@pytest.mark.parametrize("lost", [".mvsum/files.json", "**/*.jpg", "**/*.*"])
@pytest.mark.parametrize("left", [b"", bytes(64)])
def test_a_save_mends_what_a_power_cut_emptied(yard, tmp_path, lost, left):
    out = tmp_path / "out"
    yard.summarize(keyframes=2).save(out)
    for path in filter(Path.is_file, out.glob(lost)):
        before = path.stat()
        path.write_bytes(left)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for target in (out, tmp_path / "fresh"):
        yard.summarize(keyframes=1, cameras="shed").save(target)
    assert contents(out) == contents(tmp_path / "fresh")


def test_an_emptied_record_costs_the_user_no_file(yard, tmp_path):
    (tmp_path / "keyframes").mkdir()
    theirs = {"skim.mp4": b"older", "keyframes/099.jpg": b"older"}
    for name, data in theirs.items():
        (tmp_path / name).write_bytes(data)
    yard.summarize(keyframes=2).save(tmp_path)
    (tmp_path / ".mvsum" / "files.json").write_bytes(b"")
    retouched = tmp_path / "keyframes" / "002.jpg"
    retouched.write_bytes(b"newer")
    os.utime(retouched, (retouched.stat().st_mtime + 60,) * 2)
    yard.summarize(keyframes=1).save(tmp_path)
    assert (theirs | {"keyframes/002.jpg": b"newer"}).items() <= contents(tmp_path).items()


def test_a_file_that_windows_holds_for_a_moment_is_moved_later(yard, tmp_path, monkeypatch):
    move, refusals = os.replace, itertools.cycle([True, True, False])

    def held(source, target):
        if next(refusals):
            raise PermissionError(errno.EACCES, "Access is denied")
        return move(source, target)

    monkeypatch.setattr(os, "replace", held)
    monkeypatch.setattr("mvsum.storage.files.REPLACE_PAUSES_SECONDS", [0, 0])
    yard.summarize(keyframes=1).save(tmp_path)
    assert os.listdir(tmp_path / "keyframes") == ["001.jpg"]


KILLED_SAVE = """
import os, sys
from mvsum.analysis import Analysis
from mvsum.model.result import Result
from mvsum.storage import Store

class Die:
    def update(self, stage, done, total):
        if stage == "skim" and done:
            print(*sorted({"distributed", "dask", "scipy"} & set(sys.modules)), flush=True)
            os._exit(9)
    def note(self, line): ...

Analysis(Result(Store.open(sys.argv[1]), "made")).summarize(length="20s").save(sys.argv[2], progress=Die())
"""


def test_a_killed_save_leaves_the_previous_output_whole(yard, tmp_path):
    summary = yard.summarize(keyframes=2).save(tmp_path)
    before = contents(tmp_path)
    command = [sys.executable, "-c", KILLED_SAVE, yard.result.store.url, tmp_path]
    killed = subprocess.run(command, capture_output=True, text=True)
    assert killed.returncode == 9, killed.stderr
    assert killed.stdout == "\n", "a summary must not wait for these imports"
    assert before.items() < contents(tmp_path).items()
    summary.save(tmp_path)
    assert contents(tmp_path) == before


def test_a_second_save_at_once_is_refused(yard, tmp_path):
    with folder.replacing(tmp_path), pytest.raises(MvsumError, match="another mvsum is saving"):
        yard.summarize().save(tmp_path)


def test_an_unusable_folder_is_refused_without_making_one(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    folder.check_writable(tmp_path / "a" / "b")
    for out, message in [
        (tmp_path / "index.html" / "out", "not a folder"),
        (tmp_path, "did not write"),
        ("s3://bucket/out", "local folder"),
    ]:
        with pytest.raises(MvsumError, match=message):
            folder.check_writable(out)
    assert os.listdir(tmp_path) == ["index.html"]
