"""With this folder on the path, a worker's processes obey the files in the folder $SABOTEUR.

Each file that is decoded is added to `decoded`. One named in `crash` ends the process with a
segmentation fault, and one named in `hold` waits for as long as it is named there. When close
frames are decoded, one named in `crash-close` ends the process, and one in `fail-close` cannot be read.
"""

import ctypes
import os
import sys
import time
from contextlib import suppress
from pathlib import Path


def _names(order):
    with suppress(FileNotFoundError):
        return Path(os.environ["SABOTEUR"], order).read_text().split()
    return []


def _sabotaged(source, *args, **kwargs):
    name = "/".join(source.path.split("/")[-2:])
    with open(Path(os.environ["SABOTEUR"], "decoded"), "a") as log:
        log.write(name + "\n")
    if any(map(name.endswith, _names("crash"))):
        ctypes.string_at(0)
    while any(map(name.endswith, _names("hold"))):
        time.sleep(0.05)
    return _sample(source, *args, **kwargs)


def _sabotaged_close(source, spans, rate, size, *args):
    is_watched = sys._getframe(1).f_globals["__name__"].endswith("watching")
    if is_watched and any(map(source.path.endswith, _names("crash-close"))):
        ctypes.string_at(0)
    if is_watched and any(map(source.path.endswith, _names("fail-close"))):
        raise close.DecodeError("no such file")
    return _close_frames(source, spans, rate, size, *args)


if "mvsum.cluster.child" in sys.orig_argv and "SABOTEUR" in os.environ:
    from mvsum.tasks.decode import close, sampling

    _sample, sampling.sample = sampling.sample, _sabotaged
    _close_frames, close.close_frames = close.close_frames, _sabotaged_close
