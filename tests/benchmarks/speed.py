"""Times the whole `mvsum summarize` command beside its peers, on the same files and cores.

    uv venv PEERS && uv pip install -p PEERS scenedetect dvr-scan
    python tests/benchmarks/speed.py WORK --peers PEERS/bin

Unless a case's name says otherwise, its footage is 4 cameras × 5 minutes of 1080p, 25 frames/s, 4 Mbit/s
H.264 with sensor noise, no B-frames and a keyframe every 2 s, active 10% of the time. To spare encoding,
stretches of 10-20 s are encoded once with the veryfast preset and repeated by remuxing. All of it is cached
in WORK, about 14 GB for every case. `--videos` adds a row for a folder of your own.

Times are wall-clock, from a warm file cache and an empty store. Peers run on two files at a time. Memory is
resident size, polled. A row is printed as each case ends. Where cameras have sub streams, the peers get the
main streams alone, so the inputs differ.

Each row's events are scored against those that the footage holds. A row whose event F is below 0.8 is
marked, and the exit status is 1: its time does not count.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import psutil
from speed_footage import PIECE_SECONDS, SUB, Footage, Made, make

from mvsum.evaluation.events import evaluate_events
from mvsum.evaluation.scores import Score

sys.path.insert(0, str(Path(__file__).parents[1]))
from servers import s3_client, s3_server

PEER_FILES_AT_ONCE = 2
POLL_SECONDS = 0.25
LEAST_EVENT_F = 0.8
PEERS = {
    "ffmpeg": "-nostdin -v error -i {} -f null -",
    "scenedetect": "-q -i {} detect-content",
    "dvr-scan": "-q -i {} -so",
}


@dataclass(frozen=True)
class Case:
    footage: Footage | None
    arguments: tuple[str, ...] = ()
    has_peers: bool = True
    on_s3: bool = False
    """Footage and store lie on an S3 server on loopback, which shares the cores."""
    against: str | None = None
    """Another case, to give the ratios of time and memory to."""
    least_event_f: float = LEAST_EVENT_F


QUIET = Footage()
SMART = Footage(gop_seconds=10, smart=True)
SMALL = Footage(size=(640, 360), bit_rate=500_000)
CASES = {
    "quiet": Case(QUIET),
    "busy": Case(Footage(busy=True)),
    "quiet-gop10": Case(Footage(gop_seconds=10)),
    "busy-gop10": Case(Footage(busy=True, gop_seconds=10)),
    "smart": Case(SMART),
    "smart-sub": Case(replace(SMART, sub_streams=True)),
    "quiet-sub": Case(Footage(sub_streams=True)),
    "two-workers": Case(QUIET, ("--workers", "2"), has_peers=False),
    "one-worker": Case(QUIET, ("--workers", "1"), has_peers=False, against="two-workers"),
    "tenfold": Case(Footage(seconds=3000), has_peers=False, against="quiet"),
    "paper": Case(QUIET, ("--method", "paper"), has_peers=False, against="quiet", least_event_f=0),
    "hevc": Case(Footage(cameras=2, codec="hevc")),
    "360p": Case(SMALL),
    "360p-s3": Case(SMALL, has_peers=False, on_s3=True, against="360p"),
    "4k": Case(Footage(cameras=2, seconds=120, size=(3840, 2160), bit_rate=16_000_000)),
    "long-file": Case(replace(SMALL, cameras=1, seconds=7200)),
    "short-files": Case(replace(SMALL, seconds=5000, short_files=True), has_peers=False),
}


@dataclass(frozen=True)
class Run:
    seconds: float
    tree_bytes: int
    largest_bytes: int
    store_bytes: int
    camera_hours: float
    cpu_seconds: float
    events: Score | None


def files_under(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def main_streams(folder):
    return [path for path in files_under(folder) if not path.stem.endswith(SUB)]


def children_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def watch_memory(process, done, peaks):
    while not done.wait(POLL_SECONDS):
        with suppress(psutil.Error):  # a process ended between being listed and being measured
            sizes = [one.memory_info().rss for one in [process, *process.children(recursive=True)]]
            peaks[:] = max(peaks[0], sum(sizes)), max(peaks[1], *sizes)


def run_mvsum(made, case, work):
    with tempfile.TemporaryDirectory(dir=work) as scratch, ExitStack() as stack:
        out, videos, store, env = Path(scratch, "out"), made.videos, Path(scratch, "store"), {}
        if case.on_s3:
            env = stack.enter_context(s3_server(Path(scratch)))
            client, videos, store = s3_client(env), "s3://test/footage", "s3://test/store"
            for path in files_under(made.videos):
                client.put_file(str(path), f"{videos}/{path.name}")
        command = [sys.executable, "-m", "mvsum", "summarize", videos, "--out", out, "--store", store]
        done, peaks, began = threading.Event(), [0, 0], time.perf_counter()
        cpu_before = children_cpu_seconds()
        process = psutil.Popen(
            [*command, *case.arguments],
            env=os.environ | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        threading.Thread(target=watch_memory, args=(process, done, peaks), daemon=True).start()
        output, _ = process.communicate()
        seconds = time.perf_counter() - began
        cpu_seconds = children_cpu_seconds() - cpu_before
        done.set()
        if process.returncode:
            sys.exit(f"mvsum ended with status {process.returncode}:\n{output.decode()}")
        events = evaluate_events(out, made.labels).events if made.labels else None
        stored = client.du(store) if case.on_s3 else sum(path.stat().st_size for path in files_under(store))
        cameras = json.loads((out / "summary.json").read_text())["cameras"]
        hours = sum(camera["seconds"] for camera in cameras) / 3600
        return Run(seconds, *peaks, stored, hours, cpu_seconds, events)


def run_peer(program, files, work):
    def scan(path):
        arguments = [path if word == "{}" else word for word in PEERS[program.name].split()]
        with tempfile.TemporaryDirectory() as logs:  # two DVR-Scans race to prune one folder of logs
            env = os.environ | {"XDG_STATE_HOME": logs}
            done = subprocess.run([program, *arguments], cwd=work, env=env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{program.name} failed on {path}:\n{done.stdout}{done.stderr}")

    began = time.perf_counter()
    with ThreadPoolExecutor(PEER_FILES_AT_ONCE) as pool:
        list(pool.map(scan, files))
    return time.perf_counter() - began


def scaled(footage, scale, shrink):
    return replace(
        footage,
        seconds=max(3, round(footage.seconds * scale / PIECE_SECONDS)) * PIECE_SECONDS,
        size=tuple(side // shrink // 2 * 2 for side in footage.size),
        bit_rate=footage.bit_rate // shrink**2,
    )


def describe(footage, made, files):
    megabits = sum(path.stat().st_size for path in files) * 8e-6 / footage.seconds / footage.cameras
    return (
        f"{footage.cameras} × {footage.seconds / 60:.3g} min, {footage.size[1]}p {footage.codec}, "
        f"{megabits:.2g} Mbit/s, {made.active_share:.0%} active"
        + (", smart" if footage.smart else "")
        + (", with sub streams that the peers do not get" if footage.sub_streams else "")
        + (f", {len(files):,} files" if footage.short_files else "")
    )


def describe_events(events, case):
    if events is None:
        return ""
    verdict = "" if events.f >= case.least_event_f else ": **too low**"
    return (
        f"{events.hits} of {events.expected}, {events.found - events.hits} surplus, F {events.f:.2f}{verdict}"
    )


def print_heading(programs):
    versions = [f"Python {platform.python_version()}"]
    versions += [
        f"{name} {version(name)}"
        for name in ("mvsum", "av", "numpy", "opencv-python-headless", "distributed")
    ]
    for program in programs:
        if program.name == "ffmpeg":
            number = subprocess.check_output([program, "-version"], text=True).split()[2]
        else:
            ask = f"import importlib.metadata as m; print(m.version({program.name!r}))"
            number = subprocess.check_output([program.with_name("python"), "-c", ask], text=True).strip()
        versions.append(f"{program.name} {number}")
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name")[1].splitlines()[0].strip("\t :")
    memory = psutil.virtual_memory().total / 2**30
    hardware = f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}"
    print(f"{hardware}. {', '.join(versions)}.\n")
    columns = [
        "Case",
        "Footage",
        "mvsum, s (CPU s)",
        *(f"{program.name}, s (× mvsum's)" for program in programs),
    ]
    columns += [
        "Peak MB, all processes",
        "Peak MB, largest",
        "Store MB a camera-hour",
        "Events found",
        "Ratios",
    ]
    print_row(columns)
    print_row(["---"] * len(columns))


def print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def run_case(name, options, programs, runs):
    case = CASES[name]
    footage = scaled(case.footage, options.scale, options.shrink)
    made = make(footage, options.work)
    files = main_streams(made.videos)
    if options.footage_only:
        print(f"{name}: {describe(footage, made, files)}, in {made.videos}", flush=True)
    else:
        runs[name] = time_case([name, describe(footage, made, files)], case, made, options, programs, runs)


def time_case(cells, case, made, options, programs, runs):
    files = main_streams(made.videos)
    for path in files_under(made.videos):
        with open(path, "rb") as source, open(os.devnull, "wb") as nowhere:
            shutil.copyfileobj(source, nowhere)
    tries = [run_mvsum(made, case, options.work) for _ in range(options.repeat)]
    median = statistics.median_high(one.seconds for one in tries)
    run = next(one for one in tries if one.seconds == median)
    cells.append(f"{run.seconds:.1f} ({run.cpu_seconds:.1f})")
    for program in programs:
        seconds = run_peer(program, files, options.work) if case.has_peers else None
        cells.append(f"{seconds:.1f} ({seconds / run.seconds:.1f}×)" if seconds else "")
    cells += [
        f"{size / 1e6:.0f}"
        for size in (run.tree_bytes, run.largest_bytes, run.store_bytes / run.camera_hours)
    ]
    cells += [describe_events(run.events, case), ""]
    if base := runs.get(case.against):
        time_ratio, memory_ratio = run.seconds / base.seconds, run.tree_bytes / base.tree_bytes
        cells[-1] = f"{time_ratio:.2f}× the time and {memory_ratio:.2f}× the memory of {case.against}"
    print_row(cells)
    return run


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=lambda text: Path(text).absolute(), help="where footage is kept")
    parser.add_argument("--peers", type=Path, metavar="BIN", help="the bin folder of the peers' environment")
    parser.add_argument("--against", nargs="*", choices=PEERS, help="default: ffmpeg, and with --peers all")
    parser.add_argument("--cases", nargs="*", choices=CASES, default=list(CASES))
    parser.add_argument("--videos", type=Path, metavar="FOLDER", help="also time the videos in this folder")
    parser.add_argument("--repeat", type=int, default=1, help="runs of mvsum, of which the median counts")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the footage's length")
    parser.add_argument("--shrink", type=int, default=1, help="divides the picture's width and height")
    parser.add_argument("--footage-only", action="store_true", help="make the footage and time nothing")
    options = parser.parse_args()
    if options.against is None:
        options.against = [] if options.footage_only else list(PEERS) if options.peers else ["ffmpeg"]
    programs = []
    for name in options.against:
        found = shutil.which(name, path=None if name == "ffmpeg" else options.peers or "")
        if not found:
            parser.error(f"cannot find {name}; give --peers, or leave it out with --against")
        programs.append(Path(found).absolute())
    if not options.footage_only:
        print_heading(programs)
    runs = {}
    for name in CASES:
        if name in options.cases:
            run_case(name, options, programs, runs)
    if options.videos:
        made = Made(options.videos.absolute(), None, None)
        time_case([options.videos.name, ""], Case(None), made, options, programs, runs)
    return any(run.events.f < CASES[name].least_event_f for name, run in runs.items())


if __name__ == "__main__":
    sys.exit(main())
