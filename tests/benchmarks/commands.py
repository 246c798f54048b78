"""Times each command, and the Python call that does the same, on one or more inputs.

    python tests/benchmarks/commands.py FOOTAGE...

Each FOOTAGE is a folder with its labels beside it, in FOOTAGE.events.csv. A figure is wall-clock seconds: the
median of three runs, or one run if that takes over five seconds.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mvsum
from mvsum.prune import prune

RUNS = 3
LONG_SECONDS = 5


def timed(work, prepare):
    timings = []
    while len(timings) < RUNS and max(timings, default=0) < LONG_SECONDS:
        prepare()
        began = time.perf_counter()
        work()
        timings.append(time.perf_counter() - began)
    return f"{statistics.median(timings):.3g}"


def measure(footage, scratch):
    """For each row, the seconds as a command and in Python."""
    store, copy, out = scratch / "store.zarr", scratch / "copy.zarr", scratch / "out"
    labels, video = footage.with_suffix(".events.csv"), min(footage.rglob("*.mp4"))
    rows = {}

    def row(name, words, call, prepare=lambda: None):
        def command():
            subprocess.run([sys.executable, "-m", "mvsum", *words], check=True, capture_output=True)

        rows[name] = [
            timed(work, prepare) if given else "" for work, given in ((command, words), (call, call))
        ]

    def clear():
        shutil.rmtree(store, ignore_errors=True)

    def duplicate():
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(store, copy)

    def analyze(into=store, **options):
        return mvsum.analyze(footage, into, progress=False, **options)

    def summary(name, words, *length, **options):
        row(
            name,
            ["summarize", store, "--out", out, *words],
            lambda: mvsum.open(store).summarize(*length, **options).save(out, progress=False),
        )

    row("`--help`", ["--help"], None)
    row("`scan`", ["scan", footage], lambda: mvsum.scan(footage).describe())
    row("`analyze`", ["analyze", footage, "--store", store], analyze, clear)
    row("The same again", ["analyze", footage, "--store", store], analyze)
    row(
        "The same with `--method paper`",
        ["analyze", footage, "--store", copy, "--method", "paper"],
        lambda: analyze(copy, method="paper"),
        duplicate,
    )
    row("Open the store and list 20 keyframes", None, lambda: mvsum.open(store).summarize(20))
    summary("20 keyframes and the page", ["--keyframes", "20"], 20)
    summary("A 60 s skim and the page", ["--length", "60s"], length="60s")
    summary("The same as a mosaic", ["--length", "60s", "--layout", "mosaic"], length="60s", layout="mosaic")
    summary("Every event and the page", [])
    row("`evaluate events`", ["evaluate", "events", out, labels], lambda: mvsum.evaluate_events(out, labels))
    row(
        "The same with `--baselines`",
        ["evaluate", "events", out, labels, "--baselines", store],
        lambda: mvsum.evaluate_events(out, labels, mvsum.open(store)),
    )
    row(
        "`evaluate keyframes`",
        ["evaluate", "keyframes", out, out / "thumbnails"],
        lambda: mvsum.evaluate_keyframes(out, out / "thumbnails"),
    )
    row("`jobs list`", ["jobs", "list", "--store", store], lambda: mvsum.list_jobs(store))
    top = mvsum.open(store).summarize(1).keyframes[0]
    before = top.wall_time or f"{top.time}s"
    row("`prune`", ["prune", copy, "--before", before], lambda: prune(copy, before), duplicate)
    row("`shots` of one file", ["shots", video], lambda: mvsum.find_shots(video))
    print(f"{footage}: {mvsum.open(store).describe()}", file=sys.stderr)
    return rows


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("footage", nargs="+", type=Path)
    inputs, columns = parser.parse_args().footage, []
    for footage in inputs:
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(measure(footage, Path(scratch)))
    print("| |", *(f"{footage.name}, command | Python |" for footage in inputs))
    print("|---" * (1 + 2 * len(inputs)) + "|")
    for name in columns[0]:
        print(f"| {name} |", *(f"{cell} |" for rows in columns for cell in rows[name]))


if __name__ == "__main__":
    main()
