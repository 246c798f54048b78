"""Stores written by released versions open whole.

format-1.tar.xz was written by commit 23e37db, from two generated 30 s videos that are not kept. The expected
values are what that commit read from it.
"""

import tarfile
import zlib
from pathlib import Path

import mvsum
from mvsum.prune import prune
from mvsum.storage.store import KINDS


def test_format_1_opens_summarizes_and_prunes(tmp_path):
    store = tmp_path / "store.zarr"
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(store, filter="data")
    analysis = mvsum.open(store)
    result = analysis.result
    for kind in KINDS:
        assert result.store.keys(kind)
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
