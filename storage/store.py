"""A store of records: each a Zarr group of named arrays with JSON attributes, whole or absent.

    zarr.json                               the format version
    KIND/KEY/zarr.json                      written last; lists the record's arrays
    KIND/KEY/NAME-DIGEST/{zarr.json,c.0}    an array

An array's folder is named after its content. So two writers of one record never put different bytes
in one file, and whichever finishes last leaves a list that names only its own arrays.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from mvsum.storage import arrays as zarr_arrays
from mvsum.storage.files import StoreError, files_at

FORMAT_VERSION = 1
KINDS = (
    "probes",
    "units",
    "shots",
    "activity",
    "windows",
    "cameras",
    "analyses",
    "jobs",
    "outcomes",
    "marks",
)
DOCUMENT = "zarr.json"
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,199}")


def is_store(url: str | os.PathLike[str]) -> bool:
    """Whether `url` can be read as a store, of any format version."""
    try:
        return _version(files_at(url).read([DOCUMENT])[0]) is not None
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
        """Open the store at a path or an s3:// URL. With `create`, start one if nothing is there."""
        store = cls(url.url if isinstance(url, Store) else url)
        files = store._files
        # Listed before the version is read, since another job may be creating this store right now.
        if create and not files.exist([DOCUMENT])[0] and files.is_empty():
            files.write({DOCUMENT: _group({"mvsum": {"format": FORMAT_VERSION}})})
        version = _version(files.read([DOCUMENT])[0])
        if version is None:
            cause = "it holds other files and is no mvsum store" if create else "no mvsum store is there"
            raise StoreError(f"{store.url}: {cause}")
        if version != FORMAT_VERSION:
            raise StoreError(
                f"{store.url}: the store has format {version!r} and this mvsum reads format {FORMAT_VERSION};"
                " use the mvsum that wrote it, or a new store"
            )
        if create:
            groups = [f"{kind}/{DOCUMENT}" for kind in KINDS]
            present = files.exist(groups)
            files.write({name: _group({}) for name, found in zip(groups, present, strict=True) if not found})
        return store

    def write(self, kind: str, key: str, arrays: Mapping[str, np.ndarray], meta: Mapping[str, Any]) -> None:
        """Write a record, replacing any of that key."""
        folder = self._folder(kind, key)
        contents, listing = {}, {}
        for name, values in arrays.items():
            array = np.asarray(values)
            header = _json(zarr_arrays.document(array.shape, array.dtype.name))
            chunk = zarr_arrays.encode(array)
            node = f"{self._checked(name)}-{hashlib.sha256(header + chunk).hexdigest()[:12]}"
            listing[name] = {"node": node, "shape": array.shape, "data_type": array.dtype.name}
            contents[f"{folder}/{node}/{DOCUMENT}"] = header
            if chunk:
                contents[f"{folder}/{node}/{zarr_arrays.chunk_name(array.shape)}"] = chunk
        group = _group({"arrays": listing, "meta": dict(meta), "written": round(time.time(), 3)})
        self._files.write(contents)
        self._files.write({f"{folder}/{DOCUMENT}": group})

    def has(self, kind: str, key: str) -> bool:
        return not self.missing(kind, [key])

    def missing(self, kind: str, keys: Iterable[str]) -> set[str]:
        """Those of `keys` that have no whole record."""
        wanted = list(set(keys))
        present = self._files.exist([f"{self._folder(kind, key)}/{DOCUMENT}" for key in wanted])
        return {key for key, found in zip(wanted, present, strict=True) if not found}

    def meta(self, kind: str, key: str) -> dict[str, Any]:
        with self._intact(kind, key):
            return dict(self._attributes(kind, key)["meta"])

    def metas(self, kind: str, keys: Iterable[str]) -> dict[str, dict[str, Any]]:
        """The meta of those of `keys` that have a record. On S3 they are fetched together."""
        return self._each(kind, keys, "meta", dict)

    def written(self, kind: str, keys: Iterable[str]) -> dict[str, float]:
        """When those of `keys` that have a record were written, in POSIX seconds."""
        return self._each(kind, keys, "written", float)

    def arrays(self, kind: str, key: str, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
        with self._intact(kind, key):
            listing = self._attributes(kind, key)["arrays"]
            entries = {name: listing[name] for name in (listing if names is None else names)}
            folder = self._folder(kind, key)
            chunks = self._files.read(
                [
                    f"{folder}/{self._checked(entry['node'])}/{zarr_arrays.chunk_name(entry['shape'])}"
                    for entry in entries.values()
                ]
            )
            return {
                name: zarr_arrays.decode(chunk, tuple(map(int, entry["shape"])), entry["data_type"])
                for (name, entry), chunk in zip(entries.items(), chunks, strict=True)
            }

    def rows(self, kind: str, key: str, name: str, start: int, stop: int) -> np.ndarray:
        return self.arrays(kind, key, [name])[name][start:stop].copy()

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

    def _folder(self, kind: str, key: str) -> str:
        return f"{self._checked(kind)}/{self._checked(key)}"

    def _checked(self, name: str) -> str:
        """Keys are read from stores too, and none may lead outside."""
        if not (isinstance(name, str) and NAME.fullmatch(name)):
            raise StoreError(f"{self.url}: {name!r:.80} cannot name anything in a store")
        return name

    def _each(self, kind: str, keys: Iterable[str], attribute: str, cast: type) -> dict[str, Any]:
        wanted = list(keys)
        documents = self._files.read([f"{self._folder(kind, key)}/{DOCUMENT}" for key in wanted])
        found = {}
        for key, document in zip(wanted, documents, strict=True):
            if document:
                with self._intact(kind, key):
                    found[key] = cast(json.loads(document)["attributes"][attribute])
        return found

    def _attributes(self, kind: str, key: str) -> dict[str, Any]:
        [document] = self._files.read([f"{self._folder(kind, key)}/{DOCUMENT}"])
        if not document:
            raise StoreError(f"{self.url}: the record {kind}/{key} is missing; analyze the footage again")
        return json.loads(document)["attributes"]

    @contextmanager
    def _intact(self, kind: str, key: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, MemoryError, OverflowError, RecursionError) as error:
            cause = error if type(error) is ValueError else "its list of contents cannot be read"
            raise StoreError(
                f"{self.url}: the record {kind}/{key} is damaged ({cause});"
                " delete that folder and analyze the footage again"
            ) from error


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), default=lambda number: number.tolist()).encode()


def _group(attributes: dict[str, Any]) -> bytes:
    return _json({"zarr_format": 3, "node_type": "group", "attributes": attributes})


def _version(document: bytes | None) -> object:
    try:
        return json.loads(document or b"")["attributes"]["mvsum"]["format"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
