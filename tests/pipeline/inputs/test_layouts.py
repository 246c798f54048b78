import os
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trees import file_counts, file_names, frigate_names, plant, skipped, utc

from mvsum.inputs import kinds
from mvsum.inputs.layouts import LAYOUTS, read_folder, user_layout
from mvsum.inputs.scan import scan
from mvsum.model.errors import UsageError

BERLIN = "Europe/Berlin"
# Layout: the path of a file from s to e, and the camera that it names.
WRITERS = {
    "Frigate": ("recordings/{s:%Y-%m-%d/%H}/{c}/{s:%M.%S}.mp4", "{c}"),
    "Tesla": (
        "TeslaCam/SentryClips/{e:%Y-%m-%d_%H-%M-%S}/{s:%Y-%m-%d_%H-%M-%S}-left_repeater.mp4",
        "left_repeater",
    ),
    "Dahua export": ("{c}_ch3_main_{s:%Y%m%d%H%M%S}_{e:%Y%m%d%H%M%S}.dav", "{c}_ch3"),
    "Dahua or Amcrest card": ("{s:%Y-%m-%d}/001/dav/{s:%H/%H.%M.%S}-{e:%H.%M.%S}[M][0@0][0].dav", ""),
    "Hikvision export": ("ch01_{s:%Y%m%d%H%M%S}.mp4", "ch01"),
    "Reolink card": ("Mp4Record/{s:%Y-%m-%d}/RecM02_{s:%Y%m%d_%H%M%S}_{e:%H%M%S}_6D28808_1A468F9.mp4", ""),
    "Reolink FTP": ("{s:%Y/%m/%d}/{c}_00_{s:%Y%m%d%H%M%S}.mp4", "{c}"),
    "Blue Iris": ("{c}.{s:%Y%m%d_%H%M%S}.mp4", "{c}"),
    "date and time in the name": ("{c} {s:%Y-%m-%d %H.%M.%S}.mkv", "{c}"),
    "twelve hours": ("{c} {s:%Y-%m-%d %I.%M.%S %p}.mp4", "{c}"),
    "macOS": ("{c} {s:%Y-%m-%d} at {s:%I.%M.%S}\u202f{s:%p}.mov", "{c}"),
    "Synology": ("{s:%Y%m%d%p}/{c}-{s:%Y%m%d-%H%M%S}-{posix}123-{s.minute}.mp4", "{c}"),
    "Blink": ("{s:%y-%m/%y-%m-%d/%H-%M-%S}_{c}_{s.minute:03}.mp4", "{c}"),
    "UniFi Protect": (
        "{c} {s.month}-{s.day}-{s:%Y, %H.%M.%S} GMT+1 - {e.month}-{e.day}-{e:%Y, %H.%M.%S} GMT+1.mp4",
        "{c}",
    ),
    "motionEye": ("{s:%Y-%m-%d/%H-%M-%S}.mp4", ""),
    "Xiaomi": ("{s:%Y%m%d%H/%MM%SS}_{posix}.mp4", ""),
    "Amcrest": ("{s:%Y-%m-%d/%Hhour/mp4/%H.%M.%S}-{e:%H.%M.%S}[M][0@0][0].mp4", ""),
    "Yi": ("record/{s:%YY%mM%dD%HH/%MM%SS}60.mp4", ""),
    "month by name": ("{c} {s:%d %b %Y %H.%M.%S}.mp4", "{c}"),
    "month first": ("{c} {s:%B} {s.day}, {s:%Y at %I.%M.%S %p}.mp4", "{c}"),
    "time first": ("{c}_{s:%H-%M-%S_%Y-%m-%d}.mp4", "{c}"),
    "day first": ("{c}_{s:%d.%m.%Y_%H-%M-%S}.avi", "{c}"),
    "a folder a field": ("{s:%Y/%m/%d/%H/%M/%S}.mp4", ""),
    "a folder an event": ("{s:%Y-%m-%d/%H-%M-%S}/video.mp4", ""),
    "time after the camera": ("{s:%Y/%m/%d}/{c}_{s:%H-%M-%S}.mkv", "{c}"),
}
HAS_END = {"Dahua export", "Dahua or Amcrest card", "Reolink card", "UniFi Protect", "Amcrest"}
moments = st.datetimes(datetime(2015, 1, 1), datetime(2033, 1, 1)).map(lambda m: m.replace(microsecond=0))
camera_names = st.from_regex(r"[A-Za-zÄé門][A-Za-z0-9 _\[\]=<>+-]{0,10}[a-z]", fullmatch=True)
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def written(layout, start, end, camera):
    posix = int(start.replace(tzinfo=UTC).timestamp()) - 3600
    return WRITERS[layout][0].format(s=start, e=end, c=camera, posix=posix)


