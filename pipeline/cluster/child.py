"""The program of a child process: run each call that arrives on stdin, and answer on stdout.

Its arguments name modules to import while it waits for the first call.
"""

import gc
import importlib
import os
import pickle
import queue
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from mvsum.model.errors import MvsumError, one_line

PIPE_CLOSED = (EOFError, OSError, ValueError, pickle.UnpicklingError)


def send(pipe: BinaryIO, message: bytes) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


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
    try:
        modules = len(sys.modules)
        function, store, item = pickle.loads(call)
        if len(sys.modules) > modules:
            gc.freeze()  # or every collection would search the modules that this has loaded
        return pickle.dumps((function(store, item), None))
    except Exception as error:
        report = error if isinstance(error, MvsumError) else MvsumError(one_line(error))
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
        with suppress(*PIPE_CLOSED):
            while True:
                calls.put(pickle.load(incoming))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    with suppress(Exception), collector_paused():  # the call that needs a broken module reports it
        for module in sys.argv[1:]:
            importlib.import_module(module)
        gc.freeze()
    with suppress(BrokenPipeError):
        send(outgoing, b"")
        while True:
            modules = len(sys.modules)
            send(outgoing, answer(calls.get()))
            gc.collect()  # also empties Python's free lists, which pin the heap between freed frame buffers
            if len(sys.modules) > modules:  # some are imported only as a call runs
                gc.freeze()
    os._exit(0)


if __name__ == "__main__":
    main()
