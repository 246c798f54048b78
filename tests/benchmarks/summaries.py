"""Times summaries from a finished analysis.

    python tests/benchmarks/summaries.py FOOTAGE [--store STORE]

FOOTAGE is analyzed first, untimed. Each figure is the median of several runs.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mvsum


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def report(name, work, runs):
    timings = []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), cpu_seconds()
        work()
        timings.append((time.perf_counter() - wall, cpu_seconds() - cpu))
    wall, cpu = map(statistics.median, zip(*timings, strict=True))
    print(f"{name:<46} {wall:7.3f} s  ({cpu:.3f} s of CPU)")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("footage")
    parser.add_argument("--store", help="keep the analysis here, to reuse it")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store, out = options.store or Path(scratch, "store.zarr"), Path(scratch, "out")
        analysis = mvsum.analyze(options.footage, store, progress=False)
        print(analysis.describe())

        def command(*length):
            words = [sys.executable, "-m", "mvsum", "summarize", store, "--out", out, *length]
            return lambda: subprocess.run(words, check=True, capture_output=True)

        for name, work in {
            "20 keyframes in Python": lambda: analysis.summarize(20),
            "20 keyframes in Python, opening the store": lambda: mvsum.open(store).summarize(20),
            "20 keyframes and the page, whole command": command("--keyframes", "20"),
            "a 60 s skim and the page, whole command": command("--length", "60s"),
        }.items():
            report(name, work, options.runs)


if __name__ == "__main__":
    main()
