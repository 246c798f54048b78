import json
import os
import subprocess
import sys
from datetime import datetime, timedelta

import av
import numpy as np
import pytest
from PIL import Image
from trees import file_counts, frigate_names, plant, utc

from mvsum.inputs.scan import scan
from mvsum.inputs.stamps import stamp_of
from mvsum.model.errors import MvsumError

NINE = datetime(2026, 3, 14, 9)


def write_grey(path, created=None):
    """Two seconds."""
    path.parent.mkdir(exist_ok=True)
    with av.open(str(path), "w") as container:
        if created:
            container.metadata["creation_time"] = created
        stream = container.add_stream("libx264", 5, width=64, height=48)
        for _ in range(10):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), 180, np.uint8))))
        container.mux(stream.encode())


def run(*arguments, **environment):
    command = [sys.executable, "-m", "mvsum", "scan", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_spans_and_gaps_come_from_names_alone_in_the_machines_zone(tmp_path):
    plant(
        tmp_path, *frigate_names(["door"], NINE, 6), *frigate_names(["door"], NINE + timedelta(minutes=5), 6)
    )
    plant(
        tmp_path,
        "NVR_ch1_main_20260314100000_20260314100200.dav",
        "NVR_ch1_main_20260314100159_20260314100300.dav",
    )
    result = run(tmp_path, "--json", TZ="Europe/Berlin")
    door, nvr = json.loads(result.stdout)["cameras"]
    assert (door["time_source"], door["seconds"], door["ends_estimated"]) == ("file names (UTC)", 120, True)
    assert door["gaps"] == [
        {
            "start": 60,
            "end": 300,
            "wall_start": "2026-03-14T10:01:00+01:00",
            "wall_end": "2026-03-14T10:05:00+01:00",
        }
    ]
    assert (nvr["seconds"], nvr["overlap_seconds"], nvr["ends_estimated"]) == (180, 0, False)
    assert (nvr["time_source"], nvr["shift_seconds"]) == ("file names (Europe/Berlin)", 0)
    text = run(tmp_path, "--timezone", "UTC", "--camera", "door").stdout
    assert "2026-03-14 09:00:00 to 09:06:00 (end estimated)" in text
    assert "2026-03-14 09:01:00 to 09:05:00 (about 4:00)" in text


def test_a_missing_input_is_one_line(tmp_path):
    result = run(tmp_path / "gone")
    assert (result.returncode, result.stderr) == (1, f"mvsum: {tmp_path}/gone: no such file or folder\n")


def test_creation_times_are_shown_but_move_no_camera_unless_asked(tmp_path):
    write_grey(tmp_path / "a/1.mp4", "2026-03-14T09:10:00Z")
    write_grey(tmp_path / "a/2.mp4", "2026-03-14T09:10:00Z")
    write_grey(tmp_path / "a/3.mp4", "2026-03-14T09:00:00Z")
    write_grey(tmp_path / "b/1.mp4", "2026-03-20T18:00:00Z")
    plant(tmp_path, "b/2.mp4")
    found = scan(tmp_path, timezone="UTC")
    assert {(camera.origin, camera.shift_seconds) for camera in found.network.cameras} == {(None, 0)}
    a, b = found.to_json()["cameras"]
    assert (a["seconds"], a["time_source"], a["header_time"]) == (6, "none", "2026-03-14T09:10:00+00:00")
    assert (b["seconds"], b["unknown_lengths"]) == (2, 1)
    assert [problem["file"] for problem in found.to_json()["problems"]] == [str(tmp_path / "b/2.mp4")]
    assert any("is not used" in line for line in found.describe())

    (tmp_path / "site.toml").write_text('[cameras.a]\nfiles = "a"\nstart = "header"')
    (camera,) = scan(tmp_path / "site.toml").network.cameras
    assert [(clip.source.path[-5], clip.start) for clip in camera.clips] == [
        ("3", utc("2026-03-14 09:00")),
        ("1", utc("2026-03-14 09:10")),
        ("2", None),
    ]


def test_a_preview_dims_what_is_ignored_and_replaces_only_previews(tmp_path):
    write_grey(tmp_path / "a.mp4")
    (tmp_path / "site.toml").write_text('[cameras."../door"]\nfiles = "a.mp4"\nignore = [0, 0, 0.5, 1]')
    assert run(tmp_path / "site.toml", "--preview", tmp_path / "look").returncode == 0
    (path,) = (tmp_path / "look").iterdir()
    left, right = np.array_split(np.asarray(Image.open(path)), 2, axis=1)
    assert (np.median(left), np.median(right)) == pytest.approx((60, 180), abs=4)
    found = scan(tmp_path / "site.toml")
    assert found.preview(tmp_path / "look") == [path]
    Image.new("RGB", (1, 1)).save(path)
    with pytest.raises(MvsumError, match="did not write"):
        found.preview(tmp_path / "look")


@pytest.fixture
def bucket(monkeypatch):
    import fsspec
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    options = {
        "key": "test",
        "secret": "test",
        "endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
    }
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setitem(fsspec.config.conf, "s3", options)
    system = fsspec.filesystem("s3")
    system.mkdir("scanned")
    yield system
    server.stop()


def test_an_archived_object_is_its_own_problem(bucket, tmp_path):
    write_grey(tmp_path / "a.mp4")
    for name, kind in [("cold", "GLACIER"), ("warm", "STANDARD")]:
        body = (tmp_path / "a.mp4").read_bytes()
        bucket.call_s3("put_object", Bucket="scanned", Key=f"old/{name}.mp4", Body=body, StorageClass=kind)
    report = scan("s3://scanned/old").to_json()
    bucket.rm("scanned", recursive=True)
    assert [camera["seconds"] for camera in report["cameras"]] == [0, 2]
    assert report["problems"] == [
        {"file": "s3://scanned/old/cold.mp4", "message": "it is archived in S3; restore it first"}
    ]


def test_an_archive_on_s3(bucket):
    names = frigate_names(["door", "gate"], NINE, 4, step_seconds=86400)
    bucket.pipe({f"scanned/{name}": b"x" for name in names} | {"scanned/site.toml": b'inputs = "recordings"'})
    found = scan("s3://scanned/site.toml", start="2026-03-17", timezone="UTC")
    assert (file_counts(found), found.pruned_folders) == ({"door": 1, "gate": 1}, 1)
    (clip,) = found.network.cameras[1].clips
    assert clip.source.path == f"s3://scanned/{names[-1]}"
    assert stamp_of(clip.source) == clip.stamp
    bucket.call_s3("put_object", Bucket="scanned", Key=names[-1], Body=b"y")
    bucket.call_s3("put_object", Bucket="scanned", Key="recordings/", Body=b"")
    assert stamp_of(clip.source) not in (clip.stamp, None)
    assert file_counts(scan("s3://scanned/")) == {"door": 4, "gate": 4}
    with pytest.raises(MvsumError, match="s3://scanned/gone: no such"):
        scan("s3://scanned/gone")
