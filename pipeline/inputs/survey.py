"""From a plan to its cameras, each on its own clock."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from mvsum.inputs import kinds, listing
from mvsum.inputs.globs import Glob, split_glob
from mvsum.inputs.grouping import Group, group, unused_name, without_copies
from mvsum.inputs.layouts import LAYOUTS
from mvsum.inputs.network_file import CameraPlan, Plan, at_key
from mvsum.inputs.pruning import EVERYTHING, Pruner
from mvsum.inputs.substreams import as_copies
from mvsum.inputs.views import View, views_of
from mvsum.inputs.walk import Findings, Recording, Walk
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.names import choose_cameras, folded, some_of


class Survey:
    """Finds the cameras of a plan, leaving out the dated folders that lie outside a POSIX span."""

    def __init__(self, plan: Plan, zone: str, span: tuple[float, float]) -> None:
        self._plan = plan
        self._zone = zone
        self._span = span
        self._layouts_met: set[str] = set()
        self.findings = Findings()

    def views(self) -> list[View]:
        plan = self._plan
        groups: dict[str, list[Recording]] = {}
        copies: dict[str, list[Recording]] = {}
        for name, camera in plan.cameras.items():
            with at_key(plan.file, "cameras", name, "sub"):
                copies[name] = as_copies(self._found_at(camera.sub, camera))
            if camera.files:
                with at_key(plan.file, "cameras", name, "files"):
                    groups[name] = self._files_of(name, camera, {each.path for each in copies[name]})
        if plan.inputs:
            claimed = {
                recording.path for found in [*groups.values(), *copies.values()] for recording in found
            }
            sharing = [camera for camera in plan.cameras.values() if not camera.files]
            with at_key(plan.file, "inputs"):
                found, folders = self._walk(plan.inputs, sharing, self._zone)
            roots = {recording.root for recording in found}
            if found and (empty := [folder for folder in folders if folder not in roots]):
                self.findings.notes.append(f"no video of its own in {some_of(empty, 3)}")
            found = [recording for recording in found if not claimed or recording.path not in claimed]
            groups |= self._named_in_plan(group(found, len(folders) == 1, self.findings.skipped))
        self._check_patterns()
        taken = set(plan.cameras | groups)
        views = []
        for name in plan.cameras | groups:
            recordings = groups.get(name, []) + copies.get(name, [])
            views += views_of(name, recordings, plan, self._zone, self.findings, taken)
        return _on_shared_timeline(views)

    def _walk(
        self, paths: Sequence[str], cameras: Sequence[CameraPlan], zone: str
    ) -> tuple[list[Recording], list[str]]:
        """The recordings, and those of the paths that are folders."""
        margin_seconds = max(map(_margin_seconds, cameras), default=0.0)
        span = (self._span[0] - margin_seconds, self._span[1] + margin_seconds)
        pruner = Pruner(span if margin_seconds < math.inf else EVERYTHING, zone)
        roots = [(path, Glob()) if _exists(path) else split_glob(path) for path in paths]
        walk = Walk(self._plan.patterns + LAYOUTS, pruner, self.findings)
        found = walk.run(roots)
        self._layouts_met.update(recording.named.layout.name for recording in found if recording.named)
        for path, (root, glob) in zip(paths, roots, strict=True):
            if not glob.is_met and not any(recording.root == root for recording in found):
                hint = "; only * and ? are wildcards" if "[" in path or "{" in path else ""
                raise MvsumError(f"{path}: no video matches{hint}")
        return found, list(walk.folders)

    def _check_patterns(self) -> None:
        for layout in self._plan.patterns:
            if layout.name not in self._layouts_met and not self.findings.pruned_folders:
                with at_key(self._plan.file, "patterns"):
                    raise UsageError(
                        f"{layout.name!r} fits no file; it must match a whole name, less its suffix"
                    )

    def _found_at(self, paths: Sequence[str], camera: CameraPlan) -> list[Recording]:
        found: dict[tuple[str, str], Recording] = {}
        for path in paths:  # one at a time, to keep the order given
            problems = len(self.findings.problems)
            recordings, _ = self._walk([path], [camera], camera.timezone or self._zone)
            if not recordings and len(self.findings.problems) == problems:
                raise MvsumError(f"{path}: no video there")
            found |= {(recording.folder, recording.entry.name): recording for recording in recordings}
        return list(without_copies(list(found.values()), self.findings.skipped))

    def _files_of(self, name: str, camera: CameraPlan, copies: set[str]) -> list[Recording]:
        recordings = [each for each in self._found_at(camera.files, camera) if each.path not in copies]
        labels = list(dict.fromkeys(filter(None, map(_label, recordings))))
        if camera.recorded_as or (len(labels) > 1 and folded(name) in map(folded, labels)):
            label = labels[choose_cameras([camera.recorded_as or name], labels)[0]]
            for recording in recordings:
                if _label(recording) != label:
                    self.findings.skipped.add(kinds.OTHER_CAMERA, recording.path)
            recordings = [recording for recording in recordings if _label(recording) == label]
        _refuse_several_cameras(recordings)
        return recordings

    def _named_in_plan(self, found: list[Group]) -> dict[str, list[Recording]]:
        """The cameras found under `inputs`, by the names that the plan gives them."""
        names = [each.name for each in found]
        groups, described = {}, set()
        for name, camera in self._plan.cameras.items():
            if camera.files:
                continue
            try:
                with at_key(self._plan.file, "cameras", name):
                    indices = choose_cameras([camera.recorded_as or name], names)
                    if len(indices) > 1:
                        raise UsageError("recorded_as takes one name")
            except UsageError as error:
                if not self.findings.pruned_folders:
                    raise
                self.findings.notes.append(f"{error} (it may only have no footage in this period)")
                continue
            groups[name] = found[indices[0]].recordings
            described.add(indices[0])
        taken = set(self._plan.cameras)
        rest = [each for index, each in enumerate(found) if index not in described]
        return groups | {unused_name(each.name, taken): each.recordings for each in rest}


def _exists(path: str) -> bool:
    """A real name may hold a `*`."""
    if split_glob(path)[1].is_met or listing.is_url(path):
        return False
    try:
        return bool(listing.entry_at(path))
    except OSError:
        return False


def _margin_seconds(camera: CameraPlan) -> float:
    """How far the plan may move a camera's files from the time that their folders seem to name."""
    if camera.start is not None:
        return math.inf
    return abs(camera.offset or 0.0) + (26 * 3600 if camera.timezone else 0.0)


