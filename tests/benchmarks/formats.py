"""Check the decoder against a folder of videos and its expected.csv.

    python tests/benchmarks/formats.py FOLDER

The CSV has the columns file, frames, duration_s and displayed_size (the first, if it changes).
A duration of 0 means that the file has no usable timestamps, so any positive length will do.
"""

import csv
import math
import sys
from pathlib import Path

from mvsum.tasks.decode.frames import frames_between
from mvsum.tasks.decode.probe import probe
from mvsum.tasks.decode.sampling import DecodeSettings, sample
from mvsum.tasks.decode.source import DecodeError, Source


def check(folder, row):
    """One line about a file, and whether it was read as expected."""
    source = Source(str(folder / row["file"]))
    seconds, count = float(row["duration_s"]), int(row["frames"])
    try:
        probed = probe(source)
        (sampled,) = sample(source, DecodeSettings(), [(0, math.inf)])
        frames = sum(1 for _ in frames_between(source, 0, math.inf, size=(32, 32)))
    except DecodeError as error:
        return str(error), False
    covered = sum(end - start for start, end in sampled.covered)
    tolerance = max(0.2, seconds / count)
    sizes = {f"{each.width}x{each.height}" for each in (probed, sampled)}
    is_right = (
        all(abs(read - seconds) <= tolerance if seconds else read > 0 for read in (probed.seconds, covered))
        and sizes == {row["displayed_size"].split()[0]}
        and abs(frames - count) <= 1
        and not sampled.lost
    )
    line = (
        f"expected {seconds:6.2f} s, probed {probed.seconds:6.2f}, covered {covered:6.2f}; "
        f"{frames}/{count} frames, {len(sampled.times)} samples, {' '.join(sizes)}"
    )
    return " ".join([line, *(loss.cause for loss in sampled.lost)]), is_right


def main(folder):
    with open(folder / "expected.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    passed = 0
    for row in rows:
        line, is_right = check(folder, row)
        passed += is_right
        print(f"{'ok  ' if is_right else 'FAIL'} {row['file']:28} {line}")
    print(f"{passed} of {len(rows)} as expected")
    return passed < len(rows)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
