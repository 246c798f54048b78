"""Stores written by released versions open whole.

format-1.tar.xz was written by commit 23e37db, from two generated 30 s videos that are not kept. The expected
values are what that commit read from it.
"""

import json
import os
import tarfile
import zlib
from pathlib import Path

import pytest

import mvsum
from mvsum.prune import prune
from mvsum.storage import Store
from mvsum.storage.records import KINDS, Kind


@pytest.fixture
def store(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path / "store.zarr", filter="data")
    return tmp_path / "store.zarr"


def format_of(store):
    return json.loads((store / "zarr.json").read_text())["attributes"]["mvsum"]["format"]


def test_reading_format_1_writes_nothing(store, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in store.rglob("*")}
    assert len(mvsum.open(store).summarize().save(tmp_path / "out", progress=False).keyframes) == 2
    assert {path: path.stat().st_mtime_ns for path in store.rglob("*")} == before


def test_a_migration_that_is_killed_at_any_step_spoils_nothing(store, monkeypatch):
    expected, replace = mvsum.open(store).summarize().keyframes, os.replace
    monkeypatch.setitem(KINDS, "later", Kind("derived"))

    def die_after(source, target):
        replace(source, target)
        raise KeyboardInterrupt

    while format_of(store) == 1:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(os, "replace", die_after)
            Store.open(store, create=True)
        assert mvsum.open(store).summarize().keyframes == expected
    assert format_of(store) == 2 and (store / "later/zarr.json").exists()


@pytest.mark.parametrize("is_migrated", [False, True])
def test_format_1_opens_summarizes_and_prunes(store, tmp_path, is_migrated):
    Store.open(store, create=is_migrated)
    analysis = mvsum.open(store)
    result = analysis.result
    for kind in [folder.name for folder in store.iterdir() if folder.is_dir()]:
        for key in result.store.keys(kind):
            result.store.arrays(kind, key)  # raises unless each chunk matches its checksum
    frames = [b"".join(result.stored_frame(camera, n).tobytes() for n in range(30)) for camera in (0, 1)]
    assert list(map(zlib.crc32, frames)) == [2054099273, 286031205]
    assert [job.state for job in mvsum.list_jobs(store)] == ["done"]

    saved = analysis.summarize(length="5s").save(tmp_path / "out", progress=False)
    assert [(k.camera, k.time, k.wall_time[11:19]) for k in saved.keyframes] == [
        ("door", 8, "09:00:08"),
        ("yard", 21, "09:00:21"),
    ]
    assert saved.skim.seconds == 5

    prune(store, "2026-03-14 09:00:12")
    assert [(k.camera, k.time) for k in mvsum.open(store).summarize().keyframes] == [("yard", 21)]
