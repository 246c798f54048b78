"""Long footage for speed.py, made by repeating short stretches.

Encoding costs far more than decoding. So each camera's stretches are encoded once, with x264's or x265's
veryfast preset (CABAC and deblocking on, constant bit rate, no B-frames), and their packets are copied over
and over. Every frame is as dear to decode as a fresh one, but the same people come back.

Quiet footage is an empty stretch with an eventful one here and there. Busy footage repeats a crowded one.
"""

import hashlib
import shutil
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from mvsum.synthetic.network import make_network, plan_network
from mvsum.synthetic.scenario import Scenario
from mvsum.synthetic.truth import Truth

RATE = 25
PIECE_SECONDS = 10
"""Stretches are cut and joined in pieces of this length, each starting at a keyframe."""
QUIET_SHARE = 0.1
STRETCHES = {
    "empty": {"seconds": 10, "events": 0},
    "eventful": {"seconds": 20, "active_share": 0.25, "slow_share": 0, "standing_share": 0},
    "busy": {"seconds": 20, "active_share": 1},
}


@dataclass(frozen=True)
class Footage:
    busy: bool = False
    cameras: int = 4
    seconds: int = 300
    size: tuple[int, int] = (1920, 1080)
    bit_rate: int = 4_000_000
    gop_seconds: int = 2
    codec: str = "h264"
    short_files: bool = False
    """One file for each piece, in Frigate's layout."""


@dataclass(frozen=True)
class Made:
    videos: Path
    labels: Path | None
    active_share: float | None


def make(footage, work):
    """The footage, from the work folder if it is already there."""
    stretches = {
        name: _stretch(footage, name, work) for name in (["busy"] if footage.busy else ["empty", "eventful"])
    }
    pieces, sightings = _arrange(footage, stretches)
    folder = _cached(work / "footage", footage, lambda new: _assemble(footage, stretches, pieces, new))
    if footage.busy:
        return Made(folder, None, 1.0)
    labels = folder.with_suffix(".events.csv")
    Truth((), tuple(sightings), {}).write_csv(labels)
    active_seconds = sum(sighting.end - sighting.start for sighting in sightings)
    return Made(folder, labels, active_seconds / footage.seconds / footage.cameras)


def _cached(parent, recipe, build):
    folder = parent / hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        build(partial)
        partial.rename(folder)
    return folder


def _stretch(footage, name, work):
    options = {"rate": RATE, "noise": 3, "preset": "veryfast", **STRETCHES[name]}
    options |= {key: getattr(footage, key) for key in ("cameras", "size", "bit_rate", "gop_seconds", "codec")}
    folder = _cached(work / "stretches", options, lambda new: make_network(new, **options))
    return plan_network(folder, Scenario(**options))


def _arrange(footage, stretches):
    """The stretch and the piece of it that fill each ten seconds, and the sightings that this makes."""
    count = footage.seconds // PIECE_SECONDS
    if footage.busy:
        return [("busy", number % 2) for number in range(count)], []
    eventful = stretches["eventful"]
    active_seconds = sum(sighting.end - sighting.start for sighting in eventful.sightings) / footage.cameras
    repeats = max(1, round(QUIET_SHARE * footage.seconds / active_seconds))
    pieces, sightings, rng = [("empty", 0)] * count, [], np.random.default_rng(0)
    for repeat, slots in enumerate(np.array_split(np.arange(count), repeats)):
        first = int(rng.choice(slots[:-1]))
        pieces[first : first + 2] = ("eventful", 0), ("eventful", 1)
        shift = first * PIECE_SECONDS
        sightings += [
            replace(
                one, event=one.event + repeat * eventful.events, start=one.start + shift, end=one.end + shift
            )
            for one in eventful.sightings
        ]
    return pieces, sightings


def _assemble(footage, stretches, pieces, folder):
    for camera in range(footage.cameras):
        sources = {name: truth.files[camera] for name, truth in stretches.items()}
        packets = {name: _packets(path) for name, path in sources.items()}
        frames = PIECE_SECONDS * RATE
        runs = [packets[name][part * frames : (part + 1) * frames] for name, part in pieces]
        with av.open(str(next(iter(sources.values())))) as template:
            if not footage.short_files:
                _write(folder / f"cam{camera}.mp4", template, (packet for run in runs for packet in run))
                continue
            for number, run in enumerate(runs):
                start = datetime(2025, 6, 2) + timedelta(seconds=number * PIECE_SECONDS)
                _write(
                    folder / f"recordings/{start:%Y-%m-%d/%H}/cam{camera}/{start:%M.%S}.mp4", template, run
                )


def _packets(path):
    with av.open(str(path)) as video:
        return [(bytes(packet), packet.is_keyframe) for packet in video.demux(video=0) if packet.size]


def _write(path, template, packets):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as video:
        video.metadata["title"] = "/".join(path.parts[-3:])  # a store decodes identical files only once
        stream = video.add_stream_from_template(template.streams.video[0], opaque=True)
        for number, (data, is_keyframe) in enumerate(packets):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, RATE), is_keyframe
            packet.pts, packet.dts, packet.duration = number, number, 1
            video.mux(packet)
