"""Kill a worker, the scheduler or the client at seeded random moments, on a real cluster with TLS.

python tests/benchmarks/faults.py [--kills 30] [--seed 0]
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from kills import trials
from servers import DaskCluster

from mvsum.synthetic.network import make_network


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    right = 0
    with tempfile.TemporaryDirectory() as name, DaskCluster(Path(name, "cluster")) as cluster:
        footage = Path(name, "footage")
        make_network(footage, cameras=3, seconds=300, events=8, rate=5, seed=options.seed)
        print("| Killed | Job | Last stage reported | Rerun | Units stored | Of those, redone | Summary |")
        print("|---|---|---|---|---|---|---|")
        rng = random.Random(options.seed)
        for victim, mode, trial, is_same in trials(cluster, footage, Path(name), options.kills, rng):
            right += is_same
            rerun, summary = "once" if trial.was_rerun else "no", "same" if is_same else "DIFFERENT"
            cells = (
                victim,
                mode,
                trial.stage or "start",
                rerun,
                trial.units_before,
                trial.units_redone,
                summary,
            )
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    print(f"\n{right} of {options.kills} ended with the undisturbed run's summary.")
    return right != options.kills


if __name__ == "__main__":
    sys.exit(main())
