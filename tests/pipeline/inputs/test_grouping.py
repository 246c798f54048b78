import os
import sys

import pytest
from trees import file_counts, file_names, plant, skipped

from mvsum.inputs import kinds, walk
from mvsum.inputs.scan import scan
from mvsum.inputs.stamps import stamp_of
from mvsum.model.errors import MvsumError, UsageError

T0, T1 = "20260314090000", "20260314091000"
TREES = {
    "files in one folder": ("cam10.mp4 cam2.MOV", {"cam2": 1, "cam10": 1}),
    "subfolders": ("a/1.mp4 a/2.mp4 b/1.mp4 c.mp4", {"a": 2, "b": 1, "c": 1}),
    "numbered subfolders": ("01/a.mp4 02/a.mp4 2024/a.mp4", {"01": 1, "02": 1, "2024": 1}),
    "two sites": ("x/door/1.mp4 y/door/1.mp4 y/gate/1.mp4", {"gate": 1, "x/door": 1, "y/door": 1}),
    "one stem twice": ("door.mp4 door.avi", {"door": 1, "door (2)": 1}),
    "cards": ("a/DCIM/100MEDIA/1.AVI a/DCIM/101MEDIA/1.AVI b/card1/1.AVI b/card2/1.AVI", {"a": 2, "b": 2}),
    "days in cameras": ("a/2026/03/14/x.mp4 a/2026/03/15/x.mp4 b/2026-03-14/x.mp4", {"a": 2, "b": 1}),
    "cameras in days": ("2026-03-14/a/x.mp4 2026-03-15/a/x.mp4 2026-03-15/b/x.mp4", {"a": 2, "b": 1}),
    "channels in a day": ("2026-03-14/01/x.mp4 2026-03-14/02/x.mp4", {"01": 1, "02": 1}),
    "two recorders": (f"x/ch01_{T0}.mp4 y/ch01_{T1}.mp4", {"x/ch01": 1, "y/ch01": 1}),
    "exports of two days": (f"2026-03-20/ch01_{T0}.mp4 2026-03-21/ch01_{T1}.mp4", {"ch01": 2}),
    "rooms like years": (f"2001/ch01_{T0}.mp4 2002/ch01_{T0}.mp4", {"2001/ch01": 1, "2002/ch01": 1}),
    "dated names in folders": (f"a/VID_{T0}.mp4 a/VID_{T1}.mp4 b/{T0}.mp4", {"a": 2, "b": 1}),
    "dated names in one folder": (f"x/a-{T0}.mp4 x/a-{T1}.mp4 x/b-{T0}.mp4", {"a": 2, "b": 1}),
    "counter after the time": (f"a_{T0}_001.mp4 a_{T1}_002.mp4", {"a": 2}),
    "channel after the time": (f"a_{T0}_101.mp4 a_{T0}_102.mp4", {"a_101": 1, "a_102": 1}),
    "event numbers": (" ".join(f"a/{n}-2026031409{n}000.mkv" for n in range(6)), {"a": 6}),
    "copies": (f"a.mp4 a(1).mp4 ch01_{T0}.mp4 ch01_{T0}(1).mp4 ch01_{T0}.dav", {"a": 1, "ch01": 1}),
    "pictures": ("a.mp4 a.jpg b/2.png b/10.png", {"a": 1, "b": 1}),
    "pictures of two cameras": ("l_1.png l_2.png r_1.png r_2.png", {"l": 1, "r": 1}),
    "camera after the number": ("01_c1.png 02_c1.png 01_c2.png 02_c2.png", {"c1": 1, "c2": 1}),
    "dated pictures": (
        "a/2026-03-14_09-00-00.jpg a/2026-03-14_09-01-00.jpg a/2026-03-14_10-00-00.jpg",
        {"a": 1},
    ),
    "snapshots": (
        "a/x.mp4 a/1.jpg a/2.jpg a/more/1.jpg a/more/2.jpg snapshots/1.jpg snapshots/2.jpg",
        {"a": 1},
    ),
    "a day of snapshots": (f"2026/03/14/a_{T0}.mp4 2026/03/01/a_1.jpg 2026/03/01/a_2.jpg", {"a": 1}),
}


@pytest.mark.parametrize("tree", TREES)
def test_grouping(tmp_path, tree):
    names, expected = TREES[tree]
    assert list(file_counts(scan(plant(tmp_path, *names.split()))).items()) == list(expected.items())


def test_files_given_singly_are_a_camera_each_and_several_folders_likewise(tmp_path, monkeypatch):
    monkeypatch.chdir(plant(tmp_path, "a/v.mp4", "a/w.mp4", "b/v.mp4", "c/notes.txt"))
    assert file_counts(scan(["a/v.mp4", "b/v.mp4", "./a/v.mp4"])) == {"a/v": 1, "b/v": 1}
    assert file_counts(scan(["a", "b/", "a/v.mp4"])) == {"a": 2, "b": 1}
    with_empty = scan(["a", "c"])
    assert file_counts(with_empty) == {"a": 2}
    assert str(tmp_path / "c") in with_empty.notes[0]
    assert scan("b").network.cameras[0].clips[0].source.path == str(tmp_path / "b/v.mp4")


def test_footage_with_no_clock_follows_on_in_natural_order_whatever_its_dates(tmp_path):
    plant(tmp_path, "a/clip10.mp4", "a/Clip2.mp4", "a/clip1.mp4")
    os.utime(tmp_path / "a/clip10.mp4", (0, 0))
    found = scan(tmp_path)
    assert file_names(found) == {"a": ["clip1.mp4", "Clip2.mp4", "clip10.mp4"]}
    (camera,) = found.network.cameras
    assert {camera.origin, *(clip.start for clip in camera.clips)} == {None}


