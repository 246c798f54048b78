"""What a folder holds, on a local disk or behind an fsspec URL."""

import errno
import os
import posixpath
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from mvsum.model.errors import MvsumError, UsageError

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.:-]+://")


class Entry(NamedTuple):
    """A file or folder. `version` changes when a file is rewritten; `modified` is in POSIX seconds."""

    name: str
    is_folder: bool
    size: int = 0
    version: str = ""
    modified: float = 0.0
    is_link: bool = False

    @property
    def stamp(self) -> str:
        return f"{self.size}-{self.version}"


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def absolute(path: str | os.PathLike[str], base: str | None = None) -> str:
    """An absolute path with forward slashes, or a URL. A relative path starts from `base`."""
    text = os.fspath(path)
    if not text:
        raise UsageError("an input path is empty")
    if is_url(text):
        scheme, _, rest = text.partition("://")
        if scheme.lower() == "file":
            from urllib.request import url2pathname

            return absolute(url2pathname(re.sub(r"^localhost(?=/)", "", rest)))
        # A secret key may hold slashes, so the @ is not always in what parses as the host.
        if re.match(r"[^/]*@|[^/]*:(?!\d+/).*@|.*\?.*=", rest):
            raise UsageError(
                f"the {scheme}:// input holds credentials or a query, which would be stored with the "
                "analysis; give credentials in the environment or in fsspec's configuration"
            )
        return f"{scheme}://{rest.rstrip('/')}"
    if base is not None and is_url(base):
        scheme, _, rest = base.partition("://")
        return f"{scheme}://{posixpath.normpath(posixpath.join(rest, text))}"
    return Path(os.path.abspath(os.path.join(base or "", os.path.expanduser(text)))).as_posix()


def join(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") else f"{folder}/{name}"


def split(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    return folder or "/", name


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(join(folder, ""))


def cause(error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file or folder"
    return " ".join((error.strerror or str(error) or type(error).__name__).split())


def entry_at(path: str) -> Entry:
    """Raises OSError."""
    if not is_url(path):
        return _local_entry(split(path)[1], os.stat(path))
    with _remote(path) as (system, inner):
        return _remote_entry(system.info(inner))


def entries_in(folder: str) -> Iterator[Entry]:
    """In no particular order. Raises OSError."""
    if is_url(folder):
        with _remote(folder) as (system, inner):
            # S3 consoles mark a folder with an empty object of the folder's own name.
            infos = [info for info in system.ls(inner, detail=True) if info["name"].rstrip("/") != inner]
        yield from map(_remote_entry, infos)
        return
    with os.scandir(folder) as items:
        for item in items:
            try:
                yield _local_entry(item.name, item.stat(), item.is_symlink())
            except OSError as error:
                if item.is_symlink():
                    yield Entry(item.name, is_folder=error.errno == errno.ELOOP, is_link=True)
                elif not isinstance(error, FileNotFoundError):  # a recorder deletes as it goes
                    raise


def read_bytes(path: str, most: int) -> bytes:
    """Raises OSError."""
    if not is_url(path):
        with open(path, "rb") as file:
            return file.read(most)
    with _remote(path) as (system, inner), system.open(inner, cache_type="none") as file:
        return file.read(most)


def _local_entry(name: str, status: os.stat_result, is_link: bool = False) -> Entry:
    is_folder = stat.S_ISDIR(status.st_mode)
    return Entry(name, is_folder, status.st_size, str(status.st_mtime_ns), status.st_mtime, is_link)


def _remote_entry(info: dict[str, Any]) -> Entry:
    keys = ("ETag", "etag", "LastModified", "last_modified", "mtime", "created")
    version = next((str(info[key]).strip('"') for key in keys if info.get(key)), "")
    name = split(info["name"].rstrip("/"))[1]
    return Entry(name, info["type"] == "directory", info.get("size") or 0, version)


@contextmanager
def _remote(url: str) -> Iterator[tuple[Any, str]]:
    import fsspec

    try:
        system, inner = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        hint = "install mvsum[s3] to read from S3" if url.startswith("s3") else str(error).splitlines()[0]
        raise MvsumError(f"{url}: {hint}") from error
    # File systems are shared within a process and remember listings, which would hide new footage.
    system.invalidate_cache()
    try:
        yield system, inner
    except OSError:
        raise
    except Exception as error:  # each client library has errors of its own for networks and credentials
        raise ConnectionError(str(error)) from error
