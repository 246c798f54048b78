"""Runs a stage's items as Dask tasks, a bounded number at a time."""

import pickle
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from mvsum.cluster.child import collector_paused, one_line
from mvsum.cluster.children import Children, Crashed
from mvsum.cluster.ledger import Cancelled, ClusterLost
from mvsum.cluster.preflight import Ticket, patience_seconds, verify
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.progress import Progress, reporter
from mvsum.storage import Store, StoreError

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Crashed", "Runner", "embedded_runner"]

Item = TypeVar("Item")

MOST_ITEMS_A_TASK = 8
TASKS_A_THREAD = 32
"""Items share a task only where each thread still gets this many, so that threads finish together."""
TASKS_IN_FLIGHT_A_THREAD = 8
POLL_SECONDS = 0.25
CENSUS_SECONDS = 5.0
WORKERLESS_PATIENCE = 10
"""A running job waits this many connection timeouts for a worker to come back."""
MOST_WORKERS = 1024

_standing_children = Children()


class Runner:
    """Maps functions over items on the cluster that `connect` gives, which is called on first need."""

    def __init__(
        self,
        store: Store,
        connect: Callable[[], "Client"],
        progress: Progress,
        cancelled: threading.Event | None = None,
        ticket: Ticket | None = None,
    ) -> None:
        self.store = store
        self.progress = progress
        self._connect = cache(connect)
        self._cancelled = cancelled or threading.Event()
        self._ticket = ticket
        self._threads = 1
        self._counted_at = -CENSUS_SECONDS
        self._staffed_at = 0.0

    def map(
        self,
        stage: str,
        function: Callable[[Store, Item], Any],
        items: Sequence[Item],
        survive_crash: bool = False,
    ) -> list[Any]:
        """`function(store, item)` for each item, in order. The first error is raised.

        With `survive_crash`, an item that kills its process twice gives `Crashed` in its place.
        """
        self._raise_if_cancelled()
        if not len(items):
            return []
        self.progress.update(stage, 0, len(items))
        results: list[Any] = [None] * len(items)
        answers = self._answers(stage, len(items), lambda i: pickle.dumps((function, self.store, items[i])))
        with closing(answers):
            for done, (index, answer) in enumerate(answers, start=1):
                results[index], error = pickle.loads(answer)
                if error is not None:
                    raise error
                if isinstance(results[index], Crashed) and not survive_crash:
                    raise MvsumError(f"{stage}: a worker's process ended twice ({results[index].reason})")
                self.progress.update(stage, done, len(items))
        return results

    def _answers(
        self, stage: str, count: int, call: Callable[[int], bytes]
    ) -> Generator[tuple[int, bytes], None, None]:
        """Each item's index and answer, as they arrive. Dask sees only bytes, which it does not search."""
        import asyncio

        client = self._connect()
        self._staffed_at = time.monotonic()
        self._count_threads(client)
        size = min(max(count // (TASKS_A_THREAD * self._threads), 1), MOST_ITEMS_A_TASK)
        batches = (range(start, min(start + size, count)) for start in range(0, count, size))
        flying: dict[futures.Future[list[bytes]], range] = {}
        try:
            while True:
                room = TASKS_IN_FLIGHT_A_THREAD * self._threads - len(flying)
                if room >= len(flying) and (fresh := list(islice(batches, room))):
                    parcels = [pickle.dumps((self._ticket, [call(i) for i in batch])) for batch in fresh]
                    with cluster_errors():
                        tasks = client.map(execute, parcels, key=f"mvsum-{stage}", pure=False)
                        loop = client.loop.asyncio_loop  # type: ignore[union-attr]
                        for batch in fresh:
                            flying[asyncio.run_coroutine_threadsafe(_outcome(tasks.pop(0)), loop)] = batch
                if not flying:
                    return
                for task in futures.wait(flying, POLL_SECONDS, futures.FIRST_COMPLETED).done:
                    with cluster_errors():
                        answers = task.result()
                    yield from zip(flying.pop(task), answers, strict=True)
                self._raise_if_cancelled()
                self._count_threads(client)
        finally:
            for task in flying:
                task.cancel()  # drops the Dask future, and with it the task

    def _count_threads(self, client: "Client") -> None:
        """Follow the cluster's size, and give up on one that stays empty."""
        now = time.monotonic()
        if now - self._counted_at < CENSUS_SECONDS:
            return
        self._counted_at = now
        with cluster_errors():
            if client.status != "running":
                raise ConnectionError
            threads = sum(client.nthreads().values())
        if threads:
            self._threads, self._staffed_at = threads, now
        elif now - self._staffed_at > WORKERLESS_PATIENCE * patience_seconds():
            raise ClusterLost("the cluster has no workers left; the same command resumes the job")

    def _raise_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("the job was cancelled")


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
    except (MvsumError, StoreError):
        raise
    except KilledWorker as error:
        raise MvsumError("the cluster's workers keep dying; the same command resumes the job") from error
    except (futures.CancelledError, OSError, ClosedClientError) as error:
        raise ClusterLost(
            "the connection to the scheduler was lost; the same command resumes the job"
        ) from error
    except Exception as error:
        raise MvsumError(f"the cluster failed: {one_line(error)}") from error


def execute(parcel: bytes) -> list[bytes]:
    """The Dask task: hand each call to a child process."""
    from distributed import get_worker

    ticket, calls = pickle.loads(parcel)
    if ticket is not None:
        verify(ticket)  # a worker may have joined since the job began
    children = getattr(get_worker(), "children", _standing_children)
    try:
        return [children.call(call) for call in calls]
    except OSError as error:
        raise MvsumError(f"a worker cannot start a process: {one_line(error)}") from error


@contextmanager
def embedded_runner(
    store: Store,
    workers: int | None = None,
    progress: bool | Progress | None = False,
    cancelled: threading.Event | None = None,
) -> Iterator[Runner]:
    """A runner on a cluster inside this process, which starts only if there is work."""
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise UsageError(f"the number of workers must be from 1 to {MOST_WORKERS}, not {workers}")
    with ExitStack() as stack:
        children = Children()
        stack.callback(children.close)

        def connect() -> "Client":
            children.start(min(workers or 2, 2))  # they import the stages while this process imports Dask
            with collector_paused():
                from dask.system import CPU_COUNT

                from mvsum.cluster.embedded import embedded_client

            return stack.enter_context(embedded_client(workers or CPU_COUNT, children))

        yield Runner(store, connect, reporter(progress), cancelled)
