"""The output folder: replacing what mvsum wrote there, as a whole, and touching nothing else.

A record in the folder lists each file that mvsum wrote with a digest of its content. A file is
mvsum's only if its name is one that mvsum uses and its content is as recorded, or was lost in a
power cut.
"""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import locket
import msgspec

from mvsum.inputs.kinds import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from mvsum.model.errors import MvsumError, UsageError
from mvsum.query.cuts import SKIM_FILE
from mvsum.render.exports import check_exports
from mvsum.storage import is_store
from mvsum.storage.files import replace_file

SUMMARY_FILE = "summary.json"
PAGE_FILE = "index.html"
CSV_FILE = "keyframes.csv"
SHEET_FILE = "contact-sheet.jpg"
OTIO_FILE = "summary.otio"
PICTURE_FOLDERS = ("keyframes", "thumbnails", "views", "closeups")

_FILES = (SUMMARY_FILE, PAGE_FILE, CSV_FILE, SHEET_FILE, SKIM_FILE, OTIO_FILE)
_PICTURE = re.compile(rf"({'|'.join(PICTURE_FOLDERS)})/[0-9-]{{1,20}}\.jpg")
_PRIVATE = ".mvsum"
_RECORD, _LOCK, _NEW, _OLD = (f"{_PRIVATE}/{name}" for name in ("files.json", "lock", "new", "old"))

Record = dict[str, list[str]]


def check_writable(
    out: str | os.PathLike[str], exports: str | Sequence[str] = (), skim: bool = False, blur: bool = False
) -> None:
    """Raise if a summary could not be saved in `out`. Creates nothing."""
    optional = [OTIO_FILE] * ("otio" in check_exports(exports)) + [SKIM_FILE] * skim
    if "://" in os.fspath(out):
        raise UsageError("the output must be a local folder, not a URL")
    folder = Path(out).expanduser()
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise MvsumError(f"{out}: cannot write there, as {existing} is not a folder")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise MvsumError(f"{out}: no permission to write in {existing}")
    names = [SUMMARY_FILE, PAGE_FILE, CSV_FILE, SHEET_FILE, "keyframes/001.jpg", *optional]
    record = _read_record(folder)
    _refuse_others(folder, names, record)
    if blur:
        _refuse_sharp(folder, record)


@contextlib.contextmanager
def replacing(out: str | os.PathLike[str]) -> Iterator[Path]:
    """An empty folder to fill. If all goes well, its files replace the summary in `out`."""
    folder = Path(out).expanduser()
    _read_record(folder)
    (folder / _PRIVATE).mkdir(parents=True, exist_ok=True)
    lock = locket.lock_file(folder.resolve() / _LOCK, timeout=0)
    try:
        lock.acquire()
    except locket.LockError:
        raise MvsumError(f"{out}: another mvsum is saving a summary there") from None
    try:
        _clear_work(folder)
        for name in PICTURE_FOLDERS:
            (folder / _NEW / name).mkdir(parents=True)
        yield folder / _NEW
        _swap(folder)
    finally:
        _clear_work(folder)
        lock.release()


def _clear_work(folder: Path) -> None:
    for name in (_NEW, _OLD):
        shutil.rmtree(folder / name, ignore_errors=True)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _not_ours(path: Path) -> MvsumError:
    return MvsumError(
        f"{path}: mvsum did not write this, or it was changed since; move it, or choose another output folder"
    )


def _is_folder_or_absent(path: Path) -> bool:
    return not path.is_symlink() and (path.is_dir() or not path.exists())


def _read_record(folder: Path) -> Record:
    """The recorded digests by file name, less any name that mvsum would never write."""
    for name in (_PRIVATE, _NEW, _OLD):
        if not _is_folder_or_absent(folder / name):
            raise _not_ours(folder / name)
    if (folder / _LOCK).is_symlink():
        raise _not_ours(folder / _LOCK)
    try:
        record = msgspec.json.decode((folder / _RECORD).read_bytes(), type=Record)
    except FileNotFoundError:
        return {}
    except msgspec.DecodeError:
        record = _rebuilt_record(folder)
    return {name: digests for name, digests in record.items() if name in _FILES or _PICTURE.fullmatch(name)}


