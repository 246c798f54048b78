"""From INPUT to cameras on a timeline."""

import os
from dataclasses import dataclass
from typing import Any

from mvsum.errors import MvsumError
from mvsum.inputs import listing, times
from mvsum.inputs.model import Camera, Clip, Network
from mvsum.inputs.names import choose_cameras, natural_key
from mvsum.inputs.zones import zone_name
from mvsum.tasks.decode.source import Source


@dataclass(frozen=True)
class Scan:
    network: Network

    def grouping(self) -> list[str]:
        return [f"{camera.name}: {len(camera.clips)} files" for camera in self.network.cameras]

    def to_json(self) -> dict[str, Any]:
        return {"cameras": [{"name": camera.name} for camera in self.network.cameras]}


def scan(
    inputs: Any, *, start: Any = None, end: Any = None, cameras: Any = None, timezone: Any = None
) -> Scan:
    zone = zone_name(timezone)
    paths = [listing.absolute(p) for p in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]

    def children(folder: str) -> list[str]:
        return sorted((listing.join(folder, e.name) for e in listing.entries_in(folder)), key=natural_key)

    found = []
    try:
        if len(paths) == 1 and listing.entry_at(paths[0]).is_folder:
            paths = children(paths[0])
        for path in paths:
            files = children(path) if listing.entry_at(path).is_folder else [path]
            files = [f for f in files if not f.endswith((".csv", ".json", ".xml", ".txt"))]
            clips = tuple(Clip(Source(f), listing.entry_at(f).stamp) for f in files)
            name = os.path.splitext(listing.split(path)[1])[0]
            if clips:
                found.append(Camera(name, clips, window=times.window(start, end, zone, None, 0.0)))
    except OSError as error:
        raise MvsumError(f"{error.filename}: {listing.cause(error)}") from error
    if not found:
        raise MvsumError("no video in the input")
    chosen = choose_cameras(cameras, [camera.name for camera in found])
    return Scan(Network(tuple(found[index] for index in chosen), zone))
