"""Know a file by what it holds, so that moving it costs no decoding and replacing it is noticed.

Each run takes a fingerprint of a few blocks. A file is read through only if that or its dates are new.
An object is known by its ETag, which spares a download.
"""

import math
import os
import re
import zlib
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import msgspec

from mvsum.inputs.listing import entries_in
from mvsum.model.cameras import Clip
from mvsum.stages.keys import DECODING, digest
from mvsum.stages.planning import UNIT_SECONDS, WHOLE_FILE_SECONDS, Content, needs_probe
from mvsum.storage import Extent, Store
from mvsum.tasks.decode.decoder import Decoder
from mvsum.tasks.decode.files import File, sha256
from mvsum.tasks.decode.pictures import Painter
from mvsum.tasks.decode.probe import probe
from mvsum.tasks.decode.reader import Reader
from mvsum.tasks.decode.source import DecodeError, Source

SAMPLE_BYTES = 2**15
_SIZE_AND_ETAG = re.compile(r"\d+-(?!0{32})[0-9a-f]{32}(-\d+)?")
"""Some servers give no ETag, or zeros."""


@dataclass(frozen=True)
class Unreadable:
    """It is not stored, so a later run tries the file again."""

    reason: str


def fingerprint(source: Source) -> str:
    """A digest of the start, middle and end. An object has none, since its stamp holds its ETag."""
    if "://" in source.path:
        return ""
    blocks = []
    for share in (0, 0.5, 1):
        picture = source.images[int(share * (len(source.images) - 1))] if source.images else None
        with (
            suppress(*([DecodeError] if picture else [])),  # a bad picture costs only itself
            closing(File(os.path.join(source.path, picture) if picture else source.path)) as file,
        ):
            blocks.append(file.peek(int(share * max(file.size - SAMPLE_BYTES, 0)), SAMPLE_BYTES))
            file.check()
    return digest(blocks)


def identify(store: Store, work: tuple[Clip, Extent | None, bool]) -> Content | Unreadable:
    """A file that `is_skimmed` is only probed."""
    clip, extent, is_skimmed = work
    try:
        sampled = fingerprint(clip.source)
        # No program can set a file's ctime back, as `cp -p` does its mtime.
        changed = os.stat(clip.source.path).st_ctime_ns if sampled else None
        name = replace(clip.source, path=os.path.basename(clip.source.path))
        key = digest(
            DECODING, name, clip.stamp, sampled, changed, "skimmed" if is_skimmed else needs_probe(clip)
        )
        for meta in store.metas("probes", [key]).values():
            return msgspec.convert(meta, Content)
        content = Content(sampled, probe(clip.source), (key,)) if is_skimmed else _read_through(clip, sampled)
    except DecodeError as error:
        return Unreadable(str(error))
    except FileNotFoundError:
        return Unreadable("no such file")
    if extent and content.probe:
        extent = replace(extent, end=extent.start + content.probe.seconds)
    store.write("probes", key, {}, content, extent)
    return content


def _read_through(clip: Clip, sampled: str) -> Content:
    source = clip.source
    found = probe(source) if needs_probe(clip) else None
    if source.images:
        return Content(sampled, found, _sequence_minutes(source))
    if "://" in source.path and _SIZE_AND_ETAG.fullmatch(clip.stamp):
        return Content(sampled, found, (digest(clip.stamp, source.stream),))
    if found and found.seconds >= WHOLE_FILE_SECONDS:
        return Content(sampled, found, _minutes(source))
    return Content(sampled, found, (digest(bytes.fromhex(sha256(source.path)), source.stream),))


def _minutes(source: Source) -> tuple[str, ...]:
    """A digest of each minute's packets, which stays as the file grows or its index is rewritten."""
    minutes: dict[int, list[str]] = defaultdict(list)
    look, packets = None, ""
    with Reader(source) as reader:
        decoder = Decoder(reader.container)
        for group in reader.groups():
            # The first picture stands for the header: rotation, colours and the codec's parameters.
            for _, frame in decoder.frames(group, group.shown[:1]) if look is None else ():
                look = Painter(reader.container).rgb(frame, (16, 16))
            sums = [(p.time, p.fault, [zlib.crc32(data) for data in p.packets]) for p in group.pictures]
            packets = digest(packets if group.resumes else None, sums, group.end)
            for minute in range(int(group.start // UNIT_SECONDS), math.ceil(group.end / UNIT_SECONDS)):
                minutes[minute].append(packets)
        minutes[max(minutes, default=0)].append(digest(reader.missing_end()))
    return tuple(digest(look, minutes[minute]) for minute in range(max(minutes) + 1))


def _sequence_minutes(source: Source) -> tuple[str, ...]:
    """Most pictures are never decoded, so a minute of them is known by their stamps and a fingerprint."""
    stamps = {entry.name: entry.stamp for entry in entries_in(source.path)}
    step, digests = UNIT_SECONDS * source.rate, []
    for minute in range(math.ceil(len(source.images) / step)):
        names = source.images[int(minute * step) : math.ceil((minute + 1) * step)]
        sampled = fingerprint(replace(source, images=names))
        digests.append(digest(source.rate, sampled, [stamps.get(name) for name in names]))
    return tuple(digests)
