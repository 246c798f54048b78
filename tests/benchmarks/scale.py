"""Times proximity, embedding and selection on generated segments for 16 cameras: one hour, then a day.

python tests/benchmarks/scale.py
"""

import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from speed import watch_memory

import mvsum
from mvsum.cluster.runner import embedded_runner
from mvsum.evaluation.events import score_events
from mvsum.graph import rank_sightings
from mvsum.model.result import (
    AnalyzedCamera,
    Footage,
    Overview,
    PlacedClip,
    Samples,
    write_footage,
    write_result,
)
from mvsum.settings import Settings
from mvsum.storage import Store
from mvsum.tasks.decode.source import Source

sys.path.insert(0, str(Path(__file__).parents[1]))
from segments import make_segments

CAMERAS = 16


def store_analysis(store, ranking, seconds):
    """As a recorder's ten-second files would leave it, one sample a second."""
    samples = np.arange(seconds, dtype=np.int32)
    analyzed_cameras = []
    for name in (f"cam{camera}" for camera in range(CAMERAS)):
        clips = tuple(PlacedClip(Source(f"{name}/{t}.mp4"), "", t, 10, False) for t in range(0, seconds, 10))
        table = Samples(samples * 1.0, samples // 10, samples * 0, samples * 0, samples * 0.0, samples * 0)
        write_footage(store, name, Footage(clips, ("unit",), table))
        analyzed_cameras.append(
            AnalyzedCamera(name, seconds, seconds, ((0, seconds),), (), None, 0, 0, 1920, 1080, name)
        )
    write_result(store, "made", Overview(tuple(analyzed_cameras), (), "UTC", {}, time.time()), ranking)
    store.set_latest("made")


def run(hours):
    sightings, events = make_segments(CAMERAS, hours * 3600, seed=hours, pause_seconds=5.0)
    with tempfile.TemporaryDirectory() as folder:
        store, done, peaks = Store.open(folder, create=True), threading.Event(), [0, 0]
        threading.Thread(target=watch_memory, args=(psutil.Process(), done, peaks), daemon=True).start()
        began = time.perf_counter()
        with embedded_runner(store) as runner:
            in_step = np.zeros(CAMERAS)
            ranking, _ = rank_sightings(runner, sightings, in_step, in_step > 0, (), Settings())
        seconds = time.perf_counter() - began
        done.set()
        store_analysis(store, ranking, hours * 3600)
        began = time.perf_counter()
        analysis = mvsum.open(folder)
        analysis.summarize(keyframes=500)
        length_seconds = time.perf_counter() - began
        score = score_events([(k.camera, k.time) for k in analysis.summarize().keyframes], events)
    print(
        f"{hours} h, {len(sightings.start):,} segments, {len(events):,} events: {seconds:.1f} s,"
        f" {peaks[0] / 1e6:.0f} MB in all processes, event F {score.f:.3f};"
        f" opening the store and listing 500 keyframes {length_seconds:.2f} s"
    )


if __name__ == "__main__":
    run(1)
    run(24)
