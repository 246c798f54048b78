"""Time and memory of `mvsum scan` on a Frigate archive of empty files.

    python tests/benchmarks/scan_tree.py FOLDER [--cameras 16] [--days 1]

The tree is made in FOLDER and kept for the next run. A day of 16 cameras is 138,240 files.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

FIRST = datetime(2026, 3, 14)


def make_tree(root, cameras, days):
    for hour in range(24 * days):
        for camera in range(cameras):
            folder = root / f"recordings/{FIRST + timedelta(hours=hour):%Y-%m-%d/%H}/cam{camera}"
            if not (folder / "59.50.mp4").exists():
                folder.mkdir(parents=True, exist_ok=True)
                for second in range(0, 3600, 10):
                    (folder / f"{second // 60:02}.{second % 60:02}.mp4").touch()


def measure(label, *arguments):
    began = time.perf_counter()
    command = [sys.executable, "-m", "mvsum", "scan", "--json", "--timezone", "UTC", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label}: the scan failed")
    files = sum(camera["files"] for camera in json.loads(output)["cameras"])
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(
        f"{label}: {files:,} files in {time.perf_counter() - began:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cameras", type=int, default=16)
    parser.add_argument("--days", type=int, default=1)
    options = parser.parse_args()
    root = options.folder / f"{options.cameras}-cameras-{options.days}-days"
    make_tree(root, options.cameras, options.days)
    measure("everything", root)
    last_hour = FIRST + timedelta(days=options.days, hours=-1)
    measure("the last hour", root, "--from", last_hour)
