"""Files that a scan must open: overlaps, sub streams, several video streams, photos."""

import os
import random
from datetime import datetime, timedelta

import pytest
from PIL import Image
from trees import file_counts, file_names, film, photo, skipped, utc

from mvsum.inputs import headers, kinds
from mvsum.inputs.scan import scan
from mvsum.inputs.stamps import stamp_of
from mvsum.model.errors import UsageError

NINE = datetime(2026, 3, 14, 9)


def at(seconds, template="VID_%Y%m%d_%H%M%S.mp4"):
    return (NINE + timedelta(seconds=seconds)).strftime(template)


def starts(found, of="clips"):
    zero = utc("2026-03-14 09:00")
    return {c.name: [round(clip.start - zero, 3) for clip in getattr(c, of)] for c in found.network.cameras}


def network(folder, text):
    (folder / "site.toml").write_text(text)
    return scan(folder / "site.toml", timezone="UTC")


def test_a_file_that_overlaps_another_is_a_further_camera_on_the_same_clock(tmp_path):
    for start, seconds in [(0, 60), (5, 50), (59, 10), (100, 10)]:
        film(tmp_path / at(start), seconds)
    found = scan(tmp_path, timezone="UTC", cameras="VID")
    assert starts(found) == {"VID": [0, 59, 100], "VID (overlap 1)": [5]}
    assert len({(camera.origin, camera.shift_seconds) for camera in found.network.cameras}) == 1
    assert starts(scan(tmp_path, timezone="UTC", start="30s", end="40s")) == {
        "VID": [0],
        "VID (overlap 1)": [5],
    }
    assert starts(scan(tmp_path, timezone="UTC", start="100s")) == {"VID": [100]}


def test_a_clock_set_back_is_found_in_a_long_archive_by_opening_few_files(tmp_path, monkeypatch):
    data = film(tmp_path / at(0), 10).read_bytes()
    for start in [*range(0, 5000, 10), *range(4975, 6000, 10)]:
        (tmp_path / at(start)).write_bytes(data)
    opened, read = [], headers._read
    monkeypatch.setattr(headers, "_read", lambda path: opened.append(path) or read(path))
    first, second = starts(scan(tmp_path, timezone="UTC")).values()
    assert second == [4975, 4985, 4995]
    assert len(first) == 600 and len(opened) < 60


def test_files_placed_by_their_headers_do_not_hide_each_other(tmp_path):
    film(tmp_path / "a/1.mp4", 30, created="2026-03-14T09:00:00Z")
    film(tmp_path / "a/2.mp4", 30, created="2026-03-14T09:00:10Z")
    found = network(tmp_path, 'cameras.a = {files = "a", start = "header"}')
    assert starts(found) == {"a": [0], "a (overlap 1)": [10]}


def test_a_sub_stream_is_recorded_and_fills_what_the_main_stream_lacks(tmp_path):
    frigate = "%Y-%m-%d/%H/{}/%M.%S.mp4"
    for start in (0, 10, 30):
        film(tmp_path / at(start, frigate.format("door")), 10)
    for start, seconds in [(0, 20), (20, 10), (30, 20)]:
        film(tmp_path / at(start, frigate.format("door_sub")), seconds, sizes=[(16, 16)])
    found = scan(tmp_path)
    assert starts(found) == {"door": [0, 10, 20, 30], "door (overlap 1)": [30]}
    assert starts(found, "sub_clips") == {"door": [0, 20, 30], "door (overlap 1)": []}
    assert ["door_sub" in clip.source.path for clip in found.network.cameras[0].clips] == [0, 0, 1, 0]
    assert skipped(found) == {kinds.SUBSTREAM: 1}


def test_a_sub_stream_stands_in_for_a_damaged_main_file(tmp_path):
    (tmp_path / "door.mp4").write_bytes(b"damaged")
    film(tmp_path / "door_sub.mp4", 10)
    assert file_names(scan(tmp_path)) == {"door": ["door.mp4"], "door (overlap 1)": ["door_sub.mp4"]}


def test_a_network_file_names_the_sub_stream(tmp_path):
    for name in ("big/1.mp4", "big/2.mp4", "small/a.mp4", "small/b.mp4"):
        film(tmp_path / name, 5)
    found = network(tmp_path, 'inputs = "."\ncameras.door = {recorded_as = "big", sub = "small"}')
    assert file_names(found) == {"door": ["1.mp4", "2.mp4"]}
    assert [clip.source.path[-5:] for clip in found.network.cameras[0].sub_clips] == ["a.mp4", "b.mp4"]


def test_each_video_stream_is_a_camera(tmp_path):
    film(tmp_path / "dash" / at(0), 5, sizes=[(16, 16), (32, 32)])
    film(tmp_path / "dash" / at(5), 5)

    def streams(found):
        return {c.name: [clip.source.stream for clip in c.clips] for c in found.network.cameras}

    assert streams(scan(tmp_path)) == {"dash": [0, None], "dash (stream 2)": [1]}
    text = 'cameras.front = {files = "dash", stream = 1}\ncameras.rear = {files = "dash", stream = 2}'
    assert streams(network(tmp_path, text)) == {"front": [0, None], "rear": [1]}
    with pytest.raises(UsageError, match=r"cameras.rear.stream: .*no video stream 3"):
        network(tmp_path, text.replace("2", "3"))