def test_different_files_of_one_name_and_time_stay_two_cameras(tmp_path):
    plant(tmp_path, f"ch01_{T0}.mp4", size=10)
    plant(tmp_path, f"ch01_{T0} (1).mp4", size=11)
    found = scan(tmp_path)
    assert file_counts(found) == {"ch01": 1, "ch01 (2)": 1}
    assert "two cameras" in found.notes[0]


def test_what_is_no_footage_is_counted_by_reason(tmp_path):
    plant(tmp_path, "a.mp4", "._a.mp4", ".Trash/b.mp4", "@eaDir/a.mp4", "a.idx", "list.m3u8", "a.xyz")
    plant(
        tmp_path,
        "out/summary.json",
        "out/index.html",
        "out/skim.mp4",
        "out/keyframes/1.jpg",
        "out/keyframes/2.jpg",
    )
    plant(tmp_path, "out.zarr/zarr.json", "out.zarr/x.mp4", "look/cam1.regions.png", "look/cam2.regions.png")
    plant(tmp_path, "empty.mp4", size=0)
    found = scan(tmp_path)
    assert file_counts(found) == {"a": 1, "empty": 1}
    assert skipped(found) == {
        kinds.HIDDEN: 3,
        kinds.SIDECAR: 1,
        kinds.PLAYLIST: 1,
        kinds.UNKNOWN: 1,
        kinds.OWN: 8,
    }
    assert file_counts(scan(tmp_path / "a.xyz")) == {"a": 1}


def test_footage_beside_a_summary_is_kept(tmp_path):
    plant(
        tmp_path,
        ".mvsum/files.json",
        "skim.mp4",
        "door.mp4",
        "views/gate.mp4",
        "thumbnails/1.jpg",
        "thumbnails/2.jpg",
    )
    assert file_counts(scan(tmp_path)) == {"door": 1, "views": 1}


def test_links_are_followed_once_and_loops_end(tmp_path):
    plant(tmp_path, "input/b/1.mp4", "disk/1.mp4", "outside.mp4")
    links = {"a": "b", "b/loop": "..", "up": "..", "self": "self", "c": "../disk", "b/latest.mp4": "1.mp4"}
    for name, target in (links | {"unmounted": "../gone"}).items():
        (tmp_path / "input" / name).symlink_to(target)
    found = scan(tmp_path / "input")
    assert file_names(found) == {"b": ["1.mp4"], "c": ["1.mp4"]}
    assert skipped(found) == {kinds.LINKED: 5}
    assert [problem.file for problem in found.network.problems] == [str(tmp_path / "input/unmounted")]


def test_an_unreadable_folder_is_a_problem(tmp_path, monkeypatch):
    plant(tmp_path, "a/1.mp4", "b/1.mp4")
    scandir = os.scandir

    def refuse_b(path):  # permissions would not stop a test that runs as root
        if path.endswith("/b"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse_b)
        found = scan(tmp_path)
        with pytest.raises(MvsumError, match="Permission denied"):
            scan(tmp_path / "b")
    assert file_counts(found) == {"a": 1}
    assert [(p.file, "Permission denied" in p.message) for p in found.network.problems] == [
        (f"{tmp_path}/b", True)
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone", "no such file"), ("", "no video found"), ("list.m3u8", "playlist"), ("one.jpg", "picture")],
)
def test_no_footage_is_one_line_naming_the_input(tmp_path, name, cause):
    with pytest.raises(MvsumError, match=cause) as error:
        scan(plant(tmp_path, "list.m3u8", "one.jpg") / name)
    assert str(error.value).startswith(str(tmp_path / name))
    assert error.value.exit_status == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes")
def test_a_name_that_is_no_text_is_a_problem_and_still_prints(tmp_path):
    found = scan(plant(tmp_path, os.fsdecode(b"t\xfcr.mp4"), "yard\n.mp4"))
    assert [camera.name for camera in found.network.cameras] == ["yard\n"]
    [problem] = found.network.problems
    assert problem.file.endswith("t\\udcfcr.mp4") and "rename" in problem.message
    assert all(line.isprintable() for line in found.grouping())


def test_limits(tmp_path, monkeypatch):
    plant(tmp_path, *(f"{number}.mp4" for number in range(1024)))
    assert len(scan(tmp_path).network.cameras) == 1024
    plant(tmp_path, "more.mp4")
    with pytest.raises(MvsumError, match="1,025 cameras, above the limit of 1,024"):
        scan(tmp_path)
    assert file_counts(scan(tmp_path, cameras="more")) == {"more": 1}
    monkeypatch.setattr(walk, "MAX_FILES", 100)
    with pytest.raises(MvsumError, match="limit of 100 files"):
        scan(tmp_path)


@pytest.mark.parametrize("changed", ["a.mp4", "b/2.png"])
def test_stamps_follow_the_content(tmp_path, changed):
    cameras = scan(plant(tmp_path, "a.mp4", "b/10.png", "b/2.png")).network.cameras
    assert cameras[1].clips[0].source.images == ("2.png", "10.png")
    (clip,) = cameras[changed != "a.mp4"].clips
    assert stamp_of(clip.source) == clip.stamp
    os.utime(tmp_path / changed, (1, 1))
    assert stamp_of(clip.source) not in (clip.stamp, None)
    (tmp_path / changed).unlink()
    assert stamp_of(clip.source) is None


@pytest.mark.parametrize(
    "url", ["memory://key:hunter2@bucket/a", "memory://key:hun/ter2@bucket", "memory://bucket/a?sig=hunter2"]
)
def test_credentials_in_a_url_are_refused_unseen(url):
    with pytest.raises(UsageError, match="credentials") as error:
        scan(url)
    assert "ter2" not in str(error.value)
