"""Sorts recordings into cameras and names them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise, takewhile
from statistics import median

from mvsum.inputs import kinds, listing
from mvsum.inputs.dated_folders import lineage, period_of, without_dates
from mvsum.inputs.layouts import DATED, without_copy_mark
from mvsum.inputs.numbering import series_of
from mvsum.inputs.substreams import as_copies, have_pairs, without_mark
from mvsum.inputs.walk import Recording
from mvsum.model.names import natural_key

_CARD_TREE = re.compile(
    r"/DCIM(?:/[1-9]\d\d\w{1,5})?$|/(?-i:1\d\d[A-Z_][A-Z\d_]{4})$|(?:/PRIVATE)?/AVCHD/BDMV/STREAM$",
    re.IGNORECASE,
)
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
    return recording.says.start is not None


def group(recordings: Sequence[Recording], has_one_folder: bool, skipped: kinds.SkipList) -> list[Group]:
    """A layout names its own cameras. Otherwise a camera is a folder or, with one, a file or series."""
    recordings = list(without_copies(recordings, skipped))
    series = _series_names([each for each in recordings if _is_loose(each, has_one_folder)])
    camera_folder = cache(_camera_folder)
    members: dict[tuple[str, str, bool, str], list[Recording]] = defaultdict(list)
    for recording in recordings:
        folder, name, root = recording.folder, recording.entry.name, recording.root
        if recording.named:
            key = _CARD_TREE.sub("", recording.site), recording.says.camera, is_timed(recording), ""
        elif recording.pictures:
            key = camera_folder(folder, root or folder, not has_one_folder), name, False, "pictures"
        elif (folder, name) in series:
            key = _CARD_TREE.sub("", folder), *series[folder, name]
        else:
            above, last = listing.split(folder)
            is_event = last.isdigit() and name.startswith(f"{last}-") and period_of(above)
            key = camera_folder(above if is_event else folder, root, not has_one_folder), "", False, ""
        members[key].append(recording)
    groups = []
    dated: dict[str, list[Group]] = defaultdict(list)
    for (place, name, _, _), found in members.items():
        parts = _by_serial(Group(name, place, found))
        if found[0].named and found[0].named.layout is DATED:
            dated[place] += parts
        else:
            groups += parts
    for place, parts in dated.items():
        parts, root = _with_substreams(parts), parts[0].recordings[0].root
        is_own_folder = root and (not has_one_folder or len(place) > len(without_dates(root)))
        are_numbers = all(part.name.isdigit() for part in parts)
        if (is_own_folder and len(parts) == 1) or (
            (is_own_folder or are_numbers) and _are_numbered_events(parts)
        ):
            parts = [Group("", place, [each for part in parts for each in part.recordings])]
        groups += parts
    groups = _with_substreams([each if each.name else _named_after_folder(each) for each in groups])
    return _with_unique_names([each if each.name else _named_after_folder(each) for each in groups])


def _is_loose(recording: Recording, has_one_folder: bool) -> bool:
    """Whether a video has neither a layout nor a folder that stands for its camera."""
    folder, root = recording.folder, recording.root
    is_in_root = not root or (folder == root and has_one_folder and not _CARD_TREE.search(folder))
    return is_in_root and not recording.named and not recording.pictures


def _series_names(loose: Sequence[Recording]) -> dict[tuple[str, str], tuple[str, bool, str]]:
    """By folder and file, the rest of a key: the numbered clips of one series share theirs."""
    series = [series_of(kinds.stem_of(each.entry.name)) for each in loose]
    sizes = Counter(
        (each.folder, name) for each, name in zip(loose, series, strict=True) if not each.is_substream
    )
    in_turn = {folder for (folder, name), size in sizes.items() if name is not None and size > 1}
    keys = {}
    for each, name in zip(loose, series, strict=True):
        stem = kinds.stem_of(each.entry.name)
        if name is not None and each.folder in in_turn:
            keys[each.folder, each.entry.name] = name, False, ""
        else:
            keys[each.folder, each.entry.name] = (
                f"{stem}_sub" if each.is_substream else stem,
                False,
                each.entry.name,
            )
    return keys


def _with_substreams(groups: list[Group]) -> list[Group]:
    """`door_sub` joins `door` or `door_main` beside it, and `sub` joins `main`."""
    keys = [(each.place, without_mark(each.name)[0], is_timed(each.recordings[0])) for each in groups]
    are_small = [without_mark(each.name)[1] for each in groups]
    mains = {key: index for index, key in enumerate(keys) if not are_small[index]}
    joined = dict(enumerate(groups))
    for index, small in enumerate(groups):
        if are_small[index] and (at := mains.get(keys[index])) is not None:
            full, (place, name, has_clock) = joined[at], keys[index]
            is_video = not (full.recordings[0].pictures or small.recordings[0].pictures)
            if is_video and (has_clock or have_pairs(full.recordings, small.recordings)):
                joined[at] = Group(name, place, full.recordings + as_copies(joined.pop(index).recordings))
    return list(joined.values())


def _named_after_folder(nameless: Group) -> Group:
    above, name = listing.split(nameless.place)
    return Group(name or "camera", above, nameless.recordings)


def _are_numbered_events(parts: Sequence[Group]) -> bool:
    """Whether the text around the time differs for each of many files that come one after another."""
    starts = sorted(each.says.start for part in parts for each in part.recordings if each.says.start)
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
        by_serial[recording.says.serial].append(recording)
    if not 1 < len(by_serial) <= _MOST_CHANNELS:
        return [whole]
    starts = {(recording.says.start, recording.is_substream) for recording in whole.recordings}
    may_restart_daily = whole.recordings[0].says.filed_depth > 0
    if len(starts) == len(whole.recordings) and (may_restart_daily or len(starts) < 2 * len(by_serial)):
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
    renamed.sort(
        key=lambda each: (
            natural_key(each.name),
            bool(each.recordings[0].pictures),
            not is_timed(each.recordings[0]),
        )
    )
    return [replace(each, name=unused_name(each.name, taken)) for each in renamed]


def _shared_length(paths: list[list[str]]) -> int:
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def unused_name(name: str, taken: set[str]) -> str:
    """The name, numbered if it is taken, which it then is."""
    candidates = (name if number == 1 else f"{name} ({number})" for number in range(1, len(taken) + 2))
    taken.add(chosen := next(candidate for candidate in candidates if candidate not in taken))
    return chosen