def _label(recording: Recording) -> str:
    return recording.entry.name if recording.pictures else recording.says.camera


def _refuse_several_cameras(recordings: Sequence[Recording]) -> None:
    """Files of different recorders or channels are one camera only if they come one after another."""
    starts: dict[str, list[datetime]] = defaultdict(list)
    for recording in recordings:
        if recording.says.start:
            starts[listing.join(recording.site, recording.says.camera)].append(recording.says.start)
    spans = sorted((min(moments), max(moments), key) for key, moments in starts.items())
    if any(later[0] < earlier[1] + timedelta(minutes=1) for earlier, later in pairwise(spans)):
        labels = sorted({key.rpartition("/")[2] for key in starts})
        which = some_of(labels if len(labels) > 1 else list(starts))
        raise UsageError(
            f"these are recordings of several cameras at once ({which}); "
            "narrow them, or choose one with recorded_as"
        )


def earliest_origin(views: Sequence[View]) -> float | None:
    """The wall time of the shared timeline's zero."""
    return min((view.camera.origin for view in views if view.camera.origin is not None), default=None)


def _on_shared_timeline(views: list[View]) -> list[View]:
    zero = earliest_origin(views)
    for index, view in enumerate(views):
        if not view.camera.clips:
            views[index] = replace(view, camera=replace(view.camera, origin=zero))
        elif zero is not None and view.camera.origin is not None:
            shift_seconds = view.camera.origin - zero + view.camera.shift_seconds
            views[index] = replace(view, camera=replace(view.camera, shift_seconds=shift_seconds))
    return views
