"""Prints how well search finds colours and look-alikes with no model, and how long it takes.

    python tests/benchmarks/search.py DATA WORK [--only colours reid speed described]

DATA holds real/ and reid/. WORK keeps the stores, so empty it after a change to the analysis.
"""

import argparse
import csv
import resource
import subprocess
import sys
import time
from collections import defaultdict
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np
from subjects import labelled

import mvsum
from mvsum.evaluation.boxes import read_boxes
from mvsum.evaluation.scores import Score
from mvsum.evaluation.subjects import score_subjects
from mvsum.evaluation.summaries import read_summary
from mvsum.model.result import (
    AnalyzedCamera,
    Footage,
    NamedTracks,
    Overview,
    PlacedClip,
    Ranking,
    Samples,
    write_footage,
    write_result,
)
from mvsum.storage import Store
from mvsum.tasks.decode.source import Source
from mvsum.tasks.features.colours import LOOKS, describe, unit
from mvsum.tasks.features.naming import COLOURS, OTHER_NAMES
from mvsum.tasks.features.resemblance import centred
from mvsum.tasks.tracking.tables import Boxes

sys.path.insert(0, str(Path(__file__).parents[1]))
from one_cluster import one_cluster

CAMERAS, DAY_SECONDS, FILE_SECONDS = 16, 86_400, 300
SUBJECTS, VIEWS, BOXES = 4000, 2, 60
"""In the generated day: each subject is seen by two cameras, for ten seconds at six boxes a second."""


def colours(data, work):
    """Searches each clip for every colour. An outline counts if it is on a required subject with a label."""
    print("clip          labelled  found  right  wrong, as label>name")
    totals = np.zeros(3, int)
    with one_cluster() as client:
        for clip in map(labelled, sorted(data.glob("*/*.boxes.csv"))):
            subjects = read_boxes(clip.labels)
            truth = {s.name: OTHER_NAMES.get(s.colour, s.colour) for s in subjects if s.colour and s.required}
            if not truth:
                continue
            store = work / f"{clip.name}.zarr"
            analysis = (
                mvsum.open(store)
                if store.exists()
                else mvsum.analyze(clip.input, store, client=client, progress=False)
            )
            named = []
            for colour in COLOURS if any(row["colour"] for row in analysis.subjects) else ():
                hit = score_subjects(
                    read_summary(analysis.summarize(colour=colour)).keyframes, subjects
                ).ranks
                named += [(truth[name], colour) for name in hit if name in truth]
            wrong = [f"{label}>{name}" for label, name in named if label != name]
            totals += (counts := (len(truth), len(named), len(named) - len(wrong)))
            print("{:14}{:8}{:7}{:7}  {}".format(clip.name, *counts, " ".join(wrong)), flush=True)
    expected, found, right = totals.tolist()
    print(f"colour F {Score(right, found, expected).f:.2f}: {right} right, {found} found, {expected} in all")


