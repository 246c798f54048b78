"""A store of records: each a Zarr group of named arrays with JSON attributes, whole or absent.

    zarr.json                               the format version
    KIND/KEY/zarr.json                      written last; lists the record's arrays
    KIND/KEY/NAME-DIGEST/{zarr.json,c.0}    an array

An array's folder is named after its content. So two writers of one record never put different bytes
in one file, and whichever finishes last leaves a list that names only its own arrays.
"""

import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import msgspec
import numpy as np

from mvsum.storage.arrays import DOCUMENT, Listed, decode, encode
from mvsum.storage.files import LITTER, LocalFiles, S3Files, StoreError, files_at
from mvsum.storage.records import KINDS, Extent

FORMAT_VERSION = 2
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,199}")
UNREADABLE = (ValueError, LookupError, TypeError, MemoryError, OverflowError, RecursionError)

Table = TypeVar("Table")


class DamagedRecord(StoreError):
    """A record is gone or cannot be read. An analysis deletes it and makes it again."""

    record: tuple[str, str]


class Header(msgspec.Struct):
    """A record's attributes."""

    arrays: dict[str, Listed]
    meta: dict[str, Any]
    written: float
    """POSIX seconds."""
    extent: Extent | None = None


def is_store(url: str | os.PathLike[str]) -> bool:
    """Whether `url` can be read as a store, of any format version."""
    try:
        return _version(files_at(url)) is not None
    except StoreError:
        return False


