"""What a store saves a later run, gives to other readers, and holds of a period."""

import os
import shutil
import warnings

import av
import cv2
import dask.array
import numpy as np
import pytest
import s3fs
import tensorstore
import xarray
from numbered import numbered_picture, read_number, write_video
from servers import s3_server

import mvsum
from mvsum import graph
from mvsum.analysis import Analysis
from mvsum.inputs.scan import scan
from mvsum.model.periods import whole_period
from mvsum.model.result import Result
from mvsum.prune import prune
from mvsum.settings import build
from mvsum.stages import fingerprints
from mvsum.storage import Store
from mvsum.storage.records import KINDS, Kind
from mvsum.tasks.decode import files

SMALL = {"decode.width": 64, "decode.height": 36, "activity.pixels": 10_000}


class InProcess:
    """A runner with no cluster, since these tests are about which records are made."""

    def __init__(self, store):
        self.store = store

    def map(self, stage, function, items, **options):
        return [function(self.store, item) for item in items]


def analyze(footage, store, **selection):
    store = Store.open(store, create=True)
    request = graph.Request(scan(footage, timezone="UTC", **selection).network, build("default", SMALL))
    return Analysis(Result(store, graph.run(request, InProcess(store))))


def redone(footage, store, **selection):
    """How many units and stretches a run writes."""
    store, kinds = Store.open(store, create=True), ("units", "glances")
    before = {kind: store.headers(kind, store.keys(kind)) for kind in kinds}
    analyze(footage, store, **selection)
    after = {kind: store.headers(kind, store.keys(kind)) for kind in kinds}
    return tuple(sum(header != before[k].get(key) for key, header in after[k].items()) for k in kinds)