def _rebuilt_record(folder: Path) -> Record:
    """For a record that a power cut emptied. It was written last, so any newer file is the user's."""
    saved = (folder / _RECORD).stat().st_mtime_ns
    summary = folder / SUMMARY_FILE
    listed = summary.read_bytes().strip(b"\0") if summary.is_file() else b""

    def is_listed(path: Path) -> bool:
        """Whether what is left of summary.json allows that the save wrote this."""
        if path.parent == folder:
            return path.name != SKIM_FILE or f'"{SKIM_FILE}"'.encode() in listed
        rank = path.stem.partition("-")[0]
        return not rank.strip("0") or f'"keyframes/{rank}.jpg"'.encode() in listed

    pictures = (path for name in PICTURE_FOLDERS for path in (folder / name).glob("*.jpg"))
    return {
        path.relative_to(folder).as_posix(): [_digest(path)]
        for path in (*(folder / name for name in _FILES), *pictures)
        if path.is_file() and path.stat().st_mtime_ns <= saved and (not listed or is_listed(path))
    }


def _write_record(folder: Path, record: Record) -> None:
    draft = folder / _NEW / "files.json"
    with draft.open("wb") as file:
        file.write(msgspec.json.encode(record))
        file.flush()
        os.fsync(file.fileno())
    replace_file(draft, folder / _RECORD)


def _is_ours(folder: Path, name: str, record: Record) -> bool:
    path = folder / name
    through_link = path.is_symlink() or ("/" in name and path.parent.is_symlink())
    if name not in record or through_link or not path.is_file():
        return False
    # A power cut leaves a file that had not reached the disk empty, or full of zeros.
    return _digest(path) in record[name] or not path.read_bytes().strip(b"\0")


def _refuse_others(folder: Path, names: Iterable[str], record: Record) -> None:
    for name in names:
        path = folder / name
        if "/" in name and not _is_folder_or_absent(path.parent):
            raise _not_ours(path.parent)
        if os.path.lexists(path) and not _is_ours(folder, name, record):
            raise _not_ours(path)


def _refuse_sharp(folder: Path, record: Record) -> None:
    """A blurred folder is passed on whole, so it may keep no picture, video or store from before."""
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        is_media = path.suffix.lower() in VIDEO_SUFFIXES | PICTURE_SUFFIXES
        shows = is_store(path) if path.is_dir() else is_media
        if shows and not name.startswith(f"{_PRIVATE}/") and not _is_ours(folder, name, record):
            raise MvsumError(
                f"{path}: this would stay sharp in a blurred summary's folder; move it, or choose another"
            )


def _swap(folder: Path) -> None:
    """Move the old files out and the new ones in, or put everything back."""
    staged = folder / _NEW
    new = {p.relative_to(staged).as_posix(): [_digest(p)] for p in sorted(staged.rglob("*")) if p.is_file()}
    record = _read_record(folder)
    old = {name: digests for name, digests in record.items() if _is_ours(folder, name, record)}
    _refuse_others(folder, [name for name in new if name not in old], record)
    # Should the process be killed among the moves, the next save knows both sets of files for its own,
    # and until then the missing summary.json tells readers that the folder is not whole.
    _write_record(folder, {name: old.get(name, []) + new.get(name, []) for name in old | new})
    moves = [(folder / n, folder / _OLD / n) for n in sorted(old, key=lambda name: name != SUMMARY_FILE)]
    moves += [(staged / n, folder / n) for n in sorted(new, key=lambda name: name == SUMMARY_FILE)]
    for parent in {target.parent for _, target in moves}:
        parent.mkdir(parents=True, exist_ok=True)
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            replace_file(source, target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                replace_file(target, source)
        raise
    _write_record(folder, new)
    for parent in {(folder / name).parent for name in old if "/" in name}:
        if not any(parent.iterdir()):
            parent.rmdir()
