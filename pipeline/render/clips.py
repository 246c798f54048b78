"""Clips: the sources' own packets for a period, a file for each camera, and a manifest of both."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path

import av
import locket
import msgspec

from mvsum.model.cameras import Problem
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.scope import Scope, tidy
from mvsum.model.spans import Span
from mvsum.query.paths import relative_paths
from mvsum.query.reel import Piece, Reel
from mvsum.render.sources import READ_ERRORS, Sources
from mvsum.storage.files import replace_file
from mvsum.tasks.decode.copying import Copy
from mvsum.tasks.decode.files import blocks, sha256
from mvsum.tasks.decode.reader import Reader

MANIFEST_FILE = "manifest.json"
_PRIVATE = ".mvsum"


@dataclass(frozen=True)
class Part:
    """What a clip holds of one source. `start` and `end` are seconds on the camera's own clock."""

    file: str
    sha256: str
    """Of the whole source file."""
    file_start: float
    file_end: float
    start: float
    end: float
    wall_start: str | None
    wall_end: str | None
    clip_time: float
    """Seconds into the clip at which it begins."""


@dataclass(frozen=True)
class ClipFile:
    file: str
    """Its name within the output folder."""
    sha256: str
    camera: str
    seconds: float
    sources: tuple[Part, ...]


@dataclass(frozen=True)
class Manifest:
    """Clips, and the footage of their periods that could not be read."""

    version: int
    clips: tuple[ClipFile, ...]
    problems: tuple[Problem, ...]


def write_clips(scope: Scope, out: str | os.PathLike[str], full_paths: bool) -> Manifest:
    """Add a clip of each camera's period to the folder `out`, and to its manifest. No file is replaced."""
    if "://" in os.fspath(out):
        raise UsageError("the output must be a local folder, not a URL")
    folder = Path(out).expanduser()
    _read_manifest(folder)
    try:
        (folder / _PRIVATE).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder / _PRIVATE) as work:
            cutter = _Cutter(scope, Path(work))
            drafts = [clip for camera in scope.windows for clip in cutter.clips(camera)]
            problems = tuple(dict.fromkeys([*scope.problems(), *cutter.problems]))
            if not drafts:
                cause = (
                    f"{problems[0].file}: {problems[0].message}" if problems else "no footage in that period"
                )
                raise MvsumError(f"no clip was written: {cause}")
            with locket.lock_file(folder / _PRIVATE / "clips.lock"):
                made = Manifest(1, tuple(_placed(scope, clip, folder) for clip in drafts), problems)
                _add_to_manifest(made if full_paths else _relative(made, scope), folder, Path(work))
    except (OSError, av.FFmpegError) as error:
        raise MvsumError(f"{out}: cannot write the clips: {error.strerror or error}") from error
    return made


