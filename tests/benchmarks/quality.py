"""Prints the quality table: event F of mvsum, its ablations, the baselines and DVR-Scan.

    python tests/benchmarks/quality.py DATA WORK [--peers PEERS/bin] [--seed N]

DATA holds staged/, fixed/, multiview/ and shots/. WORK keeps the stores and ten generated networks of 2 to
16 cameras, drawn from `--seed` on. In the edited clips each labelled shot counts as an event.
"""

import argparse
import csv
import os
import pickle
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np

import mvsum
from mvsum.evaluation.baselines import baselines
from mvsum.evaluation.events import Event, Span, evaluate_events, read_events, score_events
from mvsum.synthetic.network import make_network
from mvsum.tasks.decode.frames import frames_between
from mvsum.tasks.decode.source import Source

NUISANCES = {
    "drift": True,
    "exposure_steps": 2,
    "light_switches": 1,
    "clock": True,
    "foliage": True,
    "rate": 5,
}
CAMERA_COUNTS = (2, 3, 3, 4, 4, 5, 6, 8, 12, 16)
MALL_JOINS = (8.72, 21.24, 42.16, 54.44)
STAGES = {"shots": "tensor shots", "slh": "SLH", "mm": "MM", "fista": "FISTA"}


def picks_of(summary):
    return [(keyframe.camera, keyframe.time) for keyframe in summary.keyframes]


def generated(work, name, **options):
    folder, record = work / name, work / f"{name}.truth"
    if not record.exists():
        truth = make_network(folder, **options)
        truth.write_csv(work / f"{name}.events.csv")
        record.write_bytes(pickle.dumps(truth))
    return folder, pickle.loads(record.read_bytes())


def networks(work, first_seed):
    for number, cameras in enumerate(CAMERA_COUNTS):
        yield generated(
            work,
            f"network{first_seed + number}",
            **NUISANCES,
            cameras=cameras,
            seed=first_seed + number,
            seconds=360 if cameras < 8 else 240,
            events=10 + 2 * cameras,
            infrared_switches=number % 2,
            rain=number % 5 == 2,
            at_start=number % 3 == 0,
        )


