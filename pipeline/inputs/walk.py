"""Finds the videos and image sequences under the paths of an input."""

import heapq
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count, zip_longest

from mvsum.inputs import kinds, listing
from mvsum.inputs.dated_folders import lineage, period_of
from mvsum.inputs.globs import Glob
from mvsum.inputs.layouts import FRIGATE, TESLA, Layout, Named, read_folder, site_of
from mvsum.inputs.listing import Entry
from mvsum.inputs.path_times import Reading
from mvsum.inputs.pruning import Pruner
from mvsum.inputs.sequences import are_animations, are_snapshots, exif_time, sequences_in
from mvsum.model.cameras import Problem
from mvsum.model.errors import MvsumError
from mvsum.model.names import natural_key
from mvsum.model.wording import encodable

MAX_FILES = 3_000_000
_MAX_DEPTH = 64
_ORIGIN_BUDGET_FILES = 20_000
_FILES_A_LISTING_COSTS = 50
_BY_PRODUCTS = {"clips": FRIGATE, "exports": FRIGATE, "event.mp4": TESLA}
_NOTHING = Reading()


@dataclass(frozen=True, slots=True)
class Recording:
    """A video, or the pictures of a sequence, as found."""

    folder: str
    entry: Entry
    root: str
    """The folder of the input that it was found under; empty for a file given singly."""
    named: Named | None = None
    site: str = ""
    """With the camera in its name, tells its camera from any other."""
    pictures: tuple[Entry, ...] = ()
    """For a sequence, whose `entry` is named after what tells it from others in the folder."""
    is_substream: bool = False

    @property
    def says(self) -> Reading:
        return self.named.says if self.named else _NOTHING

    @property
    def path(self) -> str:
        return self.folder if self.pictures else listing.join(self.folder, self.entry.name)


@dataclass
class Findings:
    """What the walks of one scan have to say besides the footage."""

    skipped: kinds.SkipList = field(default_factory=kinds.SkipList)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: int = 0
    pruned_folders: int = 0


