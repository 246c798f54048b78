"""Source paths for a folder that is passed on: relative to the input, so they tell nothing of its owner."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TypeVar

from mvsum.model.cameras import Problem
from mvsum.model.names import folded
from mvsum.outputs.document import Document, Excerpt, View

Parts = tuple[str, ...]
Located = TypeVar("Located", bound=View | Excerpt)

_HOLDS_EVERYTHING = re.compile(r"([A-Za-z]:|\w+:/)?(/(home|Users|media)(/[^/]+)?|/mnt|/Volumes|/root|/tmp)?")
"""Folders that files have in common by chance: a disk, a home, all buckets."""


def _shared_folders(folders: Collection[Parts]) -> set[Parts]:
    """The deepest folder that holds them all, or several where they lie in unrelated places."""
    levels = itertools.takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    common = tuple(names[0] for names in levels)
    if common in folders or not _HOLDS_EVERYTHING.fullmatch("/".join(common)):
        return {common}
    branches = defaultdict(list)
    for folder in folders:
        branches[folder[len(common)]].append(folder)
    return {shared for branch in branches.values() for shared in _shared_folders(branch)}


def _above_camera(folder: Parts, camera: str) -> Parts:
    """The folder that holds the camera's own, as in `door/2026-03-14/09`, or else `folder`."""
    for depth in range(len(folder) - 1, 0, -1):
        if folded(folder[depth]) == folded(camera):
            return folder[:depth]
        if not folder[depth][:1].isdigit():
            break
    return folder


def input_folders(files: Iterable[tuple[str, Iterable[str]]]) -> list[str]:
    """The folders that were given as input, judged from each camera's name and files.

    >>> input_folders([("door", ["/cases/12/door/2026/a.mp4"]), ("gate", ["s3://site/west/gate.mp4"])])
    ['/cases/12', 's3://site/west']
    """
    siblings = defaultdict(set)
    for camera, paths in files:
        if folders := {tuple(path.split("/")[:-1]) for path in paths if "/" in path}:
            for shared in _shared_folders(folders):
                root = _above_camera(shared, camera)
                siblings[root[:-1]].add(root)
    roots = {"/".join(root) for group in siblings.values() for root in _shared_folders(group)}
    return sorted(root for root in roots if not any(root.startswith(f"{other}/") for other in roots if other))


class RelativePaths:
    """Rewrites paths to start within the input folders."""

    def __init__(self, roots: Iterable[str]) -> None:
        self._roots = [f"{root}/" for root in roots if root]

    def file(self, path: str) -> str:
        """A path outside the input keeps its last name alone."""
        root = next((root for root in self._roots if path.startswith(root)), None)
        return path.removeprefix(root) if root else path.rpartition("/")[2]

    def text(self, line: str) -> str:
        for root in self._roots:
            line = re.sub(rf"(?<![\w/]){re.escape(root)}", "", line)
        return line

    def document(self, document: Document) -> Document:
        def each(located: Iterable[Located]) -> tuple[Located, ...]:
            return tuple(replace(item, file=self.file(item.file)) for item in located)

        def problem(full: Problem) -> Problem:
            file = self.file(full.file)
            return replace(full, file=file, message=self.text(full.message.replace(full.file, file)))

        skim = document.skim
        if skim:
            chapters = (replace(c, excerpts=each(c.excerpts), beside=each(c.beside)) for c in skim.chapters)
            skim = replace(skim, chapters=tuple(chapters))
        return replace(
            document,
            keyframes=each(replace(k, other_views=each(k.other_views)) for k in document.keyframes),
            skim=skim,
            problems=tuple(map(problem, document.problems)),
            skipped=tuple(map(problem, document.skipped)),
            notes=tuple(map(self.text, document.notes)),
        )