def read(path, layouts=LAYOUTS):
    folder, _, name = f"/disk/{path}".rpartition("/")
    (named,) = read_folder(folder, [name], layouts)
    return named and named.says


@pytest.mark.parametrize("layout", WRITERS)
@quick
@given(start=moments, seconds=st.integers(1, 7200), camera=camera_names)
def test_a_name_reads_back_as_written(layout, start, seconds, camera):
    end = start + timedelta(seconds=seconds)
    named = read(written(layout, start, end, camera))
    assert (named.camera, named.start) == (WRITERS[layout][1].format(c=camera), start)
    assert named.end == (end.time() if layout in HAS_END else None)


@quick
@given(
    start=moments,
    camera=camera_names,
    codes=st.permutations(["%Y", "%m", "%d", "%H", "%M", "%S"]),
    marks=st.lists(
        st.sampled_from(["", "-", "_", ".", "/", "[", "(", " ", "+", "%%"]), min_size=6, max_size=6
    ),
)
def test_a_users_pattern_reads_what_strftime_writes(start, camera, codes, marks):
    pattern = "{camera}~" + "".join(mark + code for mark, code in zip(marks, codes, strict=True))
    named = read(start.strftime(pattern).replace("{camera}", camera) + ".mp4", [user_layout(pattern)])
    assert (named.camera, named.start) == (camera, start)


@quick
@given(st.text("0123456789_-.TZ+ chRecM[]()", max_size=60))
def test_any_name_is_read_or_left_alone(stem):
    named = read(f"{stem}.mp4")
    assert named is None or 1900 <= named.start.year < 2100


@pytest.mark.parametrize("layout", WRITERS)
def test_files_over_midnight_are_one_camera_from_any_level_of_the_tree(tmp_path, layout):
    starts = [datetime(2025, 12, 31, 23, 58, 30) + timedelta(minutes=minute) for minute in range(3)]
    paths = [written(layout, start, start + timedelta(minutes=1), "door") for start in starts]
    root = plant(tmp_path / "site", *paths)
    name = WRITERS[layout][1].format(c="door") or ("001" if "/001/" in paths[0] else "site")
    origin = utc("2025-12-31 23:58:30") - (0 if layout == "Frigate" else 3600)
    (camera,) = scan(root, timezone=BERLIN).network.cameras
    assert (camera.name, camera.origin) == (name, origin)
    assert [clip.start - origin for clip in camera.clips] == [0, 60, 120]
    assert [clip.seconds for clip in camera.clips] == [60, 60, 60 if layout in HAS_END else None]
    first = root / paths[0]
    for level in [first, *(parent for parent in first.parents if parent.is_relative_to(root))]:
        assert [(c.name, c.origin) for c in scan(level, timezone=BERLIN).network.cameras] == [(name, origin)]