def shots_as_events(video):
    times = [time for time, _ in frames_between(Source(str(video)), 0, np.inf, size=(16, 16))]
    with open(video.with_suffix(".cuts.csv"), newline="") as file:
        cuts = [
            times[(int(row["first_frame"]) + int(row["last_frame"])) // 2] for row in csv.DictReader(file)
        ]
    edges = pairwise([0, *cuts, times[-1] + 1])
    return [Event(str(n), (Span(video.stem, start, end - 1e-3),)) for n, (start, end) in enumerate(edges)]


def dvr_scan(program, inputs):
    """The middle of each motion span, and of those that no longer span overlaps in time."""

    def spans(video):
        with tempfile.TemporaryDirectory() as logs:  # two DVR-Scans race to prune one folder of logs
            env = os.environ | {"XDG_STATE_HOME": logs}
            printed = subprocess.check_output([program, "-q", "-i", video, "-so"], text=True, env=env)
        times = [
            3600 * int(h) + 60 * int(m) + float(s) for h, m, s in re.findall(r"(\d+):(\d+):([\d.]+)", printed)
        ]
        return [(video.stem, start, end) for start, end in zip(times[::2], times[1::2], strict=True)]

    with ThreadPoolExecutor(2) as pool:
        found = [
            span
            for own in pool.map(spans, sorted(inputs.iterdir()) if inputs.is_dir() else [inputs])
            for span in own
        ]
    kept = []
    for span in sorted(found, key=lambda span: span[1] - span[2]):
        if not any(span[1] < end and start < span[2] for _, start, end in kept):
            kept.append(span)
    rows = {"DVR-Scan, each motion span": found, "DVR-Scan, longest of overlapping spans": kept}
    return {name: [(camera, (start + end) / 2) for camera, start, end in own] for name, own in rows.items()}


def scores(inputs, events, store, compare, peers):
    def analyze(**options):
        return mvsum.analyze(inputs, store, progress=False, **options)

    analysis = analyze()
    rows = {
        "mvsum, automatic length": picks_of(analysis.summarize()),
        "mvsum, as many keyframes as events": picks_of(analysis.summarize(len(events))),
    }
    for stage, name in STAGES.items():
        rows[f"without {name}"] = picks_of(analyze(settings={"ranking.without": stage}).summarize())
    if compare:
        rows["`--method paper`"] = picks_of(analyze(method="paper").summarize(len(events)))
        rows |= baselines(analysis, len(events))
    if peers:
        rows |= dvr_scan(peers / "dvr-scan", inputs)
    return {name: score_events(picks, events).f for name, picks in rows.items()}


def print_table(data, work, made, peers):
    store = work / "store.zarr"
    labelled = [data / "staged/hard", data / "staged/skewed"]
    labelled += [data / "fixed" / name for name in ("visitors.mp4", "door3.avi", "door4.avi")]
    columns = {
        path.stem: [scores(path, read_events(path.with_suffix(".events.csv")), store, True, peers)]
        for path in labelled
    }
    edited = sorted(path for path in (data / "shots").iterdir() if path.suffix != ".csv")
    columns["edited"] = [scores(path, shots_as_events(path), store, True, None) for path in edited]
    columns["generated"] = [
        scores(folder, read_events(folder.with_suffix(".events.csv")), store, False, None)
        for folder, _ in made
    ]
    print(f"| Event F | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for row in columns["hard"][0]:
        cells = [
            f"{np.mean([one[row] for one in own]):.2f}" if row in own[0] else "" for own in columns.values()
        ]
        print(f"| {row} | {' | '.join(cells)} |")
    print(
        "\nGenerated, one by one:", *(f"{one['mvsum, automatic length']:.2f}" for one in columns["generated"])
    )


def print_checks(data, work, made, seed):
    def summarize(inputs, keyframes=None):
        return mvsum.analyze(inputs, work / "store.zarr", progress=False).summarize(keyframes)

    def offsets(summary):
        return [camera.offset_seconds for camera in summary.cameras]

    good = []
    for folder, truth in made:
        for camera, time in picks_of(summarize(folder)):
            seen = truth.subject(camera, time)
            good.append(bool(seen and seen.whole and seen.height >= 0.8 * truth.largest_height(seen.event)))
    print(f"Keyframes whole and at 80% of their largest size: {np.mean(good):.1%} of {len(good)}")
    for name in ("hard", "skewed"):
        summary = summarize(data / "staged" / name)
        views = evaluate_events(summary, data / f"staged/{name}.events.csv").other_views
        print(f"{name}: other views F {views.f:.2f}, offsets {offsets(summary)}")
    print("exposure: keyframes", len(summarize(data / "fixed/exposure.avi").keyframes))
    scenes = [int(np.searchsorted(MALL_JOINS, t)) for _, t in picks_of(summarize(data / "multiview/mall", 8))]
    print("mall: scenes of the first eight keyframes", scenes)
    quiet = NUISANCES | {"rain": True, "infrared_switches": 4, "light_switches": 2, "exposure_steps": 6}
    hour, _ = generated(work, f"hour{seed}", **quiet, cameras=1, seconds=3600, events=0, seed=seed)
    print("An event-free hour: keyframes", len(summarize(hour).keyframes))
    for layout in ("unrelated", "gate-to-door"):
        options = {"layout": layout, "cameras": 4, "seconds": 480, "events": 32, "rate": 5, "seed": seed}
        print(f"{layout}: offsets", offsets(summarize(generated(work, f"{layout}{seed}", **options)[0])))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--peers", type=Path, metavar="BIN", help="the folder that holds dvr-scan")
    parser.add_argument("--seed", type=int, default=3000)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    made = list(networks(options.work, options.seed))
    print_checks(options.data, options.work, made, options.seed)
    print_table(options.data, options.work, made, options.peers)


if __name__ == "__main__":
    main()
