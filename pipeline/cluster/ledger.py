"""A job's state, which lives in the store so that any machine can read it.

jobs/ID            progress and lease, rewritten by whoever runs the job
outcomes/ID        how it ended; a record of its own, which no late heartbeat can undo
marks/cancel-ID    a request to stop
marks/held-ID      the scheduler's own lease on a detached job, which lasts while no worker runs it
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec

from mvsum.model.errors import MvsumError, UsageError, one_line
from mvsum.model.progress import Progress
from mvsum.storage import Store, StoreError

LEASE_SECONDS = 30.0
HEARTBEAT_SECONDS = 1.0


class Cancelled(MvsumError):
    """Someone cancelled the job."""


class ClusterLost(MvsumError):
    """The cluster went away. Nothing is wrong with the job."""


@dataclass(frozen=True)
class Job:
    """One run of an analysis or a prune. Times are POSIX seconds."""

    id: str
    title: str
    state: Literal["queued", "running", "done", "failed", "cancelled", "lost"]
    """A job is lost when its lease has run out: whatever ran it has died."""
    submitted: float
    updated: float
    lease_seconds: float
    stage: str = ""
    done: int = 0
    total: int = 0
    attempts: int = 0
    """How often its coordinator has started."""
    analysis: str | None = None
    problems: int = 0
    error: str | None = None

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def exit_status(self) -> int:
        """What `mvsum analyze` would have exited with."""
        return 1 if self.state != "done" else 3 if self.problems else 0


def new_job(title: str) -> Job:
    now = time.time()
    name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(now))}-{os.urandom(3).hex()}"
    return Job(name, title, "queued", now, now, LEASE_SECONDS)


def save(store: Store, job: Job) -> None:
    kind = "jobs" if job.is_active else "outcomes"
    store.write(kind, job.id, {}, msgspec.to_builtins(replace(job, updated=time.time())))


def read_jobs(store: Store, ids: list[str]) -> list[Job]:
    """The present state of those of the jobs that exist, oldest first."""
    now = time.time()  # taken first, so that a slow read expires no lease
    metas = store.metas("outcomes", ids)
    metas |= store.metas("jobs", [name for name in ids if name not in metas])
    try:
        jobs = msgspec.convert(list(metas.values()), list[Job])
    except msgspec.ValidationError as error:
        raise StoreError(f"{store.url}: a job's record is damaged: {error}") from None
    for index, job in enumerate(jobs):
        if job.is_active and now > job.updated + job.lease_seconds:
            if is_cancelled(store, job.id):
                jobs[index] = replace(job, state="cancelled")
            elif now <= held_until(store, job.id):
                jobs[index] = replace(job, state="queued")
            else:
                cause = "whatever ran it has stopped; the same command resumes the work"
                jobs[index] = replace(job, state="lost", error=cause)
    return sorted(jobs, key=lambda job: job.submitted)


def read_job(store: Store, name: str) -> Job:
    for job in read_jobs(store, [name]):
        return job
    raise UsageError(f"{store.url} has no job {name}; `mvsum jobs list` shows those it has")


def request_cancel(store: Store, name: str) -> None:
    store.write("marks", f"cancel-{name}", {}, {})


def is_cancelled(store: Store, name: str) -> bool:
    return store.has("marks", f"cancel-{name}")


def hold(store: Store, job: Job) -> None:
    store.write("marks", f"held-{job.id}", {}, {"until": time.time() + job.lease_seconds})


def held_until(store: Store, name: str) -> float:
    return max((mark.get("until", 0) for mark in store.metas("marks", [f"held-{name}"]).values()), default=0)


def forget(store: Store, name: str) -> None:
    for mark in ("cancel", "inputs", "held"):
        store.delete("marks", f"{mark}-{name}")
    for kind in ("jobs", "outcomes"):
        store.delete(kind, name)


def refuse_during_prune(store: Store) -> None:
    """Call after saving the job. A prune marks the store and then looks for jobs, so one sees the other."""
    for mark in store.metas("marks", ["pruning"]).values():
        if any(job.is_active for job in read_jobs(store, [mark.get("job", "")])):
            raise MvsumError(f"{store.url} is being pruned; run the command again when that has ended")


class Lease:
    """A running job. As its `Progress`, it records the stage and passes it on to `display`."""

    def __init__(self, job: Job, display: Progress) -> None:
        self.job = replace(job, state="running", attempts=job.attempts + 1)
        self.cancelled = threading.Event()
        self._display = display

    def record(self, **changes: Any) -> None:
        self.job = replace(self.job, **changes)

    def update(self, stage: str, done: int, total: int) -> None:
        self.record(stage=stage, done=done, total=total)
        self._display.update(stage, done, total)

    def note(self, line: str) -> None:
        self._display.note(line)


@contextmanager
def leased(store: Store, job: Job, display: Progress, restartable: bool = False) -> Iterator[Lease]:
    """Show the job as running while the block runs, then record how it ended.

    A restartable job that loses its cluster has not ended, since Dask may run it again elsewhere.
    """
    lease, ended = Lease(job, display), threading.Event()

    def beat() -> None:
        save(store, lease.job)
        if is_cancelled(store, job.id):
            lease.cancelled.set()

    def keep_beating() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(StoreError):  # the work meets a lasting fault itself, and reports it
                beat()

    beat()
    threading.Thread(target=keep_beating, name="mvsum-lease", daemon=True).start()
    try:
        yield lease
    except BaseException as error:
        with suppress(StoreError):  # on a full disk the lease runs out instead
            if isinstance(error, Cancelled | KeyboardInterrupt):
                save(store, replace(lease.job, state="cancelled"))
            elif not (restartable and isinstance(error, ClusterLost)):
                save(store, replace(lease.job, state="failed", error=one_line(error)))
        raise
    else:
        save(store, replace(lease.job, state="done"))
    finally:
        ended.set()
