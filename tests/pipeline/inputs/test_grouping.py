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
    "numbered cameras": (
        "View_001.mp4 View_002.mp4 room101.mp4 room102.mp4",
        dict.fromkeys(["room101", "room102", "View_001", "View_002"], 1),
    ),
    "numbered clips": ("door_001.mp4 door_002.mp4 yard_001.mp4", {"door": 2, "yard": 1}),
    "front and rear": ("FILE0001F.MOV FILE0001R.MOV FILE0002F.MOV FILE0002R.MOV", {"F": 2, "R": 2}),
    "Hikvision": (
        " ".join(f"x/ch0{c}_000000000{n}000000.mp4" for c in (1, 2) for n in (72, 73)),
        {"ch01": 2, "ch02": 2},
    ),
    "ZoneMinder": (
        " ".join(f"{n % 2 + 1}/2026-03-1{n // 10 % 3}/{n}/{n}-video.mp4" for n in (9, 12, 2026, 2735)),
        {"1": 2, "2": 2},
    ),
    "Blink": (
        " ".join(f"26-03/26-03-1{d}/09-5{n}-00_{c}_00{n}.mp4" for d in (4, 5) for n in (1, 2) for c in "ab"),
        {"a": 4, "b": 4},
    ),
    "Wyze": (
        "a/record/20260314/09/56.mp4 a/record/20260314/10/00.mp4 b/record/20260314/09/56.mp4",
        {"a": 2, "b": 1},
    ),
    "pictures on a card": (
        "a/DCIM/100MEDIA/1.jp2 a/DCIM/100MEDIA/2.jp2 a/DCIM/101MEDIA/1.gif a/DCIM/101MEDIA/2.gif",
        {"a": 2},
    ),
    "main and sub": (
        f"a.mp4 a_sub.mp4 b.mp4 b.LRF c/main/{T0}.mp4 c/sub/{T0}.mp4 d_sub.mp4",
        {"a": 1, "b": 1, "c": 1, "d_sub": 1},
    ),
    "Dahua streams": (
        f"N_ch1_main_{T0}_{T1}.dav N_ch1_extra1_{T0}_{T1}.dav N_ch2_sub_{T0}_{T1}.dav",
        {"N_ch1": 1, "N_ch2": 1},
    ),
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
    "short counter after the time": (f"a_{T0}-1.mp4 a_{T1}-2.mp4", {"a": 2}),
    "days among words": (f"a_2026-03-14/VID_{T0}.mp4 a_2026-03-15/VID_{T1}.mp4", {"a": 2}),
    "channel after the time": (f"a_{T0}_101.mp4 a_{T0}_102.mp4", {"a_101": 1, "a_102": 1}),
    "event numbers": (" ".join(f"a/{n}-2026031409{n}000.mkv" for n in range(6)), {"a": 6}),
    "copies": (f"a.mp4 a(1).mp4 ch01_{T0}.mp4 ch01_{T0}(1).mp4 ch01_{T0}.dav", {"a": 1, "ch01": 1}),
    "pictures": ("a.mp4 a.jpg b/2.png b/10.png", {"a": 1, "b": 1}),
    "pictures of two cameras": ("l_1.png l_2.png r_1.png r_2.png", {"l": 1, "r": 1}),
    "camera after the number": ("01_c1.png 02_c1.png 01_c2.png 02_c2.png", {"c1": 1, "c2": 1}),
    "dated pictures": (
        "a/2026-03-14_09-00-00.jpg a/2026-03-14_09-01-00.jpg a/2026-03-14_10-00-00.jpg",
        {"a": 3},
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


@pytest.mark.parametrize("pattern", ["IMG_{:04}.MP4", "SUNP{:04}.AVI", "{:05}.MTS", "clip{}.mp4"])
@pytest.mark.parametrize("folder", ["trail", "trail/DCIM/100MEDIA", "trail/100MEDIA"])
def test_numbered_clips_are_one_camera_named_after_its_folder(tmp_path, pattern, folder):
    names = [pattern.format(number) for number in (9, 10, 12)]
    card = plant(tmp_path / folder, *names)
    assert file_names(scan(card)) == file_names(scan([card / name for name in names])) == {"trail": names}


def test_a_file_url_is_percent_decoded(tmp_path):
    folder = plant(tmp_path / "Tür 100% #1?", "a.mp4")
    assert scan(folder.as_uri()).network.cameras[0].clips[0].source.path == str(folder / "a.mp4")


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
        "closeups/001-1.jpg",
        "closeups/001-2.jpg",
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


def test_a_closed_format_says_how_to_export_it(tmp_path):
    with pytest.raises(MvsumError, match=r"door.20260314_090000.bvr: .*Blue Iris.*export"):
        scan(plant(tmp_path, "door.20260314_090000.bvr"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes")
def test_a_name_that_is_no_text_is_a_problem_and_still_prints(tmp_path):
    found = scan(plant(tmp_path, os.fsdecode(b"t\xfcr.mp4"), "yard\n.mp4"))
    assert [camera.name for camera in found.network.cameras] == ["yard\n"]
    [problem] = found.network.problems
    assert problem.file.endswith("t\\udcfcr.mp4") and "rename" in problem.message
    assert all(line.isprintable() for line in found.grouping())


def test_limits(tmp_path, monkeypatch):
    plant(tmp_path, *(f"{number // 100}-{number % 100}.mp4" for number in range(1024)))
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
