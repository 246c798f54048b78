"""Stamps: short texts that change whenever a source's content does."""

import hashlib
import os
from collections.abc import Iterable

from mvsum.inputs.listing import Entry, entries_in, entry_at, join
from mvsum.tasks.decode.source import Source


def sequence_stamp(pictures: Iterable[Entry]) -> str:
    digest = hashlib.sha256()
    for picture in pictures:
        digest.update(os.fsencode(f"{picture.name}/{picture.stamp}/"))
    return digest.hexdigest()[:32]


def stamp_of(source: Source) -> str | None:
    """The stamp that a scan would give the source now, or None if it is gone or out of reach."""
    try:
        if not source.images:
            return entry_at(source.path).stamp
        if len(source.images) == 1:
            return sequence_stamp([entry_at(join(source.path, source.images[0]))])
        entries = {entry.name: entry for entry in entries_in(source.path)}
        return sequence_stamp(entries[name] for name in source.images)
    except (OSError, KeyError):
        return None
