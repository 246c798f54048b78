"""Which files are footage, and why the others are skipped."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from mvsum.model.cameras import Problem
from mvsum.model.wording import encodable


def _suffixes(text: str) -> frozenset[str]:
    return frozenset("." + suffix for suffix in text.split())


VIDEO_SUFFIXES = _suffixes(
    "264 265 3g2 3gp asf av1 avc avi dav divx dv f4v flv h264 h265 hevc ivf m1v m2t m2ts m2v m4v mjpeg mjpg "
    "mkv mod mov mp4 mpeg mpg mts mxf nut obu ogv ps qt rm rmvb tod ts vob webm wmv y4m lrf lrv"
)
SUBSTREAM_SUFFIXES = _suffixes("lrf lrv")
PICTURE_SUFFIXES = _suffixes("avif bmp gif j2k jfif jp2 jpeg jpg pbm pgm png pnm ppm tif tiff webp")
CLOSED_FORMATS = {
    ".bvr": "only Blue Iris reads this format; export it there as MP4 first",
    ".ubv": "only UniFi Protect reads this format; export it there as MP4 first",
}
PREVIEW_ENDING = ".regions.png"
SUMMARY_FILES = {
    ".mvsum",
    "summary.json",
    "index.html",
    "skim.mp4",
    "contact-sheet.jpg",
    "keyframes.csv",
    "summary.otio",
}
SUMMARY_FOLDERS = {"keyframes", "thumbnails", "views", "closeups"}

HIDDEN = "hidden"
SIDECAR = "not video"
PLAYLIST = "playlist, which is never followed"
NETWORK_FILE = "network file, which counts only as the input itself"
UNKNOWN = "unknown type, which is tried only if named as an input"
SNAPSHOT = "picture outside an image sequence"
SUBSTREAM = "low-resolution copy, which only speeds up the analysis"
DUPLICATE = "copy of another file"
LINKED = "link back into the input"
BY_PRODUCT = "recorder's preview or export"
OWN = "written by mvsum"
OTHER_CAMERA = "from another camera"

_REASONS = {
    suffix: reason
    for reason, suffixes in [
        (
            SIDECAR,
            "aac csv db doc docx htm html idx ini json log m4a md mp3 pdf srt thm txt vtt wav xlsx",
        ),
        (SIDECAR, "xml xmp yaml yml zip"),
        (PLAYLIST, "concat ffconcat m3u m3u8 mpd pls sdp"),
        (NETWORK_FILE, "toml"),
    ]
    for suffix in _suffixes(suffixes)
}
_SYSTEM_FOLDERS = {
    "@eaDir",
    "#recycle",
    "$RECYCLE.BIN",
    "System Volume Information",
    "lost+found",
    "__MACOSX",
}
_MOST_EXAMPLES = 10
_NEVER_FOOTAGE = {SIDECAR, PLAYLIST, NETWORK_FILE, OWN}


def suffix_of(name: str) -> str:
    dot = name.rfind(".")
    return name[dot:].lower() if dot > 0 else ""


def stem_of(name: str) -> str:
    return name.rpartition(".")[0] or name


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def reason_to_skip(name: str) -> str | None:
    """None for a video or a picture."""
    if name.endswith(PREVIEW_ENDING):
        return OWN
    suffix = suffix_of(name)
    return None if suffix in VIDEO_SUFFIXES or suffix in PICTURE_SUFFIXES else _REASONS.get(suffix, UNKNOWN)


def is_summary(names: Collection[str]) -> bool:
    """Whether a folder with these names holds a summary. Footage may lie beside it."""
    return ".mvsum" in names or ("summary.json" in names and "index.html" in names)


@dataclass(frozen=True)
class Skipped:
    """Files or folders left out for one reason."""

    reason: str
    count: int
    examples: tuple[str, ...]


class SkipList:
    """Counts what is skipped, in memory that grows only with the number of folders."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._examples: dict[str, list[str]] = {}
        self._footage: dict[tuple[str, str], tuple[int, list[str]]] = {}

    def add(self, reason: str, path: str, count: int = 1) -> None:
        self._counts[reason] = self._counts.get(reason, 0) + count
        examples = self._examples.setdefault(reason, [])
        if len(examples) < _MOST_EXAMPLES:
            examples.append(path)
        folder, _, name = path.rpartition("/")
        is_clutter = reason == HIDDEN and (
            name in _SYSTEM_FOLDERS or re.match(r"\._|\.DS_Store|\.mvsum", name)
        )
        if reason not in _NEVER_FOOTAGE and not is_clutter:
            total, paths = self._footage.get((folder, reason), (0, []))
            self._footage[folder, reason] = total + count, [*paths, path][:_MOST_EXAMPLES]

    def footage(self) -> tuple[Problem, ...]:
        """All that may be footage, with the reason: each file, or a folder with the number of its files."""
        return tuple(
            Problem(encodable(path), reason if total == len(paths) else f"{total:,} files, each: {reason}")
            for (folder, reason), (total, paths) in self._footage.items()
            for path in (paths if total == len(paths) else [folder])
        )

    def grouped(self) -> tuple[Skipped, ...]:
        return tuple(Skipped(why, count, tuple(self._examples[why])) for why, count in self._counts.items())