def record(path, seconds, first=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    pictures = (numbered_picture((first + n) // 50, (64, 36)) for n in range(seconds))
    return write_video(path, pictures, rate=1, gop=10)


def visits(path, seconds, starts, shade=255):
    """A still scene that a box crosses for four seconds from each of `starts`: the second in negative."""
    tiles = np.random.default_rng(0).integers(70, 110, (18, 32, 1), np.uint8) + seconds % 7
    scene = np.kron(tiles, np.ones((6, 6, 3), np.uint8))

    def picture(time):
        shown = scene.copy()
        for number, start in enumerate(starts):
            if start <= time < start + 4:
                shown[30:78, int(24 + (time - start) * 33) :][:, :21] = 255 - shade if number else shade
        return shown

    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(path, (picture(n / 2) for n in range(2 * seconds)), rate=2, gop=4)


def events(summary):
    return sorted(keyframe.wall_time[8:18] for keyframe in summary.keyframes if keyframe.is_event)


@pytest.mark.parametrize("name", ["door_20260314_09{}713.mp4", "part{}.mp4"], ids=["clock", "none"])
def test_dropping_the_oldest_file_and_moving_the_rest_decode_nothing(tmp_path, name):
    store = tmp_path / "store"
    videos = [record(tmp_path / "a/door" / name.format(n), 600, first=600 * n) for n in range(3)]
    units, stretches = redone(tmp_path / "a", store)
    assert units == 30 and stretches >= 6
    videos[0].unlink()
    assert redone(tmp_path / "a", store) == (0, 1)
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copy)  # with new dates
    assert redone(tmp_path / "b", store) == (0, 0)
    assert mvsum.open(store).summarize(keyframes=1).keyframes[0].file.startswith(str(tmp_path / "b"))


def test_a_sliding_window_and_a_prune_redo_only_the_ends(tmp_path):
    record(tmp_path / "in/door/door_20260314_090000.mp4", 1800)
    footage, store = tmp_path / "in", tmp_path / "store"
    assert redone(footage, store, start="2026-03-14 09:01", end="2026-03-14 09:27") == (26, 6)
    assert redone(footage, store, start="2026-03-14 09:02", end="2026-03-14 09:28") == (1, 2)
    prune(store, "2026-03-14 09:12")
    assert redone(footage, store, start="2026-03-14 09:12", end="2026-03-14 09:28") == (0, 1)


@pytest.mark.parametrize("suffix", ["mp4", "ts"])
def test_a_growing_file_is_decoded_only_at_its_end(tmp_path, suffix):
    whole, growing = record(tmp_path / "whole.mp4", 1260), tmp_path / f"door.{suffix}"

    def grow(seconds):
        with av.open(whole) as source, av.open(growing, "w") as out:
            stream = out.add_stream_from_template(source.streams.video[0])
            for _, packet in zip(range(seconds), source.demux(video=0), strict=False):
                packet.stream = stream
                out.mux(packet)
        return redone(growing, tmp_path / "store")

    assert grow(1200) == (20, 4)
    assert grow(1260) == (2, 2)
    frames = mvsum.open(tmp_path / "store").frames("door")
    assert [read_number(frame) for frame in frames[1130:].compute()] == [n // 50 for n in range(1130, 1260)]


@pytest.mark.parametrize("seconds", [40, 130])
def test_a_file_replaced_under_the_same_size_and_date_is_noticed(tmp_path, seconds):
    video, other = visits(tmp_path / "door.mkv", seconds, [12]), visits(tmp_path / "new.mkv", seconds, [22])
    for path in (video, other):
        os.truncate(path, 200_000)
        os.utime(path, (1e9, 1e9))
    before = analyze(video, tmp_path / "store")
    shutil.copy2(other, video)
    assert [k.degraded for k in before.summarize().save(tmp_path / "out", progress=False).keyframes] == [True]
    assert [k.time // 10 for k in analyze(video, tmp_path / "store").summarize().keyframes] == [2]


@pytest.mark.parametrize("spoil", [lambda size: b"", bytes], ids=["empty", "zeros"])
@pytest.mark.parametrize("pattern", ["c.*", "zarr.json"])
def test_after_a_power_cut_a_rerun_mends_all(tmp_path, spoil, pattern):
    video, store = visits(tmp_path / "door.mp4", 30, [12]), tmp_path / "store"
    analysis = analyze(video, store)
    keyframes, frames = analysis.summarize().keyframes, analysis.frames("door").compute()
    for path in store.rglob(pattern):
        path.write_bytes(spoil(path.stat().st_size))
    analyze(video, store)
    assert mvsum.open(store).summarize().keyframes == keyframes
    np.testing.assert_array_equal(mvsum.open(store).frames("door"), frames)
    assert all(any(path.read_bytes()) for path in store.rglob(pattern))


def test_damage_that_shows_only_in_reading_is_mended_too(tmp_path):
    video, store = visits(tmp_path / "door.mp4", 30, [12]), tmp_path / "store"
    keyframes = analyze(video, store).summarize().keyframes
    [chunk] = store.glob("units/*/frames*/c.*")
    chunk.write_bytes(chunk.read_bytes()[:40] + bytes(16) + chunk.read_bytes()[56:])
    for kind in {folder.name for folder in store.iterdir() if folder.is_dir()} - {"units"}:
        shutil.rmtree(store / kind)
    assert analyze(video, store).summarize().keyframes == keyframes


def test_other_libraries_read_a_store_with_no_warning(tmp_path):
    analysis = analyze(visits(tmp_path / "door.mp4", 30, [12]), tmp_path / "store")
    store = analysis.result.store
    with warnings.catch_warnings(action="error"):
        tree = xarray.open_datatree(store.url, engine="zarr", consolidated=False)
        for kind in KINDS:
            for key, header in store.headers(kind, store.keys(kind)).items():
                for name, values in store.arrays(kind, key).items():
                    node = f"{kind}/{key}/{header.arrays[name].node}"
                    spec = {"driver": "zarr3", "kvstore": f"file://{store.url}/{node}"}
                    np.testing.assert_array_equal(tree[node], values)
                    np.testing.assert_array_equal(dask.array.from_zarr(store.url, node), values)
                    np.testing.assert_array_equal(tensorstore.open(spec).result().read().result(), values)
    assert analysis.frames("door").shape == (30, 36, 64, 3) and analysis.times("door").tolist() == [
        *range(30)
    ]
    assert analysis.histograms("door").compute().shape[0] == 30


@pytest.fixture
def nights(tmp_path):
    """Three nightly runs, in the first of which `yard` still worked, and one over the seam of two."""
    for day in (1, 2, 3):
        visits(tmp_path / f"in/door/door_2026030{day}_090000.mp4", 40 + day, [12, 32])
    visits(tmp_path / "in/yard/yard_20260301_100000.mp4", 30, [22], shade=0)
    for day in (1, 2, 3):
        analyze(tmp_path / "in", tmp_path / "store", start=f"2026-03-0{day}", end=f"2026-03-0{day + 1}")
        if day == 2:
            analyze(
                tmp_path / "in", tmp_path / "store", start="2026-03-02 09:00:20", end="2026-03-03 09:00:20"
            )
            (tmp_path / "in/door/door_20260301_090000.mp4").unlink()  # which moves the camera's zero
    return tmp_path / "store"


def test_a_period_is_all_that_the_store_holds_of_it(nights, tmp_path):
    door = [f"0{day}T09:00:{tens}" for day in (1, 2, 3) for tens in (1, 3)]
    analysis = mvsum.open(nights)
    summary = analysis.summarize(start="2026-03-01", end="2026-03-04")
    assert events(summary) == sorted([*door, "01T10:00:2"])
    assert [(c.name, c.seconds) for c in summary.cameras] == [
        ("door", pytest.approx(126, abs=0.02)),
        ("yard", 30),
    ]
    assert events(analysis.summarize(end="2026-03-03", cameras="door")) == door[:4]
    assert events(analysis.summarize()) == door[4:]
    every = analysis.summarize(1000, start="2026-03-01").keyframes
    assert len({(k.camera, k.wall_time) for k in every}) == len(every) == 156
    assert all(
        k.file_time == float(k.wall_time[17:-6]) and f"03{k.wall_time[8:10]}_" in k.file for k in every
    )
    skim = analysis.summarize(length="20s", start="2026-03-01").save(tmp_path / "out", progress=False)
    assert len(skim.skim.chapters) == 7 and sum(k.degraded for k in skim.keyframes) == 2

    prune(nights, "2026-03-02 09:00:20")
    assert events(mvsum.open(nights).summarize(start="2026-03-01")) == door[3:]


def outlined(summary):
    return {k.id: [(s.id, s.box) for s in k.subjects] for k in summary.keyframes if k.is_event}


def ids(summary):
    return {event: [subject for subject, _ in subjects] for event, subjects in outlined(summary).items()}


def test_ids_outlast_lengths_selections_and_more_footage(tmp_path):
    def record_on(day):
        visits(tmp_path / f"in/door/door_2026030{day}_090000.mp4", 40 + day, [12, 32])
        return analyze(tmp_path / "in", tmp_path / "store")

    analysis = record_on(2)
    first = ids(analysis.summarize())
    assert [len(subjects) for subjects in first.values()] == [1, 1]
    assert ids(analysis.summarize(30)) == ids(analysis.summarize(length="20s")) == first
    assert ids(analysis.summarize(1)).items() < first.items()
    assert ids(analysis.summarize(start="2026-03-02 09:00:34", cameras="door")).items() < first.items()
    later = ids(record_on(3).summarize())
    visits(tmp_path / "in/yard/yard_20260301_100000.mp4", 30, [22], shade=0)
    every = ids(record_on(1).summarize())
    assert first.items() < later.items() < every.items() and len(every) == 7


def test_a_period_and_a_prune_keep_ids_and_outlines(nights, tmp_path):
    period = outlined(mvsum.open(nights).summarize(start="2026-03-02"))
    assert period == outlined(analyze(tmp_path / "in", tmp_path / "one").summarize(start="2026-03-02"))
    assert [len(subjects) for subjects in period.values()] == [1] * 4
    prune(nights, "2026-03-02 09:00:20")
    left = outlined(mvsum.open(nights).summarize(start="2026-03-01"))
    assert len(left) == 3 and left.items() < period.items()


@pytest.mark.parametrize("second", [13, 14.2, 15])
def test_a_subject_that_a_prune_cuts_through_stays_as_that_period_showed_it(tmp_path, second):
    visits(tmp_path / "in/door/door_20260301_090000.mp4", 30, [12])
    period = analyze(tmp_path / "in", tmp_path / "store").summarize(start=f"{second}s")
    prune(tmp_path / "store", f"2026-03-01 09:00:{second}")
    analysis = mvsum.open(tmp_path / "store")
    assert outlined(analysis.summarize()) == outlined(period) and period.keyframes[0].subjects
    assert analysis.result.tracks.time.min() >= second - 1e-3


def test_a_second_stream_in_a_file_that_the_scan_did_not_open_is_named(tmp_path):
    videos = [record(tmp_path / f"in/door/door_20260301_09{n:02}00.mp4", 40) for n in range(50)]
    visits(videos[0], 40, [])  # the largest, which a scan opens
    with av.open(record(tmp_path / "short.mp4", 5)) as source, av.open(videos[1], "w") as out:
        streams = [out.add_stream_from_template(source.streams.video[0]) for _ in range(2)]
        for stream in streams:
            source.seek(0)
            for packet in filter(lambda packet: packet.size, source.demux(video=0)):
                packet.stream = stream
                out.mux(packet)
    [problem] = analyze(tmp_path / "in", tmp_path / "store").problems
    assert problem.file == str(videos[1]) and "2 video streams" in problem.message


def test_a_withheld_picture_is_tried_again(tmp_path, monkeypatch):
    (tmp_path / "door").mkdir()
    for number in range(120):
        cv2.imwrite(str(tmp_path / f"door/{number:04}.png"), numbered_picture(number // 50, (64, 36)))

    def deny(path, open_local=files._open_local):
        if path.endswith("0070.png"):
            raise PermissionError
        return open_local(path)

    with monkeypatch.context() as patch:
        patch.setattr(files, "_open_local", deny)
        denied = analyze(tmp_path / "door", tmp_path / "store")
    assert "0070.png: permission denied" in denied.problems[0].message and len(denied.times("door")) == 119
    assert redone(tmp_path / "door", tmp_path / "store")[0] == 1
    analysis = mvsum.open(tmp_path / "store")
    assert not analysis.problems and len(analysis.times("door")) == 120
    assert len(denied.frames("door").compute()) == 119


def test_an_analysis_whose_clock_was_corrected_adds_nothing(tmp_path):
    visits(tmp_path / "in/door/door_20260301_090000.mp4", 30, [12])
    store = Store.open(tmp_path / "store", create=True)
    network = scan(tmp_path / "in", timezone="Asia/Tokyo").network
    graph.run(graph.Request(network, build("default", SMALL)), InProcess(store))
    analyze(tmp_path / "in", store)
    assert events(mvsum.open(store.url).summarize(start="2026-02-01")) == ["01T09:00:1"]
    with pytest.raises(mvsum.MvsumError, match="no footage"):
        mvsum.open(store.url).summarize(end="2026-03-01 05:00")


def test_a_growing_sequence_is_decoded_only_at_its_end(tmp_path):
    def grow(numbers):
        for number in numbers:
            cv2.imwrite(str(tmp_path / f"door/{number:04}.png"), numbered_picture(number // 50, (64, 36)))
        return redone(tmp_path / "door", tmp_path / "store")[0]

    (tmp_path / "door").mkdir()
    assert (grow(range(240)), grow(range(240, 300))) == (4, 2)


def test_any_table_of_an_analysis_is_joined_and_pruned(nights, monkeypatch):
    monkeypatch.setitem(KINDS, "stays", Kind("table"))
    store = Store.open(nights, create=True)
    for key in store.keys("analyses"):
        ranking = Result(store, key).ranking
        rows = np.unique(ranking.item[ranking.is_event], return_index=True)[1]
        stays = {name: getattr(ranking, name)[rows] for name in ("camera", "start", "end")}
        store.write("stays", key, stays | {"seconds": stays["end"] - stays["start"]})

    def stays_of_door():
        result = whole_period(mvsum.open(nights).result, "2026-03-01", None, None)[0]
        stays = result.columns("stays")
        np.testing.assert_allclose(stays["end"] - stays["start"], stays["seconds"])
        return sorted((result.overview.cameras[0].origin + stays["start"][stays["camera"] == 0]).tolist())

    before = stays_of_door()
    prune(store, "2026-03-02 09:00:20")
    assert (
        len(before) == 6 and stays_of_door() == before[3:] and store.keys("stays") == store.keys("analyses")
    )


def test_pruning_away_the_last_analysis_leaves_the_newest_that_remains(nights, tmp_path):
    analyze(tmp_path / "in", nights, end="2026-03-02")
    prune(nights, "2026-03-02")
    assert events(mvsum.open(nights).summarize()) == ["03T09:00:1", "03T09:00:3"]


def test_an_object_is_known_by_its_etag(tmp_path, monkeypatch):
    key, store = "test/in/door.mp4", tmp_path / "store"
    with s3_server(tmp_path) as env:
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()
        monkeypatch.delattr(fingerprints, "_minutes")  # which would download it once more
        s3 = s3fs.S3FileSystem()
        s3.pipe(key, visits(tmp_path / "old.mp4", 100, [12]).read_bytes())
        assert redone(f"s3://{key}", store)[0] == 2
        s3.copy(key, "test/copy/door.mp4")
        assert redone("s3://test/copy/door.mp4", store)[0] == 0
        s3.pipe(key, visits(tmp_path / "new.mp4", 100, [22]).read_bytes())
        s3fs.S3FileSystem.clear_instance_cache()
        assert [k.time // 10 for k in analyze(f"s3://{key}", store).summarize().keyframes] == [2]
    s3fs.S3FileSystem.clear_instance_cache()


def test_an_archived_object_is_that_files_problem(tmp_path, monkeypatch):
    with s3_server(tmp_path) as env:
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()
        for second, kind in [(0, "STANDARD"), (30, "GLACIER"), (59, "GLACIER")]:
            video = visits(tmp_path / f"{second}.mp4", 28, [12], shade=255 - second)
            key = f"in/door/door_20260301_0900{second:02}.mp4"
            s3fs.S3FileSystem().call_s3(
                "put_object", Bucket="test", Key=key, Body=video.read_bytes(), StorageClass=kind
            )
        analysis = analyze("s3://test/in", tmp_path / "store")
    s3fs.S3FileSystem.clear_instance_cache()
    assert [(p.file[-6:], "archived" in p.message) for p in analysis.problems] == [
        ("30.mp4", True),
        ("59.mp4", True),
    ]
    assert events(analysis.summarize()) == ["01T09:00:1"]