@pytest.mark.parametrize(
    ("name", "camera", "start"),
    [
        ("door_2026-03-14T09-00-00Z.mp4", "door", "09:00:00"),
        ("door_2026-03-14T09:00:00-05:00.mp4", "door", "14:00:00"),
        ("door.20260314_090000Z.mp4", "door", "09:00:00"),
        ("20260314_090000_Zoo.mp4", "Zoo", "08:00:00"),
        ("door_20260314_090000-0500.mp4", "door", "08:00:00"),
        ("door_20260314_090000.250.mp4", "door", "08:00:00.25"),
        ("2026_0314_090000_001F.MP4", "F", "08:00:00"),
        ("door 2026-03-14 12.05.00 AM UTC.mp4", "door", "00:05:00"),
        ("door 3-14-2026, 9.00.00pm CET - 3-14-2026, 9.01.00pm CET.mp4", "door", "20:00:00"),
        ("door 14-03-2026 09.00.00 GMT-5.mp4", "door", "14:00:00"),
        ("door_2026-03-14_09-30.mp4", "door", "08:30:00"),
        ("door_260314_090000.mp4", "door", "08:00:00"),
        ("door_1773478800.mp4", "door", "09:00:00"),
        ("door/record/20260314/09/56.mp4", "door", "08:56:00"),
        ("door_2026-03-14/09-56-00.mp4", "door", "08:56:00"),
        ("door/26/03/14/09/56/00/27-video.mp4", "door", "08:56:00"),
        ("door/20260314/095600.mp4", "door", "08:56:00"),
        ("door/2026-03-14/09hour/mp4/56.00-57.00[M][0@0][0].mp4", "door", "08:56:00"),
        ("door_2026-03-14_09-00-00_2026-03-14_09-10-00.mp4", "door", "08:00:00"),
    ],
)
def test_dates_in_other_names(tmp_path, name, camera, start):
    (found,) = scan(plant(tmp_path, name), timezone=BERLIN).network.cameras
    assert (found.name, found.origin) == (camera, utc(f"2026-03-14 {start}"))


@pytest.mark.parametrize(
    "names",
    [
        "ch01_20260230090000",
        "2026-03-14/000001 2026-03-14/000002",
        "2026-03-14/IMG_000123 2026-03-14/IMG_000124",
        "2026-03-14/IMG_0956",
        "20260314_0001 20260314_0002",
        "20260314_0159 20260314_0160",
        "2026-03-14/12/12-video",
        "2026-03-14/1035/1035-video",
        "2026-03-14/a/b/c/take_123456",
        "2026-03-20_18-00-00/IMG_0001 2026-03-20_18-00-00/IMG_0002",
        "ch01_00000000072000000",
    ],
)
def test_digits_that_are_no_time_give_none(tmp_path, names):
    found = scan(plant(tmp_path, *(f"{name}.mp4" for name in names.split())))
    assert [camera.origin for camera in found.network.cameras] == [None]


@pytest.mark.parametrize(
    ("dates", "first", "is_guess"),
    [
        ("3-4-2026 3-14-2026", "2026-03-04", False),
        ("04-03-2026 14-03-2026", "2026-03-04", False),
        ("04-03-2026 05-03-2026", "2026-03-04", False),
        ("25-03-26 26-03-26", "2026-03-25", False),
        ("3-4-2026", "2026-03-04", True),
    ],
)
def test_a_cameras_dates_are_all_read_in_one_order(tmp_path, dates, first, is_guess):
    found = scan(plant(tmp_path, *(f"door {day} 09.00.00.mp4" for day in dates.split())), timezone="UTC")
    assert [camera.origin for camera in found.network.cameras] == [utc(f"{first} 09:00")]
    assert any("2026-04-03" in note for note in found.notes) == is_guess


def test_gopro_is_ordered_by_recording_then_chapter(tmp_path):
    order = ["GX010007.MP4", "GX020007.MP4", "GX010008.MP4"]
    for card in ("left", "right"):
        plant(tmp_path / card / "DCIM/100GOPRO", *order, "GL010007.LRV", "GX010007.THM")
    found = scan(tmp_path)
    assert file_names(found) == {"left": order, "right": order}
    assert skipped(found) == {kinds.SUBSTREAM: 2, kinds.SIDECAR: 2}
    plant(tmp_path, "left/DCIM/100GOPRO/GL030007.LRV")
    assert file_names(scan(tmp_path))["left"] == [*order[:2], "GL030007.LRV", order[2]]


def test_a_substream_is_used_only_where_the_main_stream_is_missing(tmp_path):
    names = [
        "RecM02_20260314_090000_090030_A",
        "RecS02_20260314_085959_090031_B",
        "RecS02_20260314_100000_100030_C",
    ]
    found = scan(plant(tmp_path / "drive/Mp4Record/2026-03-14", *(f"{name}.mp4" for name in names)))
    assert file_names(found) == {"drive": [f"{names[0]}.mp4", f"{names[2]}.mp4"]}
    assert skipped(found) == {kinds.SUBSTREAM: 1}


