"""Kill a part of a running job at a random moment, and check that the job still ends right."""

import time
from dataclasses import dataclass

from servers import ended, kill, run_mvsum, start_mvsum, until

import mvsum
from mvsum.cluster.jobs import list_jobs
from mvsum.storage import Store, is_store

TRIALS = [
    ("worker", "detached"),
    ("scheduler", "attached"),
    ("client", "embedded"),
    ("worker", "attached"),
    ("scheduler", "detached"),
    ("client", "attached"),
]
"""What is killed, and how the job runs."""


@dataclass(frozen=True)
class Trial:
    stage: str
    """Where the job last said it was."""
    was_rerun: bool
    units_before: int
    units_redone: int


def summary_of(store):
    summary = mvsum.open(store).summarize(keyframes=12)
    return summary.keyframes, summary.problems


def _start(cluster, footage, store, mode):
    where = ["--workers", 2] if mode == "embedded" else ["--scheduler", cluster.address]
    detach = ["--detach"] * (mode == "detached")
    env = {**cluster.client_env, "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "10s"}
    return start_mvsum("analyze", footage, "--store", store, *where, *detach, env=env)


def _finish(process, store, mode):
    done = ended(process)
    if mode == "detached" and done.returncode == 0:
        return run_mvsum("jobs", "wait", done.stdout.strip(), "--store", store)
    return done


def undisturbed(cluster, footage, store):
    """The summary, and how many seconds the job takes."""
    done = ended(_start(cluster.ensure(2), footage, store, "attached"))
    assert done.returncode == 0, done.stderr
    [job] = list_jobs(store)
    return summary_of(store), job.updated - job.submitted


def trial(cluster, footage, store, victim, mode, delay_seconds, rng):
    """Run a job to its end despite a kill. None if it had ended before the kill."""
    client = _start(cluster.ensure(2), footage, store, mode)
    until(lambda: is_store(store) and list_jobs(store))
    time.sleep(delay_seconds)
    [job] = list_jobs(store)
    if not job.is_active:
        ended(client)
        return None
    if victim == "worker":
        cluster.kill_worker(rng.choice(sorted(cluster.workers)))
    else:
        kill(client if victim == "client" else cluster.scheduler)
    opened = Store.open(store)
    before = opened.headers("units", opened.keys("units"))

    if victim == "worker":
        first = _finish(client, store, mode)
        assert first.returncode == 0, first.stderr  # the other worker carries on
    else:
        ended(client)
        again = _finish(_start(cluster.ensure(2), footage, store, mode), store, mode)
        assert again.returncode == 0, again.stderr
    after = opened.headers("units", before)
    return Trial(job.stage, victim != "worker", len(before), sum(after[key] != before[key] for key in before))


def trials(cluster, footage, folder, count, rng):
    """Yield `count` kills that hit a running job, each with whether it ended in the undisturbed summary."""
    undisturbed(cluster, footage, folder / "warm-up.zarr")
    expected, seconds = undisturbed(cluster, footage, folder / "undisturbed.zarr")
    assert expected[0], "the footage must have something to summarize"
    for number in range(count):
        victim, mode = TRIALS[number % len(TRIALS)]
        outcome, delay_seconds, tries = None, rng.uniform(0, seconds), 0
        while outcome is None:
            store = folder / f"{number}-{tries}.zarr"
            outcome = trial(cluster, footage, store, victim, mode, delay_seconds / 2**tries, rng)
            tries += 1
        yield victim, mode, outcome, summary_of(store) == expected