class Walk:
    """One pass over some files and folders, in which each is met once."""

    def __init__(self, layouts: Sequence[Layout], pruner: Pruner, findings: Findings) -> None:
        self._layouts = layouts
        self._pruner = pruner
        self._findings = findings
        self._skip = findings.skipped.add
        self._found: list[Recording] = []
        self._pictures: list[tuple[str, str, list[Entry]]] = []
        self._visited: dict[tuple[str, Glob], str] = {}
        self._own_folders: set[str] = set()
        self._linked: list[tuple[str, str, Glob]] = []
        self._earlier: list[tuple[datetime, str, str, int, Glob]] = []
        self._ties = count()
        self.folders: dict[str, Glob] = {}
        """Those of the roots that are folders."""

    def run(self, roots: Sequence[tuple[str, Glob]]) -> list[Recording]:
        singles: dict[str, list[Entry]] = {}
        for path, glob in dict.fromkeys(roots):
            try:
                entry = listing.entry_at(path)
            except OSError as error:
                raise MvsumError(f"{path}: {listing.cause(error)}") from error
            if entry.is_folder:
                self.folders[path] = glob
                self._folder(path, path, glob)
            else:
                singles.setdefault(listing.split(path)[0], []).append(entry)
        self._follow_links()  # last, so that footage goes by its real path
        if singles:
            known = {recording.path for recording in self._found}
            for folder, entries in singles.items():
                self._files(folder, "", [e for e in entries if listing.join(folder, e.name) not in known])
        self._find_origins()
        self._add_sequences()
        return self._found

    def _folder(self, folder: str, root: str, glob: Glob, is_near: bool = True) -> None:
        real = folder if listing.is_url(folder) else os.path.realpath(folder)
        if (real, glob) in self._visited:
            if self._visited[real, glob] != folder:
                self._skip(kinds.LINKED, folder)
            return
        self._visited[real, glob] = folder
        entries = self._list(folder, root)
        own = kinds.SUMMARY_FILES if kinds.is_summary(entries) else set()
        if own:
            self._own_folders.update(listing.join(folder, name) for name in kinds.SUMMARY_FOLDERS)
        files, folders = [], []
        for name in sorted(entries, key=lambda name: (name in _BY_PRODUCTS, natural_key(name))):
            below = glob.after(name)
            if below is None or not (below.is_met or entries[name].is_folder):
                continue
            if name in own or kinds.is_hidden(name):
                self._skip(kinds.OWN if name in own else kinds.HIDDEN, listing.join(folder, name))
            elif entries[name].is_folder:
                folders.append((listing.join(folder, name), entries[name], below))
            else:
                files.append(entries[name])
        self._files(folder, root, files)
        self._subfolders(folders, root, is_near)

    def _list(self, folder: str, root: str) -> dict[str, Entry]:
        entries = {}
        try:
            if folder.count("/") - root.count("/") > _MAX_DEPTH:
                raise OSError(f"it lies more than {_MAX_DEPTH} folders deep")
            for entry in listing.entries_in(folder):
                entries[entry.name] = entry
                self._findings.files += not entry.is_folder
                if self._findings.files > MAX_FILES:
                    raise MvsumError(
                        f"{root}: more than the limit of {MAX_FILES:,} files; "
                        "name a folder further down, or narrow dated folders with --from and --to"
                    )
        except OSError as error:
            if isinstance(error, ConnectionError):
                raise MvsumError(f"{folder}: {listing.cause(error)}") from error
            if not self._pruner.seems_outside(folder):
                self._findings.problems.append(
                    Problem(encodable(folder), f"cannot list it: {listing.cause(error)}")
                )
        if "zarr.json" in entries or (folder.endswith(".zarr") and folder != root):
            self._skip(kinds.OWN, folder)
            return {}
        return entries

    def _subfolders(self, folders: list[tuple[str, Entry, Glob]], root: str, is_near: bool) -> None:
        """`is_near` is false within a folder that is listed only to learn when the cameras began."""
        pruner = self._pruner
        for (path, entry, glob), following in zip_longest(folders, [path for path, _, _ in folders[1:]]):
            # The last folder before the span counts as near, since its last file may run on into it.
            is_last = is_near and not (period_of(path) and following and pruner.is_before(following))
            if self._is_by_product(*listing.split(path)):
                self._skip(kinds.BY_PRODUCT, path)
            elif pruner.is_after(path):
                self._findings.pruned_folders += 1
            elif not is_last and (period := period_of(path)) and pruner.is_before(path):
                self._findings.pruned_folders += 1
                heapq.heappush(self._earlier, (period.start, path, root, next(self._ties), glob))
            elif entry.is_link:
                self._linked.append((path, root, glob))
            else:
                self._folder(path, root, glob, is_last)

    def _follow_links(self) -> None:
        while self._linked:
            path, root, glob = self._linked.pop(0)
            target, real_root = (
                listing.absolute(os.path.realpath(path)),
                listing.absolute(os.path.realpath(root)),
            )
            is_inside = listing.is_within(target, real_root) and self.folders[root].is_met
            is_hidden = any(map(kinds.is_hidden, target.removeprefix(real_root).split("/")))
            if listing.is_within(real_root, target) or (is_inside and not is_hidden):
                self._skip(kinds.LINKED, path)
            else:
                self._folder(path, root, glob)

    def _find_origins(self) -> None:
        """List the earliest folders left out, within a budget, while one may hold a camera's first file."""
        budget = self._cost() + _ORIGIN_BUDGET_FILES
        firsts: dict[tuple[str, str], tuple[datetime, str]] = {}
        seen = 0
        while self._earlier and self._cost() < budget:
            for recording in self._found[seen:]:
                if (says := recording.says).start:
                    camera, first = (recording.site, says.camera), (says.start, recording.folder)
                    firsts[camera] = min(first, firsts.get(camera, first))
            seen = len(self._found)
            start, path, root, _, glob = heapq.heappop(self._earlier)
            if any(start < first and _in_same_archive(folder, path) for first, folder in firsts.values()):
                self._findings.pruned_folders -= 1
                self._folder(path, root, glob, is_near=False)

    def _cost(self) -> int:
        return self._findings.files + _FILES_A_LISTING_COSTS * len(self._visited)

    def _is_by_product(self, folder: str, name: str) -> bool:
        last = self._found[-1] if self._found and name in _BY_PRODUCTS else None
        if not (last and last.named and last.named.layout is _BY_PRODUCTS[name]):
            return False
        return last.folder == folder or last.named.above == listing.join(folder, "recordings")

    def _files(self, folder: str, root: str, entries: list[Entry]) -> None:
        videos: list[Entry] = []
        pictures: list[Entry] = []
        for entry in entries:
            reason = kinds.reason_to_skip(entry.name)
            if reason == kinds.UNKNOWN and entry.is_link and not entry.version:
                self._findings.problems.append(
                    Problem(encodable(listing.join(folder, entry.name)), "broken link")
                )
            elif reason and (message := kinds.CLOSED_FORMATS.get(kinds.suffix_of(entry.name))):
                self._findings.problems.append(Problem(encodable(listing.join(folder, entry.name)), message))
            elif not reason and (shown := encodable(path := listing.join(folder, entry.name))) != path:
                self._findings.problems.append(Problem(shown, "its path is not valid UTF-8; rename it"))
            elif reason and (root or reason != kinds.UNKNOWN):
                self._skip(reason, listing.join(folder, entry.name))
            else:
                is_picture = kinds.suffix_of(entry.name) in kinds.PICTURE_SUFFIXES
                (pictures if is_picture else videos).append(entry)
        gifs = [entry for entry in pictures if kinds.suffix_of(entry.name) == ".gif"]
        if gifs and ((len(gifs) == 1 and not root) or are_animations(folder, gifs)):
            videos += gifs
            pictures = [entry for entry in pictures if kinds.suffix_of(entry.name) != ".gif"]
        if pictures and folder in self._own_folders:
            self._skip(kinds.OWN, listing.join(folder, pictures[0].name), len(pictures))
        elif pictures:
            self._pictures.append((folder, root, sorted(pictures, key=lambda e: natural_key(e.name))))
        if videos:
            self._videos(folder, root, videos)

    def _videos(self, folder: str, root: str, videos: list[Entry]) -> None:
        names = read_folder(folder, [entry.name for entry in videos], self._layouts)
        starts = [named.says.start for named in names if named and named.says.start]
        span = (min(starts), max(starts)) if starts else None
        alike = {(named.above, not named.says.filed_depth): named for named in names if named}
        sites = {key: site_of(named, span) for key, named in alike.items()}
        if root:
            self._pruner.learn(folder, [named.says if named else _NOTHING for named in names])
        for entry, named in zip(videos, names, strict=True):
            if entry.name in _BY_PRODUCTS and self._is_by_product(folder, entry.name):
                self._skip(kinds.BY_PRODUCT, listing.join(folder, entry.name))
                continue
            site = sites[named.above, not named.says.filed_depth] if named else ""
            is_small = kinds.suffix_of(entry.name) in kinds.SUBSTREAM_SUFFIXES or bool(
                named and named.says.is_substream
            )
            self._found.append(Recording(folder, entry, root, named, site, is_substream=is_small))

    def _add_sequences(self) -> None:
        with_videos = {recording.folder for recording in self._found}
        above_videos = {path for folder in with_videos for path in lineage(folder)}
        for folder, root, pictures in self._pictures:
            runs = {}
            may_be_photos = len(pictures) > 1 or "/DCIM/" in folder.upper()
            ends = {listing.join(folder, picture.name) for picture in (pictures[0], pictures[-1])}
            are_photos = may_be_photos and any(map(exif_time, ends))
            if are_photos or not are_snapshots(folder, root, with_videos, above_videos):
                runs = sequences_in(pictures)
                if (are_photos and len(runs) < 2) or (
                    not runs and root in ("", folder) and len(pictures) > 1
                ):
                    runs = {"": pictures}
            for shared, run in runs.items():
                entry = Entry(shared if len(runs) > 1 else "", is_folder=True)
                self._found.append(Recording(folder, entry, root, pictures=tuple(run)))
            used = {picture.name for run in runs.values() for picture in run}
            if rest := [picture.name for picture in pictures if picture.name not in used]:
                self._skip(kinds.SNAPSHOT, listing.join(folder, rest[0]), len(rest))


def _in_same_archive(folder: str, dated_folder: str) -> bool:
    own, archive = (
        [listing.split(path)[1] for path in lineage(each) if not period_of(path)]
        for each in (folder, dated_folder)
    )
    return own[: len(archive)] == archive
