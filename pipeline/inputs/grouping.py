"""Sorts recordings into cameras and names them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from statistics import median

from mvsum.inputs import kinds, listing
from mvsum.inputs.dated_folders import lineage, period_of, without_dates
from mvsum.inputs.layouts import DATED, without_copy_mark
from mvsum.inputs.walk import Recording
from mvsum.model.names import natural_key

_CARD_TREE = re.compile(r"/DCIM(?:/[1-9]\d\d\w{1,5})?$", re.IGNORECASE)
_CARD = re.compile(r"(?:card|sd|day)[-_ ]?\d+", re.IGNORECASE)
_MOST_CHANNELS = 64
_FEWEST_EVENTS = 5
_IN_STEP_SECONDS = 30


@dataclass(frozen=True)
class Group:
    """One camera's recordings, and the folder that tells it from others of its name."""

    name: str
    place: str
    recordings: list[Recording]


def is_timed(recording: Recording) -> bool:
    return recording.named is not None and recording.named.start is not None


def group(recordings: Sequence[Recording], has_one_folder: bool, skipped: kinds.SkipList) -> list[Group]:
    """A layout names its own cameras. Otherwise a camera is a folder or, with one folder, a file in it."""
    folders: dict[tuple[str, str], str] = {}
    members: dict[tuple[str, str, bool, str], list[Recording]] = defaultdict(list)
    for recording in without_copies(recordings, skipped):
        folder, name, root = recording.folder, recording.entry.name, recording.root
        if recording.named:
            key = _CARD_TREE.sub("", recording.site), recording.named.camera, is_timed(recording), ""
        elif recording.pictures:
            key = folder, name, False, "pictures"
        elif not root or (folder == root and has_one_folder and not _CARD_TREE.search(folder)):
            key = folder, kinds.stem_of(name), False, name
        else:
            if (folder, root) not in folders:
                folders[folder, root] = _camera_folder(folder, root, is_root_a_camera=not has_one_folder)
            key = folders[folder, root], "", False, ""
        members[key].append(recording)
    groups = []
    dated: dict[str, list[Group]] = defaultdict(list)
    for (place, name, _, _), found in members.items():
        first = found[0]
        is_own_folder = first.root and (not has_one_folder or len(place) > len(without_dates(first.root)))
        if first.named and first.named.layout is DATED and is_own_folder:
            dated[place] += _by_serial(Group(name, place, found))
        else:
            groups += _by_serial(Group(name, place, found))
    for place, parts in dated.items():
        is_one = len(parts) == 1 or _are_numbered_events(parts)
        groups += (
            [Group("", place, [each for part in parts for each in part.recordings])] if is_one else parts
        )
    return _with_unique_names([each if each.name else _named_after_folder(each) for each in groups])


def _named_after_folder(nameless: Group) -> Group:
    above, name = listing.split(nameless.place)
    return Group(name or "camera", above, nameless.recordings)


def _are_numbered_events(parts: Sequence[Group]) -> bool:
    """Whether the text around the time differs for each of many files that come one after another."""
    starts = sorted(
        each.named.start for part in parts for each in part.recordings if each.named and each.named.start
    )
    if not _FEWEST_EVENTS <= len(starts) == len(set(starts)) < 2 * len(parts):
        return False
    return median((later - earlier).total_seconds() for earlier, later in pairwise(starts)) > _IN_STEP_SECONDS


def without_copies(recordings: Sequence[Recording], skipped: kinds.SkipList) -> Iterable[Recording]:
    """Leaves out `clip (1).mp4` beside `clip.mp4` of the same size, and links to files already there."""
    sizes = {(recording.folder, recording.entry.name): recording.entry.size for recording in recordings}
    for recording in recordings:
        entry, stem = recording.entry, kinds.stem_of(recording.entry.name)
        original = without_copy_mark(stem) + entry.name[len(stem) :]
        if original != entry.name and sizes.get((recording.folder, original)) == entry.size:
            skipped.add(kinds.DUPLICATE, recording.path)
        elif entry.is_link and entry.version and not is_timed(recording) and _target(recording) in sizes:
            skipped.add(kinds.LINKED, recording.path)
        else:
            yield recording


def _target(link: Recording) -> tuple[str, str]:
    return listing.split(listing.absolute(os.readlink(link.path), link.folder))


def _camera_folder(folder: str, root: str, is_root_a_camera: bool) -> str:
    """The folder's path less the cards and dates into which one camera's files are filed."""
    folder = _CARD_TREE.sub("", folder)
    inside = [path for path in lineage(folder) if len(path) > len(root)]
    parts: list[str] = []
    for path in inside:
        name, period = listing.split(path)[1], period_of(path)
        if parts or is_root_a_camera:
            is_filing = bool(period or _CARD.fullmatch(name))
        else:
            is_filing = bool(period and period.is_certain and path != folder)
        if not is_filing:
            parts.append(name)
    return "/".join([root, *parts]) if inside else folder


def _by_serial(whole: Group) -> list[Group]:
    """A number after the time is a counter, unless it recurs or sets simultaneous files apart."""
    by_serial: dict[str, list[Recording]] = defaultdict(list)
    for recording in whole.recordings:
        by_serial[recording.named.serial if recording.named else ""].append(recording)
    if not 1 < len(by_serial) <= _MOST_CHANNELS:
        return [whole]
    starts = {recording.named.start for recording in whole.recordings if recording.named}
    if len(starts) == len(whole.recordings) < 2 * len(by_serial):
        return [whole]
    return [Group(f"{whole.name}_{n}".strip("_"), whole.place, found) for n, found in by_serial.items()]


def _with_unique_names(groups: list[Group]) -> list[Group]:
    """Namesakes are told apart by the folders in which their paths differ, or else by a number."""
    namesakes: dict[str, list[Group]] = defaultdict(list)
    for each in groups:
        namesakes[each.name].append(each)
    renamed = []
    for name, alike in namesakes.items():
        paths = [each.place.split("/") for each in alike]
        head = _shared_length(paths)
        tail = _shared_length([path[head:][::-1] for path in paths])
        for each, path in zip(alike, paths, strict=True):
            renamed.append(replace(each, name="/".join([*filter(None, path[head : len(path) - tail]), name])))
    taken: set[str] = set()
    renamed.sort(key=lambda each: (natural_key(each.name), not is_timed(each.recordings[0])))
    return [replace(each, name=unused_name(each.name, taken)) for each in renamed]


def _shared_length(paths: list[list[str]]) -> int:
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def unused_name(name: str, taken: set[str]) -> str:
    """The name, numbered if it is taken, which it then is."""
    candidates = (name if number == 1 else f"{name} ({number})" for number in range(1, len(taken) + 2))
    taken.add(chosen := next(candidate for candidate in candidates if candidate not in taken))
    return chosen
