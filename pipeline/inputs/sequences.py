"""Which of a folder's pictures form image sequences."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from mvsum.inputs.dated_folders import lineage, period_of
from mvsum.inputs.kinds import stem_of, suffix_of
from mvsum.inputs.listing import Entry, read_bytes
from mvsum.inputs.path_times import WHOLE_STAMP
from mvsum.tasks.decode.source import Source

_HEAD_BYTES = 2**17
"""Holds a JPEG's EXIF, as a rule. Other formats may keep theirs at the end."""
_LARGEST_BYTES = 2**28
_SNAPSHOT_FOLDER = re.compile(r"snap(shot)?s?|thumb(nail)?s?|previews?|stills|jpg|pic_\d+", re.IGNORECASE)


def exif_time(path: str) -> datetime | None:
    from mvsum.tasks.decode.images import taken_at

    try:
        if suffix_of(path) in (".jpg", ".jpeg", ".jfif") and (
            moment := taken_at(read_bytes(path, _HEAD_BYTES))
        ):
            return moment
        return taken_at(read_bytes(path, _LARGEST_BYTES))
    except OSError:
        return None


def are_animations(folder: str, pictures: Sequence[Entry]) -> bool:
    """Whether GIF files are videos, going by the largest."""
    from mvsum.tasks.decode.images import is_animated

    return is_animated(Source(folder, (max(pictures, key=lambda picture: picture.size).name,)))


def are_snapshots(folder: str, root: str, with_videos: set[str], above_videos: set[str]) -> bool:
    """Whether a folder's pictures lie among a camera's videos: above, below, or filed as a recorder does."""
    if folder in above_videos or root not in above_videos:
        return folder in above_videos
    for path in lineage(folder):
        if len(path) > len(root):
            period = period_of(path)
            is_date = period is not None and (period.end - period.start).days <= 1
            if is_date or path in with_videos or _SNAPSHOT_FOLDER.fullmatch(path.rpartition("/")[2]):
                return True
    return False


def sequences_in(pictures: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Runs of two or more numbered pictures, by what their names share. The order is kept.

    `left_001.png` and `right_001.png` are in two sequences, and so are `001_cam1.png` and `001_cam2.png`.
    """
    families: dict[tuple[str, ...], list[tuple[list[str], Entry]]] = defaultdict(list)
    for picture in pictures:
        stem = WHOLE_STAMP.sub(lambda stamp: re.sub(r"\D", "", stamp[0]), stem_of(picture.name))
        parts = re.split(r"([0-9]+)", stem)
        if len(parts) > 1:
            families[tuple(parts[::2])].append((parts, picture))
    runs: dict[str, list[Entry]] = defaultdict(list)
    for family in families.values():
        columns = range(1, len(family[0][0]), 2)
        variety = {column: len({parts[column] for parts, _ in family}) for column in columns}
        counter = max(columns, key=lambda column: (variety[column], len(family[0][0][column]), column))
        # Other numbers tell cameras apart only where the counter repeats.
        counting = {counter} if variety[counter] < len(family) else {c for c in columns if variety[c] > 1}
        for parts, picture in family:
            shared = "".join(part for column, part in enumerate(parts) if column not in counting)
            runs[shared.strip("-_. ")].append(picture)
    return {shared: run for shared, run in runs.items() if len(run) > 1}
