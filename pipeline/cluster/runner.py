"""Runs a stage's items as Dask tasks, a bounded number at a time."""

import asyncio
import pickle
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from mvsum.cluster.child import collector_paused
from mvsum.cluster.ledger import Cancelled, ClusterLost
from mvsum.cluster.pool import Crashed, ProcessPool
from mvsum.cluster.preflight import Requirements, connect_timeout_seconds, verify
from mvsum.model.errors import MvsumError, UsageError, one_line
from mvsum.model.progress import Progress, reporter
from mvsum.storage import Store

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Out = TypeVar("Out")
Resources = Mapping[str, float]

MAX_ITEMS_PER_TASK = 8
MIN_TASKS_PER_THREAD = 32
"""Items share a task only where each thread still gets this many, so that threads finish together."""
PENDING_TASKS_PER_THREAD = 8
POLL_SECONDS = 0.25
RECOUNT_SECONDS = 5.0
NO_WORKER_TIMEOUTS = 10
"""A running job waits this many connection timeouts for a worker to come back."""
MAX_WORKERS = 1024

_standing_pool = ProcessPool()


class Runner:
    """Maps functions over items on the cluster that `connect` gives, which is called on first need."""

    def __init__(
        self,
        store: Store,
        connect: Callable[[], "Client"],
        progress: Progress,
        cancelled: threading.Event | None = None,
        required: Requirements | None = None,
    ) -> None:
        self.store = store
        self.progress = progress
        self._connect = cache(connect)
        self._cancelled = cancelled or threading.Event()
        self._required = required

    @overload
    def map(
        self, stage: str, function: Callable[[Store, Item], Out], items: Sequence[Item],
        survive_crash: Literal[False] = False, *, needs: Resources = ..., prefers: Resources = ...,
    ) -> list[Out]: ...  # fmt: skip
    @overload
    def map(
        self, stage: str, function: Callable[[Store, Item], Out], items: Sequence[Item],
        survive_crash: bool, *, needs: Resources = ..., prefers: Resources = ...,
    ) -> list[Out | Crashed]: ...  # fmt: skip
    def map(
        self, stage: str, function: Callable[[Store, Item], Any], items: Sequence[Item],
        survive_crash: bool = False, *, needs: Resources = {}, prefers: Resources = {},  # noqa: B006
    ) -> list[Any]:  # fmt: skip
        """`function(store, item)` for each item, in order. The first error is raised.

        With `survive_crash`, an item that kills its process twice gives `Crashed` in its place. Each task
        takes the Dask worker resources in `needs`, and those in `prefers`, such as {"GPU": 1}, for as long
        as some worker has them.
        """
        self._raise_if_cancelled()
        if not len(items):
            return []
        self.progress.update(stage, 0, len(items))
        results: list[Any] = [None] * len(items)
        calls = (pickle.dumps((function, self.store, item)) for item in items)
        with closing(self._answers(stage, len(items), calls, needs, prefers)) as answers:
            for done, (index, answer) in enumerate(answers, start=1):
                results[index], error = pickle.loads(answer)
                if error is not None:
                    raise error
                if isinstance(results[index], Crashed) and not survive_crash:
                    raise MvsumError(f"{stage}: a worker's process ended twice ({results[index].reason})")
                self.progress.update(stage, done, len(items))
        return results

    def _answers(
        self, stage: str, count: int, calls: Iterator[bytes], needs: Resources, prefers: Resources
    ) -> Generator[tuple[int, bytes], None, None]:
        """Each call's index and answer, as they arrive. Dask sees only bytes, which it does not search."""
        client = self._connect()
        threads, resources = _capacity(client, needs, prefers)
        if needs and not threads and _capacity(client, {}, {})[0]:
            raise MvsumError(f"{stage}: no worker has the resources {dict(needs)}")
        counted_at = had_workers_at = time.monotonic()
        size = min(max(count // (MIN_TASKS_PER_THREAD * max(threads, 1)), 1), MAX_ITEMS_PER_TASK)
        unsent: Iterator[tuple[int, bytes]] = (
            (first, pickle.dumps((self._required, list(islice(calls, size)))))
            for first in range(0, count, size)
        )
        pending: dict[futures.Future[list[bytes]], tuple[int, bytes]] = {}
        try:
            while True:
                room = PENDING_TASKS_PER_THREAD * max(threads, 1) - len(pending)
                if room >= len(pending) and (batches := list(islice(unsent, room))):
                    pending.update(zip(_submit(client, stage, batches, resources), batches, strict=True))
                if not pending:
                    return
                for task in futures.wait(pending, POLL_SECONDS, futures.FIRST_COMPLETED).done:
                    with cluster_errors():
                        answers = task.result()
                    yield from enumerate(answers, start=pending.pop(task)[0])
                self._raise_if_cancelled()
                if (now := time.monotonic()) - counted_at >= RECOUNT_SECONDS:
                    counted_at, asked = now, resources
                    threads, resources = _capacity(client, needs, prefers)
                    if not resources.items() >= asked.items():  # the preferred workers have gone
                        unsent = chain([pending.pop(task) for task in list(pending) if task.cancel()], unsent)
                    if threads:
                        had_workers_at = now
                    elif now - had_workers_at > NO_WORKER_TIMEOUTS * connect_timeout_seconds():
                        raise ClusterLost("the cluster has no workers left; the same command resumes the job")
        finally:
            for task in pending:
                task.cancel()  # drops the Dask future, and with it the task

    def _raise_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("the job was cancelled")


def _capacity(client: "Client", needs: Resources, prefers: Resources) -> tuple[int, Resources]:
    """How many threads can take a task now, and the resources that it should ask for."""
    with cluster_errors():
        if client.status != "running":
            raise ConnectionError
        if not needs and not prefers:
            return sum(client.nthreads().values()), {}
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
    for asked in ({**prefers, **needs}, needs):
        able = [w for w in workers if all(w["resources"].get(name, 0) >= n for name, n in asked.items())]
        if able:
            break
    return sum(worker["nthreads"] for worker in able), asked


def _submit(
    client: Any, stage: str, batches: list[tuple[int, bytes]], resources: Resources
) -> list[futures.Future[list[bytes]]]:
    with cluster_errors():
        payloads = [payload for _, payload in batches]
        tasks = client.map(
            execute, payloads, key=f"mvsum-{stage}", pure=False, resources=dict(resources) or None
        )
        return [asyncio.run_coroutine_threadsafe(_outcome(task), client.loop.asyncio_loop) for task in tasks]


async def _outcome(task: Any) -> list[bytes]:
    try:
        return await task
    finally:
        task.release()


@contextmanager
def cluster_errors() -> Iterator[None]:
    """Put Dask's own failures into one line."""
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    try:
        yield
    except MvsumError:
        raise
    except KilledWorker as error:
        raise MvsumError("the cluster's workers keep dying; the same command resumes the job") from error
    except (futures.CancelledError, OSError, ClosedClientError) as error:
        raise ClusterLost(
            "the connection to the scheduler was lost; the same command resumes the job"
        ) from error
    except Exception as error:
        raise MvsumError(f"the cluster failed: {one_line(error)}") from error


def execute(payload: bytes) -> list[bytes]:
    """The Dask task: hand each call to a child process."""
    from distributed import get_worker

    required, calls = pickle.loads(payload)
    if required is not None:
        verify(required)  # a worker may have joined since the job began
    pool = getattr(get_worker(), "pool", _standing_pool)
    try:
        return [pool.call(call) for call in calls]
    except OSError as error:
        raise MvsumError(f"a worker cannot start a process: {one_line(error)}") from error


@contextmanager
def embedded_runner(
    store: Store,
    workers: int | None = None,
    progress: bool | Progress | None = False,
    cancelled: threading.Event | None = None,
    preload: Sequence[str] = (),
) -> Iterator[Runner]:
    """A runner on a cluster inside this process, which starts only if there is work."""
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise UsageError(f"the number of workers must be from 1 to {MAX_WORKERS}, not {workers}")
    with ExitStack() as stack:
        # What a process preloads is left out of the garbage collection after each call.
        pool = ProcessPool([*preload, *["s3fs"] * store.url.startswith("s3://")])
        stack.callback(pool.close)

        def connect() -> "Client":
            pool.start(min(workers or 2, 2))  # they import `preload` while this process imports Dask
            with collector_paused():
                from dask.system import CPU_COUNT

                from mvsum.cluster.embedded import embedded_client

            return stack.enter_context(embedded_client(workers or CPU_COUNT, pool))

        yield Runner(store, connect, reporter(progress), cancelled)
