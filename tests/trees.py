"""Trees of stand-in files, for tests of what happens before anything is opened."""

from datetime import UTC, datetime, timedelta


def plant(root, *names, size=10):
    for name in names:
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"x" * size)
    return root


def frigate_name(camera, moment):
    return f"recordings/{moment:%Y-%m-%d/%H}/{camera}/{moment:%M.%S}.mp4"


def frigate_names(cameras, first, count, step_seconds=10):
    moments = [first + timedelta(seconds=step_seconds * index) for index in range(count)]
    return [frigate_name(camera, moment) for moment in moments for camera in cameras]


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def file_names(scan):
    """Each camera's files, in order."""
    return {c.name: [clip.source.path.rpartition("/")[2] for clip in c.clips] for c in scan.network.cameras}


def file_counts(scan):
    return {camera.name: len(camera.clips) for camera in scan.network.cameras}


def skipped(scan):
    return {group.reason: group.count for group in scan.skipped}