class Store:
    """Made by `Store.open`. It holds nothing but its URL, so it travels to workers freely."""

    def __init__(self, url: str | os.PathLike[str]) -> None:
        self._files = files_at(url)
        self.url = self._files.url

    def __repr__(self) -> str:
        return f"Store({self.url!r})"

    @classmethod
    def open(cls, url: "str | os.PathLike[str] | Store", create: bool = False) -> "Store":
        """Open the store at a path or an s3:// URL. With `create`, start one, or migrate what is there."""
        store = cls(url.url if isinstance(url, Store) else url)
        files = store._files
        version = _version(files)
        if version is None and create:
            if files.is_empty():
                files.write({DOCUMENT: _group({"mvsum": {"format": FORMAT_VERSION}})})
            version = _version(files)  # another job may have made it since the first look
        if version is None:
            cause = "it holds other files and is no mvsum store" if create else "no mvsum store is there"
            raise StoreError(f"{store.url}: {cause}")
        if version not in range(1, FORMAT_VERSION + 1):
            raise StoreError(
                f"{store.url}: the store has format {version!r} and this mvsum reads up to format"
                f" {FORMAT_VERSION}; use the mvsum that wrote it, or a new store"
            )
        if create:
            # Older records are read as they are, so a migration is these files, each written at once.
            groups = [f"{kind}/{DOCUMENT}" for kind in KINDS]
            lacking = [name for name, old in zip(groups, files.read(groups), strict=True) if _is_blank(old)]
            files.write(dict.fromkeys(lacking, _group({})))
            if version != FORMAT_VERSION:
                files.write({DOCUMENT: _group({"mvsum": {"format": FORMAT_VERSION}})})
        return store

    def write(self, kind: str, key: str, table: Any, meta: Any = None, extent: Extent | None = None) -> None:
        """Write a record, replacing any of that key. `table` is a dataclass or a mapping of arrays."""
        folder, contents, listing = self._folder(kind, key), dict[str, bytes](), {}
        arrays = {f.name: getattr(table, f.name) for f in fields(table)} if is_dataclass(table) else table
        for name, values in arrays.items():
            further = (f"{name}_{axis}" for axis in range(1, values.ndim))
            dimensions = KINDS[kind].dimensions.get(name, (KINDS[kind].row, *further))
            listing[name], files = encode(self._checked(name), values, dimensions)
            contents |= {f"{folder}/{listing[name].node}/{file}": data for file, data in files.items()}
        header = Header(listing, meta or {}, round(time.time(), 3), extent)
        group = _group(msgspec.to_builtins(header, enc_hook=lambda number: number.tolist()))
        self._files.write(contents)
        self._files.write({f"{folder}/{DOCUMENT}": group})

    def has(self, kind: str, key: str) -> bool:
        return not self.missing(kind, [key])

    def missing(self, kind: str, keys: Iterable[str]) -> set[str]:
        """Those of `keys` that have no record, or one that a power cut has spoiled."""
        wanted = set(keys)
        for key, header in self.headers(kind, wanted).items():
            if all(self._files.are_whole(f"{kind}/{key}/{a.node}", a.sizes) for a in header.arrays.values()):
                wanted.remove(key)
        return wanted

    def headers(self, kind: str, keys: Iterable[str]) -> dict[str, Header]:
        """Of those of `keys` that have a record. On S3 they are fetched together."""
        wanted, found = list(keys), {}
        documents = self._files.read([f"{self._folder(kind, key)}/{DOCUMENT}" for key in wanted])
        for key, document in zip(wanted, documents, strict=True):
            with suppress(*UNREADABLE, msgspec.ValidationError):
                found[key] = msgspec.convert(json.loads(document or b"")["attributes"], Header)
        return found

    def metas(self, kind: str, keys: Iterable[str]) -> dict[str, dict[str, Any]]:
        return {key: header.meta for key, header in self.headers(kind, keys).items()}

    def meta(self, kind: str, key: str) -> dict[str, Any]:
        return self._header(kind, key).meta

    def table(self, kind: str, key: str, table: type[Table]) -> Table:
        return table(**self.arrays(kind, key))

    def arrays(
        self, kind: str, key: str, names: Iterable[str] | None = None, rows: slice = slice(None)
    ) -> dict[str, np.ndarray]:
        """A record's arrays, or some of them. Only the chunks that hold `rows` are read."""
        listing, folder = self._header(kind, key).arrays, self._folder(kind, key)
        try:
            chunks = {name: listing[name].chunks(rows) for name in (listing if names is None else names)}
            files = [
                f"{folder}/{listing[name].node}/{chunk}" for name, own in chunks.items() for chunk in own
            ]
            read = iter(self._files.read(files))
            found = {n: decode(listing[n], {c: next(read) for c in own}, rows) for n, own in chunks.items()}
        except UNREADABLE as error:
            cause = error if type(error) is ValueError else "its list of contents cannot be read"
            raise self.damaged(kind, key, f"damaged ({cause})") from error
        if names is None:
            count = max(map(len, found.values()), default=0)
            for name, value in KINDS[kind].added.items():
                found.setdefault(name, np.repeat(np.array([value]), count, axis=0))
        return found

    def keys(self, kind: str) -> list[str]:
        """Every key of that kind, perhaps with some whose record is absent, such as an interrupted one."""
        return sorted(filter(NAME.fullmatch, self._files.children(self._checked(kind))))

    def delete(self, kind: str, key: str) -> None:
        """Remove a record. It is absent from the first step on."""
        self._files.delete(self._folder(kind, key), first=DOCUMENT)

    def set_latest(self, key: str) -> None:
        self.write("marks", "latest", {}, {"analysis": key})

    def latest(self) -> str | None:
        """The key of the last completed analysis."""
        return self.metas("marks", ["latest"]).get("latest", {}).get("analysis")

    def damaged(self, kind: str, key: str, state: str = "missing or damaged") -> DamagedRecord:
        error = DamagedRecord(f"{self.url}: the record {kind}/{key} is {state}; analyze the footage again")
        error.record = kind, key
        return error

    def _header(self, kind: str, key: str) -> Header:
        for header in self.headers(kind, [key]).values():
            return header
        raise self.damaged(kind, key)

    def _folder(self, kind: str, key: str) -> str:
        return f"{self._checked(kind)}/{self._checked(key)}"

    def _checked(self, name: str) -> str:
        """Keys are read from stores too, and none may lead outside."""
        if not (isinstance(name, str) and NAME.fullmatch(name)):
            raise StoreError(f"{self.url}: {name!r:.80} cannot name anything in a store")
        return name


def _group(attributes: dict[str, Any]) -> bytes:
    document = {"zarr_format": 3, "node_type": "group", "attributes": attributes}
    return json.dumps(document, separators=(",", ":")).encode()


def _is_blank(content: bytes | None) -> bool:
    """A power cut leaves a file empty, or full of zeros."""
    return not any(content or b"")


def _version(files: LocalFiles | S3Files) -> object:
    [document] = files.read([DOCUMENT])
    if document is not None and _is_blank(document):
        return 1 if set(files.children("")) <= {DOCUMENT, *KINDS, *LITTER} else None  # a migration mends it
    with suppress(*UNREADABLE):
        return json.loads(document or b"")["attributes"]["mvsum"]["format"]
    return None
