"""Running an analysis as a job, attached or detached, and following it from anywhere."""

import os
import pickle
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from mvsum.cluster import ledger
from mvsum.cluster.ledger import ClusterLost, Job, Lease
from mvsum.cluster.preflight import check_cluster, connect_timeout_seconds
from mvsum.cluster.runner import Runner, cluster_errors, embedded_runner
from mvsum.model.cameras import Network
from mvsum.model.errors import MvsumError, UsageError, one_line
from mvsum.model.progress import Progress, Silent, finish, reporter
from mvsum.model.result import Result
from mvsum.model.wording import counted
from mvsum.storage import Store


class HasNetwork(Protocol):
    @property
    def network(self) -> Network: ...


Request = TypeVar("Request", bound=HasNetwork)
Graph = Callable[[Request, Runner], str]
"""Analyzes a request on a runner, and returns the analysis's key."""
StoreLike = Store | str | os.PathLike[str]

POLL_SECONDS = 0.25
QUEUE_LEASE_SECONDS = 600.0
"""For a job that waits for a free thread under a scheduler that cannot reach the store to hold it."""
COORDINATOR_PRIORITY = 100


def run(
    graph: Graph[Request],
    request: Request,
    store: Store,
    client: Any,
    workers: int | None,
    progress: Progress,
) -> str:
    """Analyze, coordinating from this process, and return the analysis's key.

    `client` is a Dask client or a scheduler's address. Without one, an embedded cluster of `workers` runs.
    """
    if client is not None and workers is not None:
        raise UsageError("--workers sizes the embedded cluster, so it cannot go with --scheduler")
    with ExitStack() as stack:
        stack.callback(finish, progress)
        lease = stack.enter_context(ledger.leased(store, _new_job(request), progress))
        if client is None:
            preload = [graph.__module__]
            runner = stack.enter_context(embedded_runner(store, workers, lease, lease.cancelled, preload))
        else:
            from mvsum.cluster.connection import connected

            client = stack.enter_context(connected(client))
            with cluster_errors():
                required = check_cluster(client, store, lease.job.id, request.network)
            runner = Runner(store, lambda: client, lease, lease.cancelled, required)
        return _analyze(graph, request, runner, lease)


def submit(graph: Graph[Request], request: Request, store: Store, client: Any) -> str:
    """Start an analysis that a worker coordinates, so that it outlives this process. Returns its id."""
    if client is None:
        raise UsageError("a detached job needs a cluster that outlives the command: give --scheduler")
    from distributed import fire_and_forget

    from mvsum.cluster.connection import connected

    job = _new_job(request)
    with connected(client) as client, cluster_errors():
        ledger.save(store, job)
        try:
            required = check_cluster(client, store, job.id, request.network)
            payload = zlib.compress(pickle.dumps((required, job, graph, request)), 1)
            ledger.save(store, job)  # the checks may have used up the lease
            task = client.submit(
                coordinate, payload, key=f"mvsum-job-{job.id}", priority=COORDINATOR_PRIORITY
            )
            fire_and_forget(task)
            client.run_on_scheduler(hold, store.url, job, task.key)
            _await_start(store, job, task)
        except Exception as error:
            ledger.save(store, replace(job, state="failed", error=one_line(error)))
            raise
    return job.id


def _await_start(store: Store, job: Job, task: Any) -> None:
    deadline = time.monotonic() + connect_timeout_seconds()
    while ledger.read_job(store, job.id).attempts == 0:
        if task.done():
            task.result()  # raises whatever kept it from starting
            return
        if time.monotonic() > deadline:
            if not ledger.held_until(store, job.id):
                ledger.save(store, replace(job, lease_seconds=QUEUE_LEASE_SECONDS))
            return
        time.sleep(POLL_SECONDS / 5)


def hold(url: str, job: Job, key: str, dask_scheduler: Any) -> None:
    """Runs on the scheduler, which alone can tell a job that waits for a worker from one that is lost."""

    def renew() -> None:
        while True:
            with suppress(MvsumError):  # the store may be out of reach, now or for good
                store = Store.open(url)
                if store.has("jobs", job.id):
                    ledger.hold(store, job)
            time.sleep(job.lease_seconds / 6)
            if key not in dask_scheduler.tasks or dask_scheduler.status.name != "running":
                return

    threading.Thread(target=renew, name="mvsum-hold", daemon=True).start()


def coordinate(payload: bytes) -> None:
    """The Dask task of a detached job. If its worker dies, Dask runs it again and it resumes."""
    from distributed import Reschedule, worker_client

    required, job, graph, request = pickle.loads(zlib.decompress(payload))
    store = Store.open(required.store)
    if store.has("outcomes", job.id):
        return
    job = replace(job, attempts=ledger.read_job(store, job.id).attempts)
    try:
        # worker_client frees this task's thread, so one single-threaded worker is enough.
        with worker_client() as client, ledger.leased(store, job, Silent(), restartable=True) as lease:
            _analyze(graph, request, Runner(store, lambda: client, lease, lease.cancelled, required), lease)
    except ClusterLost:
        raise Reschedule from None


def _new_job(request: HasNetwork) -> Job:
    cameras = request.network.cameras
    files = sum(len(camera.clips) for camera in cameras)
    return ledger.new_job(f"analyze {counted(len(cameras), 'camera')}, {counted(files, 'file')}")


def _analyze(graph: Graph[Request], request: Request, runner: Runner, lease: Lease) -> str:
    ledger.refuse_during_prune(runner.store)
    key = graph(request, runner)
    lease.record(analysis=key, problems=len(Result(runner.store, key).overview.problems))
    return key


def list_jobs(store: StoreLike) -> list[Job]:
    """Every job that the store knows, oldest first."""
    store = Store.open(store)
    return ledger.read_jobs(store, store.keys("jobs"))


def job_status(job: str, store: StoreLike) -> Job:
    return ledger.read_job(Store.open(store), job)


def wait_for_job(
    job: str, store: StoreLike, timeout: float | None = None, progress: bool | Progress | None = False
) -> Job:
    """The job once it is done, failed, cancelled or lost. Raises MvsumError after `timeout` seconds."""
    store, display, started = Store.open(store), reporter(progress), time.monotonic()
    shown: tuple[str, int, int] = ("", 0, 0)
    try:
        while (now := ledger.read_job(store, job)).is_active:
            if now.total and shown != (shown := (now.stage, now.done, now.total)):
                display.update(*shown)
            if timeout is not None and time.monotonic() - started >= timeout:
                raise MvsumError(f"job {job} is still {now.state} after {timeout:g} s")
            time.sleep(POLL_SECONDS)
    finally:
        finish(display)
    return now


def cancel_job(job: str, store: StoreLike) -> Job:
    """Stop a job, and return it once it has stopped. What it finished stays in the store."""
    store = Store.open(store)
    now = ledger.read_job(store, job)
    if now.is_active or now.state == "lost":
        ledger.request_cancel(store, job)
    if now.state == "queued":
        ledger.save(store, replace(now, state="cancelled"))
    return wait_for_job(job, store)
