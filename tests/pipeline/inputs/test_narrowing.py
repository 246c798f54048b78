import math
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trees import file_counts, file_names, frigate_names, plant, utc

from mvsum.inputs import listing
from mvsum.inputs.scan import scan
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.times import on_day_of

FIRST = datetime(2026, 2, 26, 22, 7)
ZONE = "America/New_York"
ARCHIVES = {
    "frigate": "recordings/{s:%Y-%m-%d/%H}/{c}/{s:%M.%S}.mp4",
    "dahua": "{s:%Y-%m-%d}/{c}/dav/{s:%H/%H.%M.%S}-{e:%H.%M.%S}[R][0@0][0].dav",
    "ftp": "{c}/{s:%Y/%m/%d}/{c}_00_{s:%Y%m%d%H%M%S}.mp4",
}


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    """Five days of two cameras, of which the gate begins on the second."""
    root = tmp_path_factory.mktemp("archives")
    step = timedelta(minutes=97)
    for name, template in ARCHIVES.items():
        for index in range(75):
            for camera in ["door", "gate"][: 1 + (index > 4)]:
                start = FIRST + index * step
                plant(root / name, template.format(s=start, e=start + step, c=camera))
    return {name: (root / name, scan(root / name, timezone=ZONE).network) for name in ARCHIVES}


@pytest.fixture
def listed(monkeypatch):
    folders, entries_in = [], listing.entries_in
    monkeypatch.setattr(listing, "entries_in", lambda folder: folders.append(folder) or entries_in(folder))
    return folders


@pytest.mark.parametrize("name", ARCHIVES)
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(minute=st.integers(0, 70 * 97), minutes=st.integers(100, 2000), is_wall=st.booleans())
def test_narrowing_keeps_every_file_of_the_period_and_each_origin(archives, name, minute, minutes, is_wall):
    root, whole = archives[name]
    zero = whole.cameras[0].origin
    start, end = zero + 60 * minute, zero + 60 * (minute + minutes)
    base = 0 if is_wall else zero
    narrowed = {
        c.name: c for c in scan(root, start=start - base, end=end - base, timezone=ZONE).network.cameras
    }
    for camera in whole.cameras:
        seconds = 10 if name == "frigate" else 97 * 60
        wanted = {c.source.path for c in camera.clips if c.start < end and c.start + seconds > start}
        if wanted:
            found = narrowed[camera.name]
            assert (found.origin, found.shift_seconds) == (camera.origin, camera.shift_seconds)
            assert found.window == (start - camera.origin, end - camera.origin)
            assert wanted <= {clip.source.path for clip in found.clips}
            assert len(found.clips) <= len(wanted) + 1


@pytest.mark.parametrize("period", [("2026-03-20", "2026-03-21"), ("19d5h", "20d5h")])
def test_one_day_of_a_month_lists_little_else(tmp_path, listed, period):
    plant(tmp_path, *frigate_names(["door", "gate"], datetime(2026, 3, 1), 30 * 8, step_seconds=3 * 3600))
    found = scan(tmp_path, start=period[0], end=period[1], timezone=ZONE)
    assert file_counts(found) == {"door": 8, "gate": 8}
    assert found.network.cameras[0].origin == utc("2026-03-01")
    hours = {folder.split("recordings/")[1][:13] for folder in listed if folder.endswith("door")}
    assert len(hours) <= 8 + 4
    assert found.pruned_folders > 25


def test_folders_dated_by_their_export_are_not_left_out(tmp_path):
    plant(tmp_path, "2026-03-20/ch01_20260301090000.mp4", "2026-03-25/ch01_20260314090000.mp4")
    found = scan(tmp_path, start="2026-03-14 09:00", end="2026-03-15")
    assert file_names(found) == {"ch01": ["ch01_20260314090000.mp4"]}