def reid(data, _):
    """The crops have no masks, so an upright ellipse stands in for the figure, and then the whole crop."""
    with (data / "reid/index.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for title, width in ("an ellipse", 0.6), ("the whole crop", None):
        sums = defaultdict(int)
        for row in rows:
            crop = cv2.cvtColor(cv2.imread(str(data / "reid" / row["file"])), cv2.COLOR_BGR2YCrCb)
            y, x = np.ogrid[-1 : 1 : crop.shape[0] * 1j, -1 : 1 : crop.shape[1] * 1j]
            mask = np.hypot(x / width, y) < 1 if width else np.ones(crop.shape[:2], bool)
            sums[int(row["camera"]), int(row["id"])] += unit(describe(crop, mask))
        first_places(title, sums)


def first_places(title, sums):
    (camera, person), looks = np.array(list(sums)).T, np.array(list(sums.values()))
    for method, own in ("as they are", unit(looks)), ("less each camera's mean", centred(looks, camera)):
        right = [
            person[camera == b][(own[camera == a] @ own[camera == b].T).argmax(axis=1)] == person[camera == a]
            for a, b in permutations(np.unique(camera), 2)
        ]
        print(f"reid, {title}, {method}: the right person comes first {np.mean(right):.1%} of the time")


def described(data, _):
    """The same with the default describer, which needs the extra."""
    from mvsum.model.progress import Silent
    from mvsum.stages.recognizer import build_recognizer

    describer = build_recognizer(True, None, None, None, True, Silent()).describer.load()
    sums = defaultdict(int)
    with (data / "reid/index.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            crop = cv2.cvtColor(cv2.imread(str(data / "reid" / row["file"])), cv2.COLOR_BGR2RGB)
            sums[int(row["camera"]), int(row["id"])] += unit(describer(crop))
    first_places("a model", sums)


def generated_day(url):
    store, random, cameras = Store.open(url, create=True), np.random.default_rng(0), []
    second = np.arange(DAY_SECONDS)
    for number in range(CAMERAS):
        clips = tuple(
            PlacedClip(Source(f"/site/cam{number}/{start}.mp4"), "-", start, FILE_SECONDS, True)
            for start in range(0, DAY_SECONDS, FILE_SECONDS)
        )
        activity = random.random(DAY_SECONDS, np.float32) * (random.random(DAY_SECONDS) < 0.06)
        samples = Samples(
            second * 1.0, second // FILE_SECONDS, second // 60, second % 60, activity, second * 0
        )
        units = tuple(f"{number}-{minute:030}" for minute in range(DAY_SECONDS // 60))
        write_footage(store, f"cam{number}", Footage(clips, units, samples))
        covered = DAY_SECONDS, DAY_SECONDS, ((0, DAY_SECONDS),), ()
        cameras.append(AnalyzedCamera(f"cam{number}", *covered, 1.8e9, 0, 0, 1920, 1080, f"cam{number}"))
    count, seconds = SUBJECTS * VIEWS, BOXES / 6
    item, ids = np.arange(count) // VIEWS, random.integers(1, 2**48, count)
    camera = ((random.integers(0, CAMERAS, SUBJECTS)[item] + np.arange(count)) % CAMERAS).astype(np.int32)
    start, subject = random.integers(0, DAY_SECONDS - 60, SUBJECTS)[item] * 1.0, ids[item * VIEWS]
    corner = random.random((count, 1, 2)) * 0.6 + random.normal(0, 0.004, (count, BOXES, 2)).cumsum(axis=1)
    box = np.dstack([corner, corner + np.array([0.1, 0.3])]).clip(0, 1).astype(np.float32)
    when, share = (start[:, None] + np.arange(BOXES) / 6).ravel(), random.random(count, np.float32)
    looks = (random.random((SUBJECTS, LOOKS)) ** 6 * 200).astype(np.uint8)[item]
    seen = (
        camera,
        start,
        start + seconds,
        start + 5,
        box[:, 30],
        share * 300,
        share / 2 + 0.5,
        looks,
        share < 0.2,
    )
    way = box[:, -1, :2] - box[:, 0, :2], share, share, share, share
    boxes = Boxes(
        ids.repeat(BOXES),
        camera.repeat(BOXES),
        when,
        when + 1 / 6,
        box.reshape(-1, 4),
        random.random(len(when), np.float32),
    )
    shown = camera, start.astype(int) + 5, start + 5, start, start + seconds, box[:, 30], way[0], subject
    overview, ranking = (
        Overview(tuple(cameras), (), "UTC", {}, 1.8e9),
        Ranking(item, item >= 0, item < 0, *shown),
    )
    write_result(
        store, "day", overview, ranking, tracks=NamedTracks(*seen, *way, ids, subject, subject), boxes=boxes
    )
    store.set_latest("day")


def speed(_, work):
    """CPU seconds, and on the clock, at best of three: of the whole command, and of the call in Python."""
    if not (store := work / "day.zarr").exists():
        generated_day(store)
    like = mvsum.open(store).subjects[0]["id"]
    print(f"{CAMERAS} cameras, a day{'rows':>26}  command: CPU  clock  search: CPU  summarize: CPU")
    for filters in (
        {"colour": "red"},
        {"region": "0,0.8,0.2,1"},
        {"like": like},
        {"colour": "red", "region": "0,0.5,0.5,1", "longer_than": "5s", "like": like},
    ):
        arguments = [f"--{name.replace('_', '-')}={value}" for name, value in filters.items()]
        runs = []
        for _ in range(3):
            before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "mvsum", "subjects", store, *arguments],
                check=True,
                capture_output=True,
            )
            runs.append(
                [
                    sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before,
                    time.perf_counter() - started,
                ]
            )
            for call in "summarize", "search":
                started = time.process_time()
                found = getattr(mvsum.open(store), call)(**filters)
                runs[-1].insert(2, time.process_time() - started)
        print(
            "{:35}{:8}{:14.2f}{:7.2f}{:13.2f}{:16.2f}".format(
                " ".join(filters), len(found), *np.min(runs, axis=0)
            )
        )


def main():
    parts = {part.__name__: part for part in (colours, reid, speed, described)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts)[:-1])
    options = parser.parse_args()
    for name in options.only:
        parts[name](options.data, options.work)


if __name__ == "__main__":
    main()
