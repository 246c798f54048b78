"""Connecting to a standing cluster, and checking that its workers can do a job before it starts."""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from mvsum.cluster.child import one_line
from mvsum.model.cameras import Network
from mvsum.model.errors import MvsumError, UsageError
from mvsum.storage import Store
from mvsum.tasks.decode.source import Source

if TYPE_CHECKING:
    from distributed import Client

SILENT = logging.CRITICAL + 1


@dataclass(frozen=True)
class Ticket:
    """What a worker needs to check itself for one job."""

    store: str
    job: str
    release: str


@cache
def release() -> str:
    """mvsum's version and a digest of its code, since two checkouts can differ under one version."""
    from importlib.metadata import version

    files = {
        path.resolve()
        for package in ("mvsum", "mvsum.tasks", "mvsum.storage")
        for path in Path(import_module(package).__path__[0]).rglob("*.py")
    }
    code = sorted(path.read_text(encoding="utf-8") for path in files)
    return f"{version('mvsum')} ({hashlib.sha256(''.join(code).encode()).hexdigest()[:8]})"


def patience_seconds() -> float:
    """Dask's own connection timeout, which also bounds the wait for a first worker."""
    from dask import config, utils

    return utils.parse_timedelta(config.get("distributed.comm.timeouts.connect"))


@contextmanager
def quiet_dask() -> Iterator[None]:
    """Failures reach the user as exceptions, so Dask's log would only repeat them."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client")]
    levels = {logger: logger.level for logger in loggers if logger.level != SILENT}
    for logger in levels:
        logger.setLevel(SILENT)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


@contextmanager
def connected(client: Any) -> Iterator["Client"]:
    """The user's own client, left open, or a temporary one for an address or a cluster object."""
    from distributed import Client

    if isinstance(client, Client):
        if client.asynchronous:
            raise UsageError("client= needs a Client made without asynchronous=True")
        if client.status != "running":
            raise MvsumError("the Dask client is closed")
        yield client
        return
    if client == "":
        raise UsageError("the scheduler's address is empty")  # Dask would start a cluster of its own
    # Made in two steps, since a client that failed to connect and is not closed hangs the interpreter's exit.
    own = Client.__new__(Client)
    with quiet_dask():
        try:
            try:
                Client.__init__(own, client, set_as_default=False)
            except Exception as error:
                raise MvsumError(f"cannot connect to the scheduler at {client}: {_why_not(error)}") from error
            yield own
        finally:
            with suppress(Exception):
                own.close()


def _why_not(error: BaseException) -> str:
    if "ssl_context" in str(error):
        return "TLS needs a certificate; set distributed.comm.tls in Dask's configuration"
    while error.__cause__ is not None:
        error = error.__cause__
    # Dask reports only its last attempt, which may run out of time before it can be refused.
    if isinstance(error, ConnectionRefusedError) or "ConnectionRefusedError" in str(error) or not str(error):
        return "nothing is listening there, or it does not answer"
    return f"{one_line(error)} (check the address, its tcp:// or tls://, and the certificates)"


def check_cluster(client: "Client", store: Store, job: str, network: Network) -> Ticket:
    """Raise unless there are workers and each runs this mvsum and reaches the store and the footage."""
    from importlib.metadata import PackageNotFoundError, version

    try:
        client.wait_for_workers(1, timeout=patience_seconds())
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
    ticket = Ticket(store.url, job, release())
    for outcome in client.run(_verify_off_loop, ticket, on_error="return").values():
        if isinstance(outcome, MvsumError):  # a worker that has just died is no reason to stop
            raise outcome
    return ticket


async def _verify_off_loop(ticket: Ticket) -> None:
    import asyncio

    await asyncio.to_thread(verify, ticket)


@lru_cache(maxsize=256)
def verify(ticket: Ticket) -> None:
    """Runs on a worker. Finding the job's own record proves that it sees the very same store."""
    import socket

    from mvsum.inputs.stamps import stamp_of

    worker = f"a worker on {socket.gethostname()}"
    advice = "a cluster needs it on S3 or at the same path on a shared filesystem"
    if release() != ticket.release:
        raise MvsumError(f"{worker} runs mvsum {release()} and the job's client {ticket.release}")
    try:
        store = Store.open(ticket.store)
        cameras = msgspec.convert(store.meta("marks", f"inputs-{ticket.job}")["cameras"], list[list[Source]])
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
