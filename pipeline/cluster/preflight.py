"""Checking that a standing cluster's workers can do a job before it starts."""

import asyncio
import hashlib
import os
import socket
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from mvsum.inputs.stamps import stamp_of
from mvsum.model.cameras import Network
from mvsum.model.errors import MvsumError, one_line
from mvsum.storage import Store
from mvsum.tasks.decode.source import Source

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Requirements:
    """What one job asks of a worker: this store, the footage that the job's mark lists, and this code."""

    store: str
    job: str
    release: str


@cache
def release() -> str:
    """mvsum's version and a digest of its code, since two checkouts can differ under one version."""
    files = {
        path.resolve()
        for package in ("mvsum", "mvsum.tasks", "mvsum.storage")
        for path in Path(import_module(package).__path__[0]).rglob("*.py")
    }
    code = sorted(path.read_text(encoding="utf-8") for path in files)
    return f"{version('mvsum')} ({hashlib.sha256(''.join(code).encode()).hexdigest()[:8]})"


def connect_timeout_seconds() -> float:
    """Dask's own connection timeout, which also bounds the wait for a first worker."""
    from dask import config, utils

    return utils.parse_timedelta(config.get("distributed.comm.timeouts.connect"))


def check_cluster(client: "Client", store: Store, job: str, network: Network) -> Requirements:
    """Raise unless there are workers and each runs this mvsum and reaches the store and the footage."""
    try:
        client.wait_for_workers(1, timeout=connect_timeout_seconds())
    except TimeoutError:
        raise MvsumError(f"the scheduler at {client.scheduler.address} has no workers") from None
    # Asked through the standard library first: no function of mvsum's can reach a node without it.
    versions = client.run(version, "mvsum", on_error="return")
    versions = {f"worker {address}": found for address, found in versions.items()}
    try:
        versions["the scheduler"] = client.run_on_scheduler(version, "mvsum")
    except PackageNotFoundError as error:
        versions["the scheduler"] = error
    for node, found in versions.items():
        if isinstance(found, Exception):
            raise MvsumError(f"{node} does not have mvsum installed")
        if found != version("mvsum"):
            raise MvsumError(f"{node} runs mvsum {found} and this client {version('mvsum')}")

    ends = [[camera.clips[0].source, camera.clips[-1].source] for camera in network.cameras if camera.clips]
    store.write("marks", f"inputs-{job}", {}, {"cameras": msgspec.to_builtins(ends)})
    required = Requirements(store.url, job, release())
    for outcome in client.run(_verify_off_loop, required, on_error="return").values():
        if isinstance(outcome, MvsumError):  # a worker that has just died is no reason to stop
            raise outcome
    return required


async def _verify_off_loop(required: Requirements) -> None:
    await asyncio.to_thread(verify, required)


@lru_cache(maxsize=256)
def verify(required: Requirements) -> None:
    """Runs on a worker. Finding the job's own record proves that it sees the very same store."""
    worker = f"a worker on {socket.gethostname()}"
    advice = "a cluster needs it on S3 or at the same path on a shared filesystem"
    if release() != required.release:
        raise MvsumError(f"{worker} runs mvsum {release()} and the job's client {required.release}")
    try:
        store = Store.open(required.store)
        cameras = msgspec.convert(
            store.meta("marks", f"inputs-{required.job}")["cameras"], list[list[Source]]
        )
        trial = f"trial-{os.urandom(6).hex()}"
        store.write("marks", trial, {}, {})
        store.delete("marks", trial)
    except OSError as error:
        raise MvsumError(f"{worker} cannot use the store ({one_line(error)}); {advice}") from None
    for sources in cameras:
        try:
            # Either end will do: a recorder may have deleted its oldest file since the scan.
            cause = None if any(stamp_of(source) for source in sources) else "not found"
        except Exception as error:
            cause = one_line(error)
        if cause:
            raise MvsumError(f"{worker} cannot read {sources[-1].path} ({cause}); {advice}")
