"""The bytes of a local or remote file, with failures of the storage kept apart from bad content."""

import errno
import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import BinaryIO, TypeVar

from mvsum.tasks.decode.source import DecodeError, Withheld

REMOTE_BLOCK_BYTES = 2**21
REMOTE_BLOCKS_KEPT = 8
"""Demuxers go back and forth between a file's index and its data, so one block is not enough."""

_READ_BYTES = 2**21

T = TypeVar("T")


class File:
    """A seekable file for FFmpeg to read.

    It has no name, so FFmpeg goes by content alone and finds no protocol or pattern in the path.
    FFmpeg takes a failed read for the end of the file, so failures are kept for `check` to raise.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._failure: Exception | None = None
        self._patches: dict[int, int] = {}
        try:
            self._file = _open_remote(path) if "://" in path else _open_local(path)
        except OSError as error:
            self._refuse(error)
            raise
        self.size = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)

    def read(self, size: int = -1) -> bytes:
        start = self.tell() if self._patches else 0
        data = self._guarded(lambda: self._file.read(size), b"")
        for offset, byte in self._patches.items():
            if 0 <= (place := offset - start) < len(data):
                data = data[:place] + bytes([byte]) + data[place + 1 :]
        return data

    def patch(self, offset: int, data: bytes) -> None:
        """Have those bytes read as `data`. The file itself is never written to."""
        self._patches.update(enumerate(data, offset))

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
        """Raise OSError if the storage has failed, or DecodeError if it withholds this file alone."""
        if self._failure is not None:
            self._refuse(self._failure)
            raise OSError(f"{self._path}: {self._failure}") from self._failure

    def _refuse(self, error: Exception) -> None:
        """Raise Withheld if the failure is this file's own, so that the other files are still read."""
        response = getattr(error.__cause__, "response", None)  # s3fs keeps botocore's error as the cause
        code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
        if code == "InvalidObjectState":
            raise Withheld("it is archived in S3; restore it first") from None
        if isinstance(error, PermissionError) and code in (None, "403", "AccessDenied"):
            raise Withheld("permission denied") from None
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            raise Withheld("no such file") from None
        if "://" not in self._path and getattr(error, "errno", None) == errno.EIO:
            raise Withheld("the disk cannot read it") from None

    def _guarded(self, action: Callable[[], T], fallback: T) -> T:
        if self._failure is None:
            try:
                return action()
            except Exception as error:  # each fsspec backend has errors of its own
                self._failure = error
        return fallback


def blocks(path: str) -> Iterator[bytes]:
    with closing(File(path)) as file:
        yield from iter(lambda: file.read(_READ_BYTES), b"")
        file.check()


def sha256(path: str) -> str:
    digest = hashlib.sha256()
    for block in blocks(path):
        digest.update(block)
    return digest.hexdigest()


def _open_local(path: str) -> BinaryIO:
    mode = os.stat(path).st_mode
    if not stat.S_ISREG(mode):
        raise DecodeError("it is a folder, not a file" if stat.S_ISDIR(mode) else "not a regular file")
    return open(path, "rb", buffering=0)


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
