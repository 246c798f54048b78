"""Compares a folder of cameras with the same footage cut into Frigate's ten-second files.

    python tests/benchmarks/short_files.py DATA/staged/hard

The folder's labels lie beside it as NAME.events.csv. The ffmpeg program cuts the files, without re-encoding.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from mvsum.evaluation.events import evaluate_events

START = datetime(2026, 3, 14, 8, 55, tzinfo=UTC)
REPEATS = 3


def cut(video, root):
    parts = root / "parts"
    parts.mkdir()
    segments = ["-c", "copy", "-f", "segment", "-segment_time", "10", "-reset_timestamps", "1"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *segments, parts / "%05d.mp4"], check=True)
    for number, part in enumerate(sorted(parts.iterdir())):
        when = START + timedelta(seconds=10 * number)
        path = root / f"recordings/{when:%Y-%m-%d/%H}/{video.stem}/{when:%M.%S}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        part.rename(path)
    parts.rmdir()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for video in folder.iterdir():
            cut(video, root)
        sources, seconds = {"whole": folder, "cut": root / "recordings"}, {"whole": [], "cut": []}
        for repeat in range(REPEATS):
            for name, source in sources.items():
                began = time.perf_counter()
                command = [
                    sys.executable,
                    "-m",
                    "mvsum",
                    "summarize",
                    source,
                    "--out",
                    root / f"{name}{repeat}",
                ]
                subprocess.run(command, check=True, capture_output=True)
                seconds[name].append(time.perf_counter() - began)
        for name in sources:
            score = evaluate_events(root / f"{name}0", folder.with_suffix(".events.csv")).events.f
            print(f"{name}: event F {score:.2f}, {statistics.median(seconds[name]):.1f} s")
        keyframes = json.loads((root / "cut0/summary.json").read_text())["keyframes"]
        errors = [
            (datetime.fromisoformat(k["wall_time"]) - START).total_seconds() - k["time"] for k in keyframes
        ]
        print(f"Largest error in wall time: {max(map(abs, errors)):.3f} s")


if __name__ == "__main__":
    main()
