"""The files under a store's root, on a filesystem or on S3. A file appears whole or not at all."""

import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from mvsum.storage.errors import MvsumError

PARTIAL_SUFFIX = ".mvsum-partial"
REQUESTS_AT_ONCE = 64
REPLACE_PAUSES_SECONDS = [0.01 * 2**n for n in range(9)] if os.name == "nt" else []
LITTER = frozenset({"lost+found", ".DS_Store", "Thumbs.db"})
"""What the system leaves in a folder that its owner calls empty."""


class StoreError(MvsumError, OSError):
    """The store cannot be read or written. The message is one line that names it and the cause."""


@contextmanager
def reporting(url: str, action: str, errors: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except errors as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise StoreError(f"{url}: cannot {action} the store: {' '.join(cause.split())}") from error


def replace_file(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """`os.replace`, which Windows refuses for as long as a reader or a virus scanner has the file open."""
    for pause_seconds in REPLACE_PAUSES_SECONDS:
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(pause_seconds)
    return os.replace(source, target)


class LocalFiles:
    """A folder on a local or shared filesystem."""

    def __init__(self, path: str) -> None:
        self.url = os.path.abspath(os.path.expanduser(path))

    def read(self, names: Sequence[str]) -> list[bytes | None]:
        with reporting(self.url, "read"):
            return [self._read(name) for name in names]

    def are_whole(self, folder: str, sizes: Mapping[str, int]) -> bool:
        """After a power cut a file may be short, or end in zeros. No whole one of a record does."""
        with reporting(self.url, "read"), suppress(FileNotFoundError, NotADirectoryError):
            for name, size in sizes.items():
                with open(self._path(f"{folder}/{name}"), "rb", buffering=0) as file:
                    if file.seek(0, os.SEEK_END) != size:
                        return False
                    file.seek(max(size - 16, 0))
                    if not any(file.read()):
                        return False
            return True
        return False

    def children(self, folder: str) -> list[str]:
        with reporting(self.url, "read"), suppress(FileNotFoundError):
            return [name for name in os.listdir(self._path(folder)) if not name.endswith(PARTIAL_SUFFIX)]
        return []

    def is_empty(self) -> bool:
        return set(self.children("")) <= LITTER

    def write(self, contents: Mapping[str, bytes]) -> None:
        with reporting(self.url, "write to"):
            for name, content in contents.items():
                self._write(self._path(name), content)

    def delete(self, folder: str, first: str) -> None:
        """Remove a folder, starting with the file `first` in it."""
        with reporting(self.url, "delete from"):
            path = self._path(folder)
            with suppress(FileNotFoundError):
                os.unlink(self._path(f"{folder}/{first}"))
            with suppress(FileNotFoundError):
                shutil.rmtree(path)

    def _path(self, name: str) -> str:
        """Where `name` lies. A store may come from anyone, so links inside it are not followed."""
        path = self.url
        for part in filter(None, name.split("/")):
            path = os.path.join(path, part)
            if os.path.islink(path):
                raise OSError(f"{name} is behind a symbolic link")
        return path

    def _read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError, NotADirectoryError), open(self._path(name), "rb") as file:
            return file.read()
        return None

    @staticmethod
    def _write(path: str, content: bytes) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        partial = f"{path}.{os.urandom(6).hex()}{PARTIAL_SUFFIX}"
        try:
            with open(partial, "xb") as file:
                file.write(content)
            replace_file(partial, path)
        except BaseException:
            with suppress(OSError):
                os.unlink(partial)
            raise


class S3Files:
    """A prefix in a bucket. Each process finds its own credentials, as every AWS client does.

    botocore's errors share no base class with s3fs's, so every exception is reported as the store's.
    """

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self._root = self.url.removeprefix("s3://")

    @property
    def _s3(self) -> Any:
        try:
            import s3fs
        except ImportError:
            raise OSError("S3 needs the s3fs package, which mvsum's `s3` extra installs") from None
        return s3fs.S3FileSystem(use_listings_cache=False, max_concurrency=1)

    def read(self, names: Sequence[str]) -> list[bytes | None]:
        with reporting(self.url, "read", Exception):
            paths = [f"{self._root}/{name}" for name in names]
            whole = [None] * len(paths)
            found = self._s3.cat_ranges(paths, whole, whole, batch_size=REQUESTS_AT_ONCE, on_error="return")
            for content in found:
                if isinstance(content, Exception) and not isinstance(content, FileNotFoundError):
                    raise content
            return [None if isinstance(content, Exception) else content for content in found]

    def are_whole(self, folder: str, sizes: Mapping[str, int]) -> bool:
        """An object is durable once its PUT has returned."""
        return True

    def children(self, folder: str) -> list[str]:
        prefix = f"{self._root}/{folder}".rstrip("/") + "/"
        with reporting(self.url, "read", Exception), suppress(FileNotFoundError):
            names = (path.removeprefix(prefix) for path in self._s3.ls(prefix) if path.startswith(prefix))
            return [name for name in names if name]
        return []

    def is_empty(self) -> bool:
        """Only objects count: some servers go on listing a folder whose objects were deleted."""
        bucket, _, prefix = f"{self._root}/".partition("/")
        with reporting(self.url, "read", Exception), suppress(FileNotFoundError):
            page = self._s3.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix)
            return all(entry["Key"].endswith("/") for entry in page.get("Contents", []))
        return True

    def write(self, contents: Mapping[str, bytes]) -> None:
        if contents:
            with reporting(self.url, "write to", Exception):
                paths = {f"{self._root}/{name}": content for name, content in contents.items()}
                self._s3.pipe(paths, batch_size=REQUESTS_AT_ONCE)

    def delete(self, folder: str, first: str) -> None:
        """Remove a folder, starting with the file `first` in it."""
        with reporting(self.url, "delete from", Exception):
            paths = self._s3.find(f"{self._root}/{folder}/")
            for path in sorted(paths, key=lambda path: path != f"{self._root}/{folder}/{first}"):
                self._s3.rm_file(path)  # rm would take brackets in a name for a pattern


def files_at(url: str | os.PathLike[str]) -> LocalFiles | S3Files:
    """The files at a path, a file:// URL or an s3:// URL."""
    text = os.fspath(url)
    if scheme := re.match("file://(localhost(?=/))?", text):
        from urllib.request import url2pathname

        text = url2pathname(text[scheme.end() :])
    if not text:
        raise StoreError("the store's path is empty")
    if "://" not in text:
        return LocalFiles(text)
    if re.search(r"://[^/]*[@:]|\?", text):
        # The URL is not repeated, since it may hold a secret.
        raise StoreError("a store's URL takes no credentials, port or query: set the AWS_* variables instead")
    if not re.match("s3://[^/]", text):
        raise StoreError(f"{text}: a store is a folder or s3://BUCKET/PREFIX")
    return S3Files(text)