def test_photos_keep_their_own_times_across_a_cards_folders(tmp_path):
    card = tmp_path / "trail/DCIM"
    for number, seconds in enumerate([0, 0, 1, 5400, None, 5402]):
        photo(
            card / f"100MEDIA/IMG_{number:04}.JPG", seconds is not None and NINE + timedelta(seconds=seconds)
        )
    photo(card / "101MEDIA/IMG_0001.JPG", NINE + timedelta(hours=4), offset="+01:00")
    film(card / "100MEDIA/IMG_0007.MP4", 2)
    found = scan(tmp_path, timezone="UTC")
    assert file_counts(found) == {"trail": 1, "trail (2)": 7}
    clips = found.network.cameras[1].clips
    assert [clip.start - clips[0].start for clip in clips] == [0, 0.5, 1, 5400, 5400.5, 5402, 10800]
    assert clips[0].start == utc("2026-03-14 09:00")
    assert all(stamp_of(clip.source) == clip.stamp for clip in clips)
    assert "IMG_0004.JPG" in found.notes[0]


def test_a_stated_image_rate_overrides_exif(tmp_path):
    for number in range(3):
        photo(tmp_path / f"p/{number}.jpg", NINE + timedelta(hours=number))
    (camera,) = network(tmp_path, 'inputs = "p"\nimage_rate = 2').network.cameras
    assert (camera.origin, [clip.seconds for clip in camera.clips]) == (None, [1.5])


def test_animated_gifs_are_videos_and_still_ones_a_sequence(tmp_path):
    frames = [Image.new("L", (8, 8), grey) for grey in (0, 200)]
    for folder, more in [("moving", frames[1:]), ("still", [])]:
        (tmp_path / folder).mkdir()
        for number in (1, 2):
            frames[0].save(tmp_path / folder / f"{number}.gif", save_all=True, append_images=more)
    assert file_names(scan(tmp_path)) == {"moving": ["1.gif", "2.gif"], "still": ["still"]}


@pytest.mark.parametrize(("ends", "expected"), [((10, 3610), [0, 3600]), ((7200, 7201), None)])
def test_file_dates_give_the_time_of_day_only_if_they_fit(tmp_path, ends, expected):
    for event, end in enumerate(ends, 2735):
        path = film(tmp_path / f"1/2026-03-14/{event}/{event}-video.mp4", 10)
        os.utime(path, (utc("2026-03-14 09:00") + end,) * 2)
    found = scan(tmp_path, timezone="UTC")
    assert starts(found) == {"1": expected} if expected else found.network.cameras[0].origin is None


TEMPLATES = [
    "recordings/%Y-%m-%d/%H/{c}/%M.%S.mp4",
    "{c}/%Y-%m-%d/%H-%M-%S.mp4",
    "{c} %Y-%m-%d %I.%M.%S %p.mkv",
    "{c}/VID_%Y%m%d_%H%M%S.mp4",
    "2026-03-16/{c}.%Y%m%d_%H%M%S.mp4",
    "TeslaCam/RecentClips/%Y-%m-%d_%H-%M-%S-front.mp4",
    "{c}/Mp4Record/%Y-%m-%d/Rec{stream}02_%Y%m%d_%H%M%S_{end}_0.mp4",
    "%y-%m-%d/%H-%M-%S_{c}_00{n}.mp4",
    "{c}/DCIM/100GOPRO/GX01000{n}.MP4",
    "{c}/DCIM/100GOPRO/GL01000{n}.LRV",
    "IMG_000{n}.MP4",
    "{c}/%Y-%m-%d/{n}00/{n}00-video.mp4",
    "{c}.mp4",
    "{c}/clip{n} (1).mp4",
    "{c}/.hidden/{n}.mp4",
    "{c}/{n}.xyz",
    "{c}/{n}.bvr",
]


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    """The bytes of a video, by its seconds and its number of streams."""
    path = tmp_path_factory.mktemp("films") / "film.mp4"
    return {(s, n): film(path, s, sizes=[(16, 16)] * n).read_bytes() for s in (4, 10, 45) for n in (1, 2)}


@pytest.mark.parametrize("seed", range(40))
def test_every_second_of_a_random_tree_is_placed_or_named(tmp_path, films, seed):
    chance, planted = random.Random(seed), {}
    templates = chance.sample(TEMPLATES, 3)
    for _ in range(chance.randint(4, 30)):
        start, (seconds, streams) = chance.randrange(-40, 120), chance.choice(list(films))
        name = at(start, chance.choice(templates)).format(
            c=chance.choice(["door", "door_sub", "yard"]),
            n=chance.randrange(4),
            stream=chance.choice("MS"),
            end=at(start + seconds, "%H%M%S"),
        )
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(films[seconds, streams])
        planted[str(path)] = seconds, streams
    film(tmp_path / "last.mp4", 1)
    found = scan(tmp_path, timezone="UTC").network
    named = [each.file for each in (*found.problems, *found.skipped)]
    placed = {}
    for camera in found.cameras:
        end = 0.0
        for clip in camera.clips:
            start = end if clip.start is None else clip.start
            assert start >= end - 2, f"{clip.source.path} is hidden by the file before it"
            end = max(end, start + planted.get(clip.source.path, (1,))[0])
            placed.setdefault(clip.source.path, set()).add(clip.source.stream)
    for path, (_, streams) in planted.items():
        is_named = any(path == each or path.startswith(f"{each}/") for each in named)
        assert len(placed[path]) == streams if path in placed else is_named, path
