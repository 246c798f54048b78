"""The default cluster: a Dask scheduler and worker inside this process, listening on no socket."""

import asyncio
import shutil
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import mock

import dask
import locket
from distributed import Client, Scheduler, Security, Worker
from distributed.comm import inproc

from mvsum.cluster.connection import quiet_dask
from mvsum.cluster.pool import ProcessPool

START_CONFIG = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.idle-timeout": None,
    "distributed.scheduler.worker-ttl": None,  # a laptop that slept has not lost its worker
    "distributed.worker.lifetime.duration": None,
    "distributed.diagnostics.nvml": False,
    # Nobody reads these monitors, and they take a share of a core from the decoders.
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
}
SCRATCH_PREFIX = "mvsum-dask-"
_starting = threading.Lock()


class _WithoutHttp:
    """Dask has no setting that turns a node's HTTP server off."""

    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        pass


class _Scheduler(_WithoutHttp, Scheduler):
    pass


class EmbeddedWorker(_WithoutHttp, Worker):
    pool: ProcessPool


@contextmanager
def _scratch_folder() -> Iterator[str]:
    """A temporary folder, locked while in use, so that the next run can clear one that a killed run left."""
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True) as folder:
        own = Path(folder)
        with locket.lock_file(own / "lock"):
            (own / "was-locked").touch()
            for other in own.parent.glob(f"{SCRATCH_PREFIX}*"):
                with suppress(OSError, locket.LockError):
                    if other.lstat().st_uid == own.stat().st_uid and (other / "was-locked").exists():
                        with locket.lock_file(other / "lock", timeout=0):
                            shutil.rmtree(other)
            yield folder


@contextmanager
def embedded_client(threads: int, pool: ProcessPool) -> Iterator[Client]:
    """A client of a new cluster. It has a thread and event loop of its own, so it works in a notebook."""
    security = Security(require_encryption=False)
    started: Future[str] = Future()
    stop: Future[None] = Future()

    async def serve(scratch: str) -> None:
        shared: dict[str, Any] = {"protocol": "inproc://", "security": security, "local_directory": scratch}
        try:
            async with (
                _Scheduler(dashboard=False, **shared) as scheduler,
                EmbeddedWorker(scheduler.address, nthreads=threads, memory_limit=0, **shared) as worker,
            ):
                worker.pool = pool
                started.set_result(scheduler.address)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if not started.done():
                started.set_exception(error)

    with ExitStack() as stack:
        stack.enter_context(quiet_dask())
        scratch = stack.enter_context(_scratch_folder())
        thread = threading.Thread(
            target=lambda: asyncio.run(serve(scratch)), name="mvsum-cluster", daemon=True
        )
        with _starting, dask.config.set(START_CONFIG):
            # inproc:// addresses are labelled with an IP address, which Dask would look up on the network.
            with mock.patch.object(inproc, "get_ip", lambda: "127.0.0.1"):
                inproc.new_address()
            thread.start()
            stack.callback(thread.join)
            stack.callback(stop.set_result, None)
            stack.callback(pool.close)  # first, since a worker waits for its running tasks
            client = Client(started.result(), set_as_default=False, security=security, direct_to_workers=True)
        stack.callback(client.close)
        yield client
