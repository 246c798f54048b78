"""Connecting to a standing cluster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client

from mvsum.model.errors import MvsumError, UsageError, one_line

SILENT = logging.CRITICAL + 1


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


class _OwnClient(Client):
    def __init__(self, address: Any) -> None:
        try:
            super().__init__(address, set_as_default=False)
        except BaseException:
            with suppress(Exception):
                self.close()  # or it would hang the interpreter's exit
            raise


@contextmanager
def connected(client: Any) -> Iterator[Client]:
    """The user's own client, left open, or a temporary one for an address or a cluster object."""
    if isinstance(client, Client):
        if client.asynchronous:
            raise UsageError("client= needs a Client made without asynchronous=True")
        if client.status != "running":
            raise MvsumError("the Dask client is closed")
        yield client
        return
    if client == "":
        raise UsageError("the scheduler's address is empty")  # Dask would start a cluster of its own
    with quiet_dask():
        try:
            own = _OwnClient(client)
        except Exception as error:
            raise MvsumError(f"cannot connect to the scheduler at {client}: {_why_not(error)}") from error
        try:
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
