"""The program of a child process: run each call that arrives on stdin, and answer on stdout."""

import gc
import importlib
import os
import pickle
import queue
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from mvsum.model.errors import MvsumError

LENGTH_BYTES = 8


def send(pipe: BinaryIO, message: bytes) -> None:
    pipe.write(len(message).to_bytes(LENGTH_BYTES) + message)
    pipe.flush()


def receive(pipe: BinaryIO) -> bytes:
    """The next message. Raises EOFError if the other side has gone."""
    header = pipe.read(LENGTH_BYTES)
    message = pipe.read(int.from_bytes(header))
    if len(header) < LENGTH_BYTES or len(message) < int.from_bytes(header):
        raise EOFError
    return message


def one_line(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    text = " ".join(str(error).split())
    return text if text and isinstance(error, MvsumError | OSError) else f"{type(error).__name__}: {text}"


@contextmanager
def collector_paused() -> Iterator[None]:
    """For large imports, which make many objects and no garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def answer(call: bytes) -> bytes:
    """Run a pickled (function, store, item). The answer is a pickled (result, error)."""
    from mvsum.storage import StoreError

    try:
        function, store, item = pickle.loads(call)
        return pickle.dumps((function(store, item), None))
    except Exception as error:
        report = error if isinstance(error, MvsumError | StoreError) else MvsumError(one_line(error))
        report.add_note("On the worker:\n" + traceback.format_exc())
        return pickle.dumps((None, report))


def main() -> None:
    # The pipes move off descriptors 0 and 1, where a library might read or print.
    incoming, outgoing = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        """Ends the process when its parent dies, even in the middle of a call."""
        with suppress(EOFError, OSError):
            while True:
                calls.put(receive(incoming))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    with suppress(Exception), collector_paused():  # the call that needs a broken module reports it
        importlib.import_module("mvsum.stages.preload")
        gc.freeze()
    with suppress(BrokenPipeError):
        send(outgoing, b"")
        while True:
            send(outgoing, answer(calls.get()))
            gc.collect()  # also empties Python's free lists, which pin the heap between freed frame buffers
    os._exit(0)


if __name__ == "__main__":
    main()