@pytest.mark.parametrize("folder", ["%Y-%m-%d", "%Y/%m/%d"])
def test_a_file_is_found_in_the_folder_of_a_later_day(tmp_path, folder):
    days = [datetime(2026, 3, day, 9) for day in (12, 13, 14, 15)]
    plant(tmp_path, *(f"{day:{folder}}/door_{day:%Y%m%d%H%M%S}.mp4" for day in days))
    plant(tmp_path, f"{datetime(2026, 3, 16):{folder}}/door_20260314200000.mp4")
    found = scan(tmp_path, start="2026-03-14 09:00", end="2026-03-15")
    assert file_names(found) == {"door": ["door_20260314090000.mp4", "door_20260314200000.mp4"]}


def test_channels_numbered_like_hours_are_not_left_out(tmp_path):
    plant(tmp_path / "2026-03-14", "01/20260314_010000.mp4", "15/20260314_010000.mp4")
    assert sum(file_counts(scan(tmp_path, end="2026-03-14 02:00")).values()) == 2


def test_an_offset_is_on_the_shared_timeline(tmp_path):
    plant(tmp_path, "a.20260314_090000.mp4", "b.20260314_090030.mp4", "b.20260314_091000.mp4")
    found = scan(tmp_path, start="40s", end="2m", cameras=["B"])
    (camera,) = found.network.cameras
    assert (camera.name, camera.shift_seconds, camera.window, len(camera.clips)) == ("b", 30, (10, 90), 1)


def test_footage_with_no_clock_takes_offsets_only(tmp_path):
    plant(tmp_path, "door.mp4")
    assert scan(tmp_path, start="1m").network.cameras[0].window == (60, math.inf)
    with pytest.raises(UsageError, match=r"'door'.*no wall clock"):
        scan(tmp_path, start="-24h")


def test_a_camera_with_nothing_in_the_period_is_named(tmp_path):
    plant(
        tmp_path,
        *frigate_names(["door"], FIRST, 12),
        *frigate_names(["gate"], FIRST + timedelta(minutes=5), 1),
    )
    found = scan(tmp_path, start="30s", end="1m")
    assert file_names(found) == {"door": ["07.30.mp4", "07.40.mp4", "07.50.mp4"], "gate": []}
    assert "gate" in found.notes[0]
    with pytest.raises(MvsumError, match=r"no footage from 2026-03-01.*begins at 2026-02-26T22:07"):
        scan(tmp_path, start="2026-03-01", timezone="UTC")
    with pytest.raises(UsageError, match="did you mean 'gate'"):
        scan(tmp_path, cameras=["gaet"])


def test_a_time_of_day_is_on_the_day_that_fits_the_footage(tmp_path):
    plant(tmp_path / "night", *frigate_names(["door"], datetime(2026, 3, 14, 20), 10, step_seconds=3600))
    (camera,) = scan(tmp_path / "night", start="23:00", end="02:00", timezone="UTC").network.cameras
    assert (camera.window, len(camera.clips)) == ((3 * 3600, 6 * 3600), 3)
    plant(tmp_path / "week", *frigate_names(["door"], datetime(2026, 3, 14, 9), 7, step_seconds=86400))
    for period in ({"start": "09:00"}, {"end": "09:00"}):
        with pytest.raises(UsageError, match=r"needs a date.*2026-03-14 to 2026-03-20"):
            scan(tmp_path / "week", timezone="UTC", **period)
    week, now = (utc("2026-03-14"), utc("2026-03-20 12:00")), utc("2026-03-20 12:05")
    assert on_day_of(week, "09:00", "UTC", now).seconds == utc("2026-03-20 09:00")


def test_only_unreadable_folders_of_the_selection_are_problems(tmp_path, monkeypatch):
    plant(tmp_path, *frigate_names(["door", "gate"], datetime(2026, 3, 1), 4, step_seconds=86400))
    entries_in = listing.entries_in

    def refuse_some(folder):
        if folder.endswith(("03-01", "03-04/00/gate")):
            raise PermissionError(13, "Permission denied")
        return entries_in(folder)

    monkeypatch.setattr(listing, "entries_in", refuse_some)
    for options, count in [
        ({}, 2),
        ({"start": "2026-03-03"}, 1),
        ({"start": "2026-03-03", "cameras": "door"}, 0),
    ]:
        assert len(scan(tmp_path, timezone="UTC", **options).network.problems) == count
