"""Prints each store's synopsis: its length, how much of its subjects is covered, and the CPU time to draw it.

    python tests/benchmarks/synopsis.py WORK STORE... [--length 30s]

Each store is an analysis whose sources are in place. WORK gets the video of each, to look at.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import mvsum
from mvsum.model.progress import Silent
from mvsum.render.canvas import picture_size, skim_tiles
from mvsum.render.cutouts import Cutout
from mvsum.render.playback import Playback
from mvsum.render.skim import write_skim
from mvsum.render.sources import Sources
from mvsum.render.synopsis import figures, tags


def solid(cutout, size):
    """The pixels of the picture that it fills."""
    mask = np.zeros((size[1], size[0], 3), np.uint8)
    Cutout(cutout.left, cutout.top, cutout.alpha, cutout.alpha > 0.5).draw(mask)
    return mask[..., 0] > 0


def covered_shares(summary):
    """Of all subjects' pixels in all frames: those behind another subject, and those behind that or a tag."""
    sources, tile = Sources(summary.scope), skim_tiles(summary.scope, summary.cuts)[0]
    counts, seen = np.zeros(3), set()
    for cut in (cut for cut in summary.cuts if cut.cast):
        size = picture_size(summary.scope, cut, tile)
        for _, shown in figures(Playback(sources), cut, size):
            tagged = np.any([solid(tag, size) for tag in tags(sources, cut, shown, tile)], axis=0)
            nearer = False
            for figure in reversed(shown):
                own = solid(figure.cutout, size)
                counts += own.sum(), (own & nearer).sum(), (own & (nearer | tagged)).sum()
                nearer |= own
                seen.add(figure.rank)
    return counts[1] / counts[0], counts[2] / counts[0], len(seen)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("stores", type=Path, nargs="+")
    parser.add_argument("--length")
    options = parser.parse_args()
    print("store         events  drawn  of their stay  seconds  covered  with tags  CPU seconds")
    for store in options.stores:
        summary = mvsum.open(store).summarize(length=options.length, layout="synopsis")
        (out := options.work / store.stem).mkdir(parents=True, exist_ok=True)
        began = time.process_time()
        write_skim(Sources(summary.scope), summary.cuts, summary.skim, out, Silent())
        cpu_seconds = time.process_time() - began
        covered, with_tags, drawn = covered_shares(summary)
        played = sum(end - start for cut in summary.cuts for start, end in cut.parts)
        share = played / sum(keyframe.end - keyframe.start for keyframe in summary.keyframes)
        print(
            f"{store.stem:13} {summary.event_count:6} {drawn:6} {share:14.0%} {summary.skim.seconds:8.1f}"
            f" {covered:8.1%} {with_tags:10.1%} {cpu_seconds:12.1f}"
        )


if __name__ == "__main__":
    main()
