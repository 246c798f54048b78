"""Checks situations with seeds other than the tests'.

PYTHONPATH=tests python -m situations WORK [NAME...] [--seeds 1 2 3] [--save]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from one_cluster import one_cluster

from situations import SITUATIONS


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="keeps the footage, as NAME-SEED")
    parser.add_argument("names", nargs="*", help=", ".join(SITUATIONS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--save", action="store_true", help="save each summary, as NAME-SEED.out")
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - set(SITUATIONS):
        parser.error(f"there is no situation called {', '.join(sorted(unknown))}")
    runs = [(name, seed) for name in options.names or SITUATIONS for seed in options.seeds]
    passed = 0
    with one_cluster() as client, tempfile.TemporaryDirectory() as stores:
        for name, seed in runs:
            folder = options.work / f"{name}-{seed}"
            situation = SITUATIONS[name](folder, seed)
            summary = situation.summarize(Path(stores, folder.name), client)
            if options.save:
                summary.save(f"{folder}.out", progress=False)
            faults = situation.faults(summary.to_json())
            passed += not faults
            print("FAIL" if faults else "ok  ", folder.name, "; ".join(faults), flush=True)
    print(f"{passed} of {len(runs)} passed")
    return passed < len(runs)


if __name__ == "__main__":
    sys.exit(main())