class _Cutter:
    """Writes drafts, whose `file` is a path in the folder `work`."""

    def __init__(self, scope: Scope, work: Path) -> None:
        self._scope, self._sources = scope, Sources(scope)
        self._stems = (work / str(number) for number in count())
        self._source_digest = cache(sha256)
        self.problems: list[Problem] = []

    def clips(self, camera: int) -> Iterator[ClipFile]:
        pieces: list[Piece] = []
        for piece in Reel(self._scope, camera).between(*self._scope.windows[camera]):
            if not self._sources.is_usable(piece.clip):
                cause = "it is gone, or has changed since the analysis"
                self.problems.append(Problem(piece.clip.source.path, cause))
            elif pieces and (pieces[-1].clip, pieces[-1].end) == (piece.clip, piece.start):
                pieces[-1] = replace(pieces[-1], end=piece.end)
            else:
                pieces.append(piece)
        for piece in pieces:
            if piece.clip.source.images:
                yield from self._pictures(piece)
        yield from self._videos([piece for piece in pieces if not piece.clip.source.images])

    def _videos(self, pieces: list[Piece]) -> list[ClipFile]:
        """One, unless the codecs or the size change from one source to the next."""
        copies: list[tuple[Copy, list[Part]]] = []
        with contextlib.ExitStack() as stack:
            for piece in pieces:
                source = piece.clip.source
                with (
                    self._reading(source.path),
                    Reader(source, piece.clip.seekable, is_copied=True) as reader,
                ):
                    digest = self._source_digest(source.path)
                    if not (copies and copies[-1][0].takes(reader.container)):
                        copies.append((Copy(next(self._stems), reader.container), []))
                        stack.callback(copies[-1][0].close)
                    copy, parts = copies[-1]
                    clip_time = copy.seconds
                    with self._reading(source.path):
                        copy.append(reader, (piece.file_start, piece.file_end))
                    if span := copy.copied:
                        start, end = (piece.clip.start + time for time in span)
                        copied = replace(piece, start=start, end=end)
                        parts.append(self._part(source.path, digest, span, copied, clip_time))
        return [self._draft(copy.path, pieces[0], copy.seconds, parts) for copy, parts in copies if parts]

    def _pictures(self, piece: Piece) -> Iterator[ClipFile]:
        for file, _, share in piece.by_file():
            with self._reading(file):
                path = next(self._stems).with_suffix(Path(file).suffix)
                path.write_bytes(b"".join(blocks(file)))
                part = self._part(file, sha256(str(path)), (0.0, 0.0), share, 0.0)
                yield self._draft(path, piece, 0.0, [part])

    def _part(self, file: str, digest: str, span: Span, piece: Piece, clip_time: float) -> Part:
        times = tidy(span[0]), tidy(span[1]), tidy(piece.start), tidy(piece.end)
        start, end = (self._scope.wall_time(piece.camera, time) for time in times[2:])
        return Part(file, digest, *times, start, end, tidy(clip_time))

    def _draft(self, path: Path, piece: Piece, seconds: float, parts: list[Part]) -> ClipFile:
        camera = self._scope.camera(piece.camera).name
        return ClipFile(str(path), sha256(str(path)), camera, tidy(seconds), tuple(parts))

    @contextlib.contextmanager
    def _reading(self, file: str) -> Iterator[None]:
        try:
            yield
        except READ_ERRORS as error:
            self.problems.append(Problem(file, str(error)))


def _placed(scope: Scope, draft: ClipFile, folder: Path) -> ClipFile:
    """Move a draft to a name of its camera and time that is free, or that holds the same already."""
    first = draft.sources[0]
    moment = first.wall_start[:19] if first.wall_start else f"{max(first.start, 0):.0f}s"
    camera = re.sub(r"\W+", "_", draft.camera).strip("_")[:50] or "camera"
    stem = f"{camera}_{moment.replace('T', '_').replace(':', '-')}"
    for number in count(1):
        path = folder / f"{stem}{f'_{number}' * (number > 1)}{Path(draft.file).suffix}"
        if not os.path.lexists(path):
            replace_file(Path(draft.file), path)
            break
        if path.is_file() and sha256(str(path)) == draft.sha256:
            break
    return replace(draft, file=path.name)


def _relative(manifest: Manifest, scope: Scope) -> Manifest:
    paths = relative_paths(scope)
    clips = (
        replace(clip, sources=tuple(replace(part, file=paths.file(part.file)) for part in clip.sources))
        for clip in manifest.clips
    )
    problems = (Problem(paths.file(each.file), paths.text(each.message)) for each in manifest.problems)
    return replace(manifest, clips=tuple(clips), problems=tuple(problems))


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=Manifest) if path.exists() else Manifest(1, (), ())
    except msgspec.DecodeError:
        raise MvsumError(f"{path}: mvsum did not write this; move it, or choose another folder") from None


def _add_to_manifest(made: Manifest, folder: Path, work: Path) -> None:
    old = _read_manifest(folder)
    kept = [clip for clip in old.clips if (folder / clip.file).exists()]
    clips = {(clip.file, clip.camera): clip for clip in (*kept, *made.clips)}
    merged = Manifest(1, tuple(clips.values()), tuple(dict.fromkeys(old.problems + made.problems)))
    (work / MANIFEST_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(merged)) + b"\n")
    replace_file(work / MANIFEST_FILE, folder / MANIFEST_FILE)
