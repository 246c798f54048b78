"""Long footage for speed.py, made by repeating short stretches.

Encoding costs far more than decoding. So each camera's stretches are encoded once, with x264's or x265's
veryfast preset (CABAC and deblocking on, constant bit rate, no B-frames), and their packets are copied over
and over. Every frame is as dear to decode as a fresh one, but the same people come back.

Quiet footage is an empty stretch with an eventful one here and there. Busy footage repeats a crowded one.
"""

import hashlib
import math
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from mvsum.synthetic.camera import encode, render
from mvsum.synthetic.network import plan_network
from mvsum.synthetic.scenario import Scenario
from mvsum.synthetic.scene import Scene
from mvsum.synthetic.truth import Truth

RATE = 25
PIECE_SECONDS = 10
"""Stretches are cut and joined in pieces of this length, each starting at a keyframe."""
PIECE_FRAMES = PIECE_SECONDS * RATE
QUIET_SHARE = 0.1
SHORTEST_SECONDS = 1.0
"""A sighting that a join cuts shorter than this is not expected."""
SMART = "-vf hqdn3d=4:4:20:20 -c:v libx264 -bf 0 -qp 34 -x264-params ipratio=2"
"""Imitates a recorder's "smart" codec: noise is filtered out, and a still scene costs next to nothing."""
SUB = "_sub"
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
    smart: bool = False
    """Encoded as SMART says, whatever the bit rate and codec."""
    sub_streams: bool = False
    """Each camera also has a copy a third as wide, at an eighth of the bit rate."""


@dataclass(frozen=True)
class Made:
    videos: Path
    labels: Path | None
    active_share: float | None


def make(footage, work):
    """The footage, from the work folder if it is already there."""
    names = ["busy"] if footage.busy else ["empty", "eventful"]
    stretches = {name: plan_network(Path(), _scenario(footage, name)) for name in names}
    pieces, sightings = _arrange(footage, stretches)

    def build(folder):
        _assemble(footage, pieces, work, folder, "")
        if footage.sub_streams:
            size = tuple(side // 6 * 2 for side in footage.size)
            _assemble(replace(footage, size=size, bit_rate=footage.bit_rate // 8), pieces, work, folder, SUB)

    folder = _cached(work / "footage", footage, build)
    labels = folder.with_suffix(".events.csv")
    Truth((), tuple(sightings), {}).write_csv(labels)
    active_seconds = sum(sighting.end - sighting.start for sighting in sightings)
    return Made(folder, labels, 1.0 if footage.busy else active_seconds / footage.seconds / footage.cameras)


def _cached(parent, recipe, build):
    folder = parent / hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        build(partial)
        partial.rename(folder)
    return folder


def _scenario(footage, name):
    options = {key: getattr(footage, key) for key in ("cameras", "size", "bit_rate", "gop_seconds", "codec")}
    return Scenario(rate=RATE, noise=3, preset="veryfast", **STRETCHES[name], **options)


def _piece(footage, name, part, camera, work):
    """The video that holds a piece of one camera's stretch, and the piece's first frame in it.

    Pieces in which the camera sees nobody are not encoded, since the empty stretch serves for them.
    """
    scenario = _scenario(footage, name)
    scene = Scene(scenario.camera_names[camera], camera, scenario.size, scenario.seed)
    seen = [each for each in plan_network(Path(), scenario).sightings if each.camera == scene.camera]
    first = int(min((each.start for each in seen), default=0) // PIECE_SECONDS)
    stop = math.ceil(max((each.end for each in seen), default=PIECE_SECONDS) / PIECE_SECONDS)
    if name != "empty" and not (seen and first <= part < stop):
        return _piece(footage, "empty", 0, camera, work)

    def build(folder):
        frames = render(scenario, scene, seen, np.random.default_rng([scenario.seed, camera, 3]))
        frames = islice(frames, first * PIECE_FRAMES, stop * PIECE_FRAMES)
        (_encode_smart if footage.smart else encode)(folder / "video.mp4", scenario, frames)

    folder = _cached(work / "stretches", (scenario, camera, footage.smart), build)
    return folder / "video.mp4", (part - first) * PIECE_FRAMES


def _encode_smart(path, scenario, frames):
    """With the ffmpeg program, since PyAV's FFmpeg lacks the noise filter."""
    raw = f"-f rawvideo -pix_fmt yuv420p -s {scenario.size[0]}x{scenario.size[1]} -r {RATE} -i -"
    group = f"-g {scenario.gop_seconds * RATE} -sc_threshold 0"
    command = [*f"ffmpeg -v error {raw} {SMART} {group} -threads 1 -colorspace smpte170m".split(), path]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        for planes in frames:
            process.stdin.write(planes.data)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def _arrange(footage, stretches):
    """The stretch and the piece of it that fill each ten seconds, and the sightings that this makes."""
    count = footage.seconds // PIECE_SECONDS
    name = "busy" if footage.busy else "eventful"
    truth, firsts = stretches[name], range(0, count, 2)
    if not footage.busy:
        active_seconds = sum(sighting.end - sighting.start for sighting in truth.sightings) / footage.cameras
        repeats = max(1, round(QUIET_SHARE * footage.seconds / active_seconds))
        rng = np.random.default_rng(0)
        firsts = [int(rng.choice(slots[:-1])) for slots in np.array_split(np.arange(count), repeats)]
    pieces, sightings = [("empty", 0)] * count, []
    events = 1 + max(sighting.event for sighting in truth.sightings)
    for repeat, first in enumerate(firsts):
        pieces[first : first + 2] = (name, 0), (name, 1)
        shift = first * PIECE_SECONDS
        sightings += [
            replace(one, event=one.event + repeat * events, start=one.start + shift, end=end)
            for one in truth.sightings
            if (end := min(one.end + shift, footage.seconds)) - one.start - shift >= SHORTEST_SECONDS
        ]
    return pieces[:count], sightings


def _assemble(footage, pieces, work, folder, suffix):
    def assemble(camera):
        places = {piece: _piece(footage, *piece, camera, work) for piece in dict.fromkeys(pieces)}
        packets = {piece: _packets(path)[first:][:PIECE_FRAMES] for piece, (path, first) in places.items()}
        runs = [packets[piece] for piece in pieces]
        with av.open(str(places[pieces[0]][0])) as template:
            if not footage.short_files:
                _write(folder / f"cam{camera}{suffix}.mp4", template, chain.from_iterable(runs))
                return
            for number, run in enumerate(runs):
                start = datetime(2025, 6, 2) + timedelta(seconds=number * PIECE_SECONDS)
                name = f"recordings/{start:%Y-%m-%d/%H}/cam{camera}{suffix}/{start:%M.%S}.mp4"
                _write(folder / name, template, run)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(assemble, range(footage.cameras)))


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
