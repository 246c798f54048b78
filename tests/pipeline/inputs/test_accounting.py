"""Whole runs, in which summary.json accounts for all footage."""

import json
import shutil
from datetime import datetime, timedelta

from trees import film, photo

import mvsum


def test_summary_json_accounts_for_every_file_and_camera(tmp_path):
    root = tmp_path / "in"
    film(root / "phones/VID_20260314_090000.mp4", 20)
    film(root / "phones/VID_20260314_090005.mp4", 10)
    shutil.copy(root / "phones/VID_20260314_090005.mp4", root / "phones/VID_20260314_090005 (1).mp4")
    film(root / "dash/20260314_090000.mp4", 5, sizes=[(32, 24)] * 2)
    film(root / "dead/20260315_090000.mp4", 5)
    # Only decoding shows that the first of these outlasts its name.
    film(root / "N_ch1_main_20260314090000_20260314090010.mp4", 16)
    film(root / "N_ch1_main_20260314090010_20260314090020.mp4", 10)
    for number, seconds in enumerate([0, 0, 0, 5400]):
        photo(
            root / f"trail/DCIM/100MEDIA/IMG_{number:04}.JPG",
            datetime(2026, 3, 14, 9) + timedelta(0, seconds),
        )
    period = {"start": "2026-03-14", "end": "2026-03-15", "timezone": "UTC"}
    analysis = mvsum.analyze(root, tmp_path / "store", workers=1, progress=False, **period)
    analysis.summarize(100, **period).save(tmp_path / "out")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert {c["name"]: (round(c["seconds"]), round(c["expected_seconds"])) for c in summary["cameras"]} == {
        "dash": (5, 5),
        "dash (stream 2)": (5, 5),
        "dead": (0, 0),
        "N_ch1": (20, 26),
        "phones": (20, 20),
        "phones (overlap 1)": (10, 10),
        "trail": (3, 3),
    }
    assert "No footage from dead." in summary["notes"]
    assert summary["skipped"] == [
        {"file": "phones/VID_20260314_090005 (1).mp4", "message": "copy of another file"}
    ]
    (problem,) = summary["problems"]
    assert problem["file"].startswith("N_ch1_main_20260314090010") and "overlaps" in problem["message"]
    photos = sorted(
        (k["file"][-5], k["wall_time"][11:19]) for k in summary["keyframes"] if k["camera"] == "trail"
    )
    assert photos == [("0", "09:00:00"), ("1", "09:00:00"), ("2", "09:00:00"), ("3", "10:30:00")]
    only = analysis.summarize(cameras="dash")
    assert "VID" not in json.dumps(only.to_json()) and "dead" not in "".join(only.notes)
