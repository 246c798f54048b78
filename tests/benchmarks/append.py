"""What appending 10% more footage costs, as a share of the first run.

python tests/benchmarks/append.py [FOLDER] [--files 10] [--repeats 3]

Each video in FOLDER (by default, a generated network) becomes a camera whose recording is that
video, `--files` times over. Then a tenth as many files are added to each. Both runs use one cluster
that is already warm, so start-up is in neither; scanning the input is in both.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import av
from distributed import Client

import mvsum
from mvsum.synthetic.network import make_network


def remux(video, target, speed):
    """Each file has a speed of its own, since a store decodes the same footage only once."""
    with av.open(video) as source, av.open(target, "w") as out:
        stream = out.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.dts is not None:
                packet.pts, packet.dts = round(packet.pts / speed), round(packet.dts / speed)
                packet.stream = stream
                out.mux(packet)


def record(videos, footage, numbers):
    for video in videos:
        (footage / video.stem).mkdir(parents=True, exist_ok=True)
        for number in numbers:
            remux(video, footage / video.stem / f"part{number:04}{video.suffix}", speed=1 + number / 10_000)


def seconds_to_analyze(footage, store, client):
    started = time.perf_counter()
    analysis = mvsum.analyze(footage, store=store, client=client, progress=False)
    return time.perf_counter() - started, sum(camera.seconds for camera in analysis.cameras)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--files", type=int, default=10, help="a multiple of 10")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as name,
        Client(n_workers=1, threads_per_worker=options.workers, host="127.0.0.1", **loopback) as client,
    ):
        folder = options.folder or Path(name, "generated")
        if options.folder is None:
            make_network(folder, cameras=4, seconds=360, events=8, size=(640, 360))
        videos = sorted(folder.glob("*.mp4"))
        seconds_to_analyze(videos, Path(name, "warm-up.zarr"), client)
        shares = []
        for repeat in range(options.repeats):
            footage, store = Path(name, "footage"), Path(name, f"{repeat}.zarr")
            record(videos, footage, range(options.files))
            first, covered = seconds_to_analyze(footage, store, client)
            record(videos, footage, range(options.files, options.files + options.files // 10))
            second, extended = seconds_to_analyze(footage, store, client)
            shutil.rmtree(footage)
            shares.append(second / first)
            print(
                f"{covered / 3600:.2f} camera-hours: {first:.2f} s; "
                f"{extended / covered - 1:.0%} more: {second:.2f} s, {shares[-1]:.1%}"
            )
    print(f"Median: {statistics.median(shares):.1%} of the first run")


if __name__ == "__main__":
    main()
