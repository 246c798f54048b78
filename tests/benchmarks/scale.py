"""The CPU time and memory of association and ranking, on generated tracks, in one process.

    python tests/benchmarks/scale.py [CAMERASxHOURS ...]

By default a day of 16 cameras, and then ten minutes of 26 and of 260.
"""

import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as on a worker
sys.path.insert(0, str(Path(__file__).parents[1]))
from segments import event_f, make_stays, ranking_of, site_of

from mvsum.stages.relating import relate


def run(cameras, hours):
    stays, events = make_stays(int(cameras), float(hours) * 3600, pause_seconds=5.0)
    site, began = site_of(stays), time.process_time()
    related = relate(None, site)
    between = time.process_time()
    ranking = ranking_of(related)
    ended, megabytes = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return (
        f"{cameras} cameras, {hours} h, {len(stays):,} tracks, {len(events):,} events:"
        f" {between - began:.1f} CPU s to associate and {ended - between:.1f} to rank, {megabytes:.0f} MB,"
        f" event F {event_f(ranking, events):.3f}, {(related.offsets != 0).sum()} clocks moved"
    )


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # so that each has its own peak of memory
        for case in sys.argv[1:] or ["16x24", "26x0.167", "260x0.167"]:
            print(pool.submit(run, *case.split("x")).result(), flush=True)
