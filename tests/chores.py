"""Functions for a Runner to map. They live in a module that child processes can import."""

import ctypes
import os
import sys
import time
from pathlib import Path


def square(store, item):
    return item * item


def pid(store, item):
    time.sleep(item)
    return os.getpid()


def chatter(store, item):
    print("a library prints")
    return item


def heavy_modules(store, item):
    return [name for name in ("dask", "distributed") if name in sys.modules]


def segfault_on_bad(store, item):
    if item == "bad":
        ctypes.string_at(0)
    return item


def die_once(store, marker):
    if not Path(marker).exists():
        Path(marker).touch()
        os._exit(7)
    return "survived"


def worker_name(store, item):
    return os.environ["WORKER_NAME"]


def name_unless_on(store, item):
    """Stays for ever on the named worker, after touching the marker."""
    name, marker = item
    if worker_name(store, item) == name:
        touch_then_sleep(store, marker)
    return worker_name(store, item)


def refuse_network(event, arguments):
    """An audit hook that stops any connection or look-up before it is made."""
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print(event, arguments, flush=True)
        os._exit(9)


def fail(store, item):
    raise item


def touch_then_sleep(store, marker):
    Path(marker).write_text(str(os.getpid()))
    time.sleep(120)