def test_a_minute_saved_twice_by_a_tesla_counts_once(tmp_path):
    name = "2026-03-14_09-00-00-front.mp4"
    plant(tmp_path, f"TeslaCam/RecentClips/{name}", size=5)
    saved = plant(
        tmp_path / "TeslaCam/SavedClips/2026-03-14_09-05-00", name, "event.mp4", "event.json", "thumb.png"
    )
    found = scan(tmp_path)
    assert [clip.source.path for camera in found.network.cameras for clip in camera.clips] == [
        str(saved / name)
    ]
    assert skipped(found) == {kinds.DUPLICATE: 1, kinds.BY_PRODUCT: 1, kinds.SIDECAR: 1, kinds.SNAPSHOT: 1}


def test_frigates_previews_and_exports_are_no_cameras(tmp_path):
    plant(
        tmp_path,
        *frigate_names(["door"], datetime(2026, 3, 14), 2),
        "clips/previews/door/1-2.mp4",
        "exports/a.mp4",
    )
    assert file_counts(scan(tmp_path)) == {"door": 2}


def test_a_file_still_being_written_has_no_end(tmp_path):
    (camera,) = scan(plant(tmp_path, "RecM02_20260314_150000_000000_0.mp4")).network.cameras
    assert camera.clips[0].seconds is None


def night_of_the_change(root, template, keep_dates, step_seconds=420):
    """Four hours of files without a gap, over the hour that Berlin repeats."""
    starts = [utc("2026-10-24 23:00") + step_seconds * index for index in range(4 * 3600 // step_seconds)]
    for index, start in enumerate(starts):
        s, e = (datetime.fromtimestamp(moment, ZoneInfo(BERLIN)) for moment in (start, start + step_seconds))
        name = template.format(s=s, e=e, dst="DST" if s.dst() else "")
        if (root / name).exists():
            name = name.replace(".mp4", " (1).mp4")
        plant(root, name, size=10 + index)
        if keep_dates:
            os.utime(root / name, (start + step_seconds,) * 2)
    return starts


@pytest.mark.parametrize(
    ("template", "keep_dates", "step_seconds", "is_guess"),
    [
        ("RecM02_{dst}{s:%Y%m%d_%H%M%S}_{e:%H%M%S}_0.mp4", False, 420, False),
        ("ch01_{s:%Y%m%d%H%M%S}.mp4", True, 420, False),
        ("ch01_{s:%Y%m%d%H%M%S}.mp4", False, 420, True),
        ("ch01_{s:%Y%m%d%H%M%S}.mp4", False, 600, True),
        ("NVR_ch1_main_{s:%Y%m%d%H%M%S}_{e:%Y%m%d%H%M%S}.dav", False, 420, True),
    ],
)
def test_the_repeated_hour_keeps_both_passes(tmp_path, template, keep_dates, step_seconds, is_guess):
    starts = night_of_the_change(tmp_path, template, keep_dates, step_seconds)
    found = scan(tmp_path, timezone=BERLIN)
    (camera,) = found.network.cameras
    assert [clip.start for clip in camera.clips] == starts
    assert [int(clip.stamp.split("-")[0]) - 10 for clip in camera.clips] == list(range(len(starts)))
    assert {clip.seconds for clip in camera.clips[:-1]} == {step_seconds}
    assert bool(found.notes) == is_guess


def test_a_recorder_that_keeps_no_summer_time_needs_a_fixed_zone(tmp_path):
    plant(tmp_path, "late/ch01_20260329020000.mp4", "late/ch01_20260329031000.mp4")
    assert scan(tmp_path / "late", timezone=BERLIN).network.cameras[0].clips[0].seconds == 600
    plant(tmp_path, *(f"never/ch01_20260329{hour:02}3000.mp4" for hour in (1, 2, 3)))
    with pytest.raises(UsageError, match="fixed time zone"):
        scan(tmp_path / "never", timezone=BERLIN)
    assert file_counts(scan(tmp_path / "never", timezone="UTC+1")) == {"ch01": 3}
