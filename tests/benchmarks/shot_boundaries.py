"""Boundary F1 and detection speed on labelled clips.

    python tests/benchmarks/shot_boundaries.py DATA

DATA/shots, or DATA itself, holds each clip beside its NAME.cuts.csv. Frames are decoded as
`mvsum shots` decodes them. The speed is that of detection alone, in frames a CPU second on one core.
"""

import argparse
import itertools
import math
import time
from pathlib import Path
from unittest import mock

from threadpoolctl import threadpool_limits

from mvsum.evaluation.boundaries import read_boundaries, score_boundaries
from mvsum.evaluation.scores import pooled as pool
from mvsum.tasks.decode.frames import frames_between
from mvsum.tasks.decode.source import Source
from mvsum.tasks.shots import blends
from mvsum.tasks.shots.detect import PAPER, ShotSettings, detect_shots, frame_size

PUBLISHED = ("climate", "news", "ngc", "soccer")  # the other clips are model-labelled
# The two values that were chosen by their score on these clips.
MIN_MISMATCHES = (0.16, 0.18, 0.2, 0.22, 0.24)
LAYOUT_RANK_SHARES = (0.125, 0.25, 0.375)


def decode(labels, settings):
    name = labels.name.removesuffix(".cuts.csv")
    [video] = [path for path in labels.parent.iterdir() if path.stem == name]
    times, frames = zip(
        *frames_between(Source(str(video)), 0, math.inf, size=frame_size(settings)), strict=True
    )
    return name, frames, times, read_boundaries(labels)


def run(clips, settings):
    """Each clip's score, and the frames detected in a CPU second."""
    scores, started = {}, time.process_time()
    for name, frames, times, labels in clips:
        boundaries = detect_shots(frames, times, settings).boundaries
        scores[name] = score_boundaries([boundary.frame for boundary in boundaries], labels)
    return scores, sum(len(clip[1]) for clip in clips) / (time.process_time() - started)


def pooled(scores, names):
    return pool(scores[name] for name in names)


def left_out(clips):
    """Each clip's score with the values that do best on the other clips. The first of equals wins."""
    grid = []
    for mismatch, share in itertools.product(MIN_MISMATCHES, LAYOUT_RANK_SHARES):
        with mock.patch.object(blends, "_LAYOUT_RANK_SHARE", share):
            grid.append(run(clips, ShotSettings(min_mismatch=mismatch))[0])
    print("F1 over the grid: {:.3f} to {:.3f}".format(*(f(pooled(s, s).f for s in grid) for f in (min, max))))
    names = set(grid[0])
    return {name: max(grid, key=lambda scores: pooled(scores, names - {name}).f)[name] for name in names}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    labels = sorted((data / "shots" if (data / "shots").is_dir() else data).glob("*.cuts.csv"))
    if len(labels) < 2:
        parser.error(f"{data} needs two clips or more, each with a NAME.cuts.csv")
    clips = [decode(path, ShotSettings()) for path in labels]
    default, default_speed = run(clips, ShotSettings())
    paper, paper_speed = run([decode(path, PAPER) for path in labels], PAPER)
    columns = {"default": default, "left out": left_out(clips), "paper": paper}

    rows = {name: [name] for name in default}
    rows["published labels"] = [name for name in default if name in PUBLISHED]
    rows["model-labelled"] = [name for name in default if name not in PUBLISHED]
    rows["pooled"] = list(default)
    print(f"{'F1':18}{'boundaries':>12}" + "".join(f"{title:>12}" for title in columns))
    for title, names in rows.items():
        if names:
            count = sum(len(clip[3]) for clip in clips if clip[0] in names)
            print(f"{title:18}{count:12}" + "".join(f"{pooled(s, names).f:12.3f}" for s in columns.values()))
    total = pooled(default, default)
    print(f"default: precision {total.precision:.3f}, recall {total.recall:.3f}")
    print(f"frames a CPU second: default {default_speed:,.0f}, paper {paper_speed:,.0f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
