"""The bytes of a local or remote file, with failures of the storage kept apart from bad content."""

import os
import stat
from collections.abc import Callable
from typing import BinaryIO, TypeVar

from mvsum.tasks.decode.source import DecodeError

REMOTE_BLOCK_BYTES = 2**21
REMOTE_BLOCKS_KEPT = 8
"""Demuxers go back and forth between a file's index and its data, so one block is not enough."""

T = TypeVar("T")


class File:
    """A seekable file for FFmpeg to read.

    It has no name, so FFmpeg goes by content alone and finds no protocol or pattern in the path.
    FFmpeg takes a failed read for the end of the file, so failures are kept for `check` to raise.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._failure: Exception | None = None
        try:
            self._file = _open_remote(path) if "://" in path else _open_local(path)
        except (FileNotFoundError, NotADirectoryError):
            raise DecodeError("no such file") from None
        self.size = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)

    def read(self, size: int = -1) -> bytes:
        return self._guarded(lambda: self._file.read(size), b"")

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):  # a damaged index can point anywhere
            return -1

    def peek(self, offset: int, size: int) -> bytes:
        """Read elsewhere, leaving the position as it is."""
        position = self.tell()
        self.seek(offset)
        data = self.read(size)
        self.seek(position)
        return data

    def tell(self) -> int:
        return self._file.tell()

    def close(self) -> None:
        self._file.close()

    def check(self) -> None:
        """Raise OSError if the storage has failed, and DecodeError if it withholds this file alone."""
        response = getattr(self._failure and self._failure.__cause__, "response", None)
        if isinstance(response, dict) and response.get("Error", {}).get("Code") == "InvalidObjectState":
            raise DecodeError("it is archived in S3; restore it first")
        if self._failure is not None:
            raise OSError(f"{self._path}: {self._failure}") from self._failure

    def _guarded(self, action: Callable[[], T], fallback: T) -> T:
        if self._failure is None:
            try:
                return action()
            except Exception as error:  # each fsspec backend has errors of its own
                self._failure = error
        return fallback


def _open_local(path: str) -> BinaryIO:
    try:
        mode = os.stat(path).st_mode
        if not stat.S_ISREG(mode):
            raise DecodeError("it is a folder, not a file" if stat.S_ISDIR(mode) else "not a regular file")
        return open(path, "rb", buffering=0)
    except PermissionError:
        raise DecodeError("permission denied") from None


def _open_remote(url: str) -> BinaryIO:
    from fsspec.core import url_to_fs

    try:
        filesystem, path = url_to_fs(url)
        return filesystem.open(
            path,
            "rb",
            block_size=REMOTE_BLOCK_BYTES,
            cache_type="blockcache",
            cache_options={"maxblocks": REMOTE_BLOCKS_KEPT},
        )
    except IsADirectoryError:
        raise DecodeError("it is a folder, not a file") from None
    except OSError:
        raise
    except Exception as error:
        raise OSError(f"{url}: {error}") from error
