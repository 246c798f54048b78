"""Prints subject F on real clips and on busy networks.

    python tests/benchmarks/subjects.py DATA WORK [--clips queue busy ...] [--variants [mirrored ...]]
        [--together] [--networks SEED...] [--set KEY=VALUE]... [--recognize [--model NAME]...] [--save]

DATA holds real/, fixed/pets2009 and staged/busy, each clip beside its NAME.boxes.csv. WORK keeps the altered
and generated footage. Every run analyzes afresh, so that it measures the code as it is.
"""

import argparse
import shutil
import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
from altered_clips import VARIANTS, Clip, altered

import mvsum
from mvsum.evaluation.boxes import read_boxes
from mvsum.evaluation.scores import pooled
from mvsum.evaluation.subjects import score_subjects
from mvsum.evaluation.summaries import read_summary
from mvsum.synthetic.network import make_network

sys.path.insert(0, str(Path(__file__).parents[1]))
from one_cluster import one_cluster

BUSY = {"layout": "crowd", "cameras": 4, "seconds": 360, "events": 50, "unusual": 4, "size": (512, 288)}
FIRST_RANKS = 10


def labelled(labels):
    name = labels.name.removesuffix(".boxes.csv")
    [footage] = [path for path in labels.parent.iterdir() if path.stem == name]
    return Clip(name, footage, labels)


def generated(work, seed):
    folder = work / "networks" / f"busy{seed}"
    if not (labels := Path(f"{folder}.boxes.csv")).exists():
        make_network(folder, **BUSY, seed=seed, drift=True, preset="veryfast").write_boxes(folder)
    return labelled(labels)


def clips_table(title, clips, summarize):
    """Prints each clip's score and their mean. Returns the summaries by clip."""
    print(f"\n{title:14}     F  hits  outlines  subjects  events  missed")
    summaries, scores, kinds = {}, [], np.zeros(2, int)
    for clip in clips:
        summary = summaries[clip.name] = summarize(clip.input, f"{title}/{clip.name}")
        report = mvsum.evaluate_subjects(summary, clip.labels)
        scores.append(score := report.subjects)
        kinds += report.kinds.agreed, report.kinds.compared
        counts = f"{score.hits:4}  {score.found:8}  {score.expected:8}  {len(summary.keyframes):6}"
        print(f"{clip.name:14}  {score.f:.2f}  {counts}  {' '.join(report.missed)}", flush=True)
    mean, total = np.mean([score.f for score in scores]), pooled(scores)
    print(f"{title}: mean F {mean:.3f}, pooled recall {total.recall:.3f}, {total.found} outlines")
    if kinds[1]:
        print("{}: {} of {} have the right kind".format(title, *kinds))
    return summaries


def together_table(clips, apart, summarize, scratch):
    """The single clips as one folder. An event is the same if its keyframe is."""
    singles = [clip for clip in clips if clip.input.is_file() and clip.input.parent.name == "real"]
    scratch.mkdir()
    for clip in singles:
        shutil.copy(clip.input, scratch)
    keyframes = read_summary(summarize(scratch, "together")).keyframes
    print("\ntogether           F  events  apart  same  other views")
    for clip in singles:
        own = [keyframe for keyframe in keyframes if keyframe.camera == clip.name]
        alone = {keyframe.time for keyframe in apart[clip.name].keyframes}
        score = score_subjects(own, read_boxes(clip.labels)).subjects
        same, views = sum(one.time in alone for one in own), sum(len(one.other_views) for one in own)
        print(f"{clip.name:14}  {score.f:.2f}  {len(own):6}  {len(alone):5}  {same:4}  {views:11}")


def busy_table(title, clips, summarize):
    print(
        f"\n{title:14}     F  hits  outlines  subjects  unusual in the first {FIRST_RANKS}, and their ranks"
    )
    rows = []
    for clip in clips:
        report = mvsum.evaluate_subjects(summarize(clip.input, f"{title}/{clip.name}"), clip.labels)
        unusual = [one for one in read_boxes(clip.labels) if one.behaviour != "walks"]
        early = sum(report.ranks.get(one.name, np.inf) <= FIRST_RANKS for one in unusual)
        ranks = ", ".join(f"{one.behaviour} {report.ranks.get(one.name, 'missed')}" for one in unusual)
        score = report.subjects
        counts = f"{score.hits:4}  {score.found:8}  {score.expected:8}"
        print(f"{clip.name:14}  {score.f:.2f}  {counts}  {early} of {len(unusual)}: {ranks}", flush=True)
        rows.append((score.f, early))
    print("{}: mean F {:.3f}, {:.1f} unusual early".format(title, *np.mean(rows, axis=0)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--clips", nargs="*", help="only these, of which busy is one; with no name, none")
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, help="also these; with no name, all")
    parser.add_argument("--together", action="store_true", help="also the single clips as one folder")
    parser.add_argument(
        "--networks", nargs="+", type=int, default=[], metavar="SEED", help="also these crowds"
    )
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", dest="settings")
    parser.add_argument("--recognize", action="store_true")
    parser.add_argument("--model", action="append", default=[], metavar="NAME|FOLDER")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--save", action="store_true", help="save the summaries in WORK/out")
    options = parser.parse_args()
    data, work = options.data, options.work
    settings = dict(setting.partition("=")[::2] for setting in options.settings)
    real = [
        *map(labelled, sorted(data.glob("real/*.boxes.csv"))),
        labelled(data / "fixed/pets2009.boxes.csv"),
    ]
    staged = [labelled(data / "staged/busy.boxes.csv")]
    if options.clips is not None:
        if unknown := set(options.clips) - {clip.name for clip in real + staged}:
            parser.error(f"there is no clip called {', '.join(sorted(unknown))}")
        real, staged = ([clip for clip in clips if clip.name in options.clips] for clips in (real, staged))
    with one_cluster(options.workers) as client, tempfile.TemporaryDirectory() as scratch:
        stores = (Path(scratch, f"{number}.zarr") for number in count())

        def summarize(footage, name):
            summary = mvsum.analyze(
                footage,
                next(stores),
                client=client,
                settings=settings,
                recognize=options.recognize,
                model=options.model,
                progress=False,
            ).summarize()
            return summary.save(work / "out" / name, progress=False) if options.save else summary

        if real:
            apart = clips_table("real", real, summarize)
            for variant in VARIANTS if options.variants == [] else options.variants or ():
                clips_table(variant, (altered(clip, variant, work) for clip in real), summarize)
            if options.together:
                together_table(real, apart, summarize, Path(scratch, "clips"))
        if staged:
            busy_table("staged", staged, summarize)
        if options.networks:
            busy_table("generated", (generated(work, seed) for seed in options.networks), summarize)


if __name__ == "__main__":
    main()
