import errno
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest
from servers import run_mvsum

import mvsum
from mvsum.cluster import ledger
from mvsum.model.errors import MvsumError, UsageError
from mvsum.prune import prune
from mvsum.storage import Store, StoreError
from mvsum.storage.files import LocalFiles
from mvsum.synthetic.network import make_network

CUT = "2026-03-14 09:01:10"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Three minutes of `door` and the first of `yard`, on a wall clock, analyzed twice."""
    folder = tmp_path_factory.mktemp("archive")
    options = {"cameras": 4, "seconds": 60, "events": 8, "layout": "unrelated", "size": (192, 108), "rate": 3}
    videos = make_network(folder / "videos", **options).files
    for video, name in zip(videos, ["door/00", "door/01", "door/02", "yard/00"], strict=True):
        target = folder / f"recordings/2026-03-14/09/{name}.00.mp4"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(video, target)
    for cameras in (["door"], None):
        mvsum.analyze(
            folder / "recordings", folder / "store", cameras=cameras, timezone="UTC", progress=False
        )
    return folder


@pytest.fixture
def store(archive, tmp_path):
    return Store.open(shutil.copytree(archive / "store", tmp_path / "store"))


def picks(store, **selection):
    summary = mvsum.open(store.url).summarize(**selection)
    return [(k.camera, k.time, k.start, k.end, k.file, k.wall_time) for k in summary.keyframes]


def test_what_remains_summarizes_as_that_period_did(store, tmp_path):
    events, everything = picks(store, start=CUT), picks(store, start=CUT, keyframes=1000)
    assert 0 < len(events) < len(picks(store))
    done = run_mvsum("prune", store.url, "--before", CUT)
    assert done.returncode == 0 and "2 units of about a minute, leaving 2" in done.stdout

    assert picks(store) == events
    assert sorted(p[:2] for p in picks(store, keyframes=1000)) == sorted(p[:2] for p in everything)
    analysis = mvsum.open(store.url)
    assert [camera.seconds for camera in analysis.cameras] == pytest.approx([110, 0], abs=0.5)
    analysis.summarize(length="5s").save(tmp_path / "out")
    assert (tmp_path / "out/skim.mp4").exists()
    assert len(store.keys("units")) == 2 and len(store.keys("analyses")) == 2
    for path in (tmp_path / "store").rglob("zarr.json"):
        assert "00.00.mp4" not in path.read_text()


def test_the_stored_frames_that_remain_are_the_same(store):
    def last_frame():
        result = mvsum.open(store.url).result
        return result.stored_frame(0, len(result.footage(0).samples.time) - 1).tobytes()

    before = last_frame()
    prune(store, CUT)
    assert last_frame() == before


def test_a_later_analysis_decodes_nothing_that_remained(archive, store, saboteur):
    prune(store, CUT)
    mvsum.analyze(archive / "recordings", store.url, timezone="UTC", workers=1, progress=False)
    assert saboteur.decoded() == ["door/00.00.mp4", "yard/00.00.mp4"]


def test_nothing_goes_in_a_dry_run_or_when_nothing_is_old(store):
    def contents():
        return [
            store.keys(kind) for kind in ("units", "sights", "tracks", "cameras", "analyses")
        ], store.latest()

    before = contents()
    assert prune(store, CUT, dry_run=True).units == 2
    assert prune(store, "2026-03-14 09:00").units == 0
    with pytest.raises(UsageError, match="-30d"):
        prune(store, "30d")
    with pytest.raises(UsageError, match="needs a date"):
        prune(store, "09:00")
    assert contents() == before


def test_pruning_everything_leaves_an_empty_store(store):
    store.write("units", "unfinished", {}, {})
    assert "1 unit of unfinished jobs" in prune(store, "2026-03-15").notes[0]
    assert store.keys("units") == ["unfinished"] and store.keys("cameras") == [] and store.latest() is None
    assert prune(store, time.time() + 1).units == 1


def test_an_interrupted_prune_is_finished_by_the_same_command(store, monkeypatch):
    events, delete = picks(store, start=CUT), Store.delete

    def fail_on_units(self, kind, key):
        if kind == "units":
            raise StoreError("the network is down")
        delete(self, kind, key)

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(Store, "delete", fail_on_units)
        prune(store, CUT)
    assert picks(store) == events
    assert prune(store, CUT).units == 2 and picks(store) == events and len(store.keys("analyses")) == 2


def test_footage_with_no_wall_clock_is_cut_at_an_offset(archive, small_network, tmp_path):
    for footage in (archive / "videos/cam0.mp4", small_network):
        mvsum.analyze(footage, tmp_path / "store", workers=1, progress=False)
    store = Store.open(tmp_path / "store")
    events = picks(store, start="60s")
    with pytest.raises(UsageError, match="no wall clock"):
        prune(store, "-1h")
    pruned = prune(store, "60s")
    assert (pruned.units, pruned.units_left) == (3, 4)  # the other analysis keeps its one
    assert picks(store) == events


def test_no_job_starts_during_a_prune(archive, store):
    job = replace(ledger.new_job("prune"), state="running")
    ledger.save(store, job)
    store.write("marks", "pruning", {}, {"job": job.id})
    with pytest.raises(MvsumError, match="being pruned"):
        mvsum.analyze(archive / "recordings", store.url, progress=False)


def test_a_job_that_was_just_killed_is_outwaited(store):
    ledger.save(store, replace(ledger.new_job("analyze"), state="running", lease_seconds=1.0))
    assert prune(store, CUT).units == 2


def test_a_full_disk_is_pruned(store, monkeypatch):
    def used():
        return sum(path.stat().st_size for path in Path(store.url).rglob("*") if path.is_file())

    def write_if_room(path, content):
        if used() + len(content) > capacity:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    events, capacity, write = picks(store, start=CUT), used(), LocalFiles._write
    monkeypatch.setattr(LocalFiles, "_write", staticmethod(write_if_room))
    monkeypatch.setattr(ledger, "HEARTBEAT_SECONDS", 60)
    assert prune(store, CUT).units == 2 and picks(store) == events


def test_a_damaged_analysis_does_not_stop_a_prune(store):
    events = picks(store, start=CUT)
    [older] = set(store.keys("analyses")) - {store.latest()}
    next(Path(store.url, "analyses", older).rglob("c.0")).write_bytes(b"")
    assert "is damaged" in prune(store, CUT).notes[0] and picks(store) == events
