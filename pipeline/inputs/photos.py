"""Puts photos on the wall clock, by their names or their EXIF."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from itertools import groupby, pairwise

from mvsum.inputs import listing
from mvsum.inputs.layouts import Layout, read_folder
from mvsum.inputs.sequences import exif_time
from mvsum.inputs.stamps import sequence_stamp
from mvsum.inputs.timeline import Timeline, Timing
from mvsum.inputs.walk import Findings, Recording
from mvsum.model.cameras import Clip
from mvsum.model.wording import counted
from mvsum.model.zones import instants
from mvsum.tasks.decode.source import Source

_LONGEST_SECONDS = 30.0
"""A photo lasts until the next if that comes this soon, and otherwise for a second."""
_MOST_IN_A_SECOND = 60
"""More pictures with one time are frames of a video, which all carry its date."""
_READERS = 8


def photo_timeline(
    runs: Sequence[Recording], zone: str, patterns: Sequence[Layout], findings: Findings
) -> Timeline | None:
    """One clip a photo, so that each keeps its time and none is passed over. None if they have no times."""
    photos = [(run.folder, picture) for run in runs for picture in run.pictures]
    taken = [moment for run in runs for moment in _by_name(run, patterns)]
    source = "file names"
    if not all(taken):
        paths = [listing.join(folder, picture.name) for folder, picture in photos]
        if not any(map(exif_time, {paths[0], paths[len(paths) // 2], paths[-1]})):
            return None
        with ThreadPoolExecutor(_READERS if listing.is_url(paths[0]) else 1) as pool:
            taken, source = list(pool.map(exif_time, paths)), "EXIF"
    previous, moments = next(filter(None, taken)), []
    for moment in taken:
        previous = moment or previous
        moments.append(previous.timestamp() if previous.tzinfo else instants(previous, zone)[0])
    order = sorted(range(len(photos)), key=moments.__getitem__)
    ties = [(moment, len(list(same))) for moment, same in groupby(sorted(moments))]
    if max(count for _, count in ties) > _MOST_IN_A_SECOND:
        return None
    if undated := [photos[index] for index, moment in enumerate(taken) if not moment]:
        example = listing.join(undated[0][0], undated[0][1].name)
        findings.notes.append(
            f"no time in {counted(len(undated), 'photo')}, such as {example}; each follows the one before it"
        )
    starts = [
        moment + min(following - moment, 1.0) * place / count
        for (moment, count), (following, _) in pairwise([*ties, (ties[-1][0] + 1, 0)])
        for place in range(count)
    ]
    clips = []
    for index, (start, following) in zip(order, pairwise([*starts, starts[-1] + 1]), strict=True):
        folder, picture = photos[index]
        seconds = max(round(following - start, 6), 1e-6) if following - start <= _LONGEST_SECONDS else 1.0
        clips.append(
            Clip(Source(folder, (picture.name,), 1 / seconds), sequence_stamp([picture]), start, seconds)
        )
    return Timeline(tuple(clips), Timing(f"{source} ({zone})", "photos", is_named=True, has_ends=True))


def _by_name(run: Recording, patterns: Sequence[Layout]) -> list[datetime | None]:
    moments = []
    for named in read_folder(run.folder, [picture.name for picture in run.pictures], patterns):
        start, offset = (named.says.start, named.says.utc_offset_seconds) if named else (None, None)
        moments.append(
            start.replace(tzinfo=timezone(timedelta(seconds=offset)))
            if start and offset is not None
            else start
        )
    return moments
