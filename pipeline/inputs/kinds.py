"""Which files are footage, and why the others are skipped."""

from collections.abc import Collection
from dataclasses import dataclass


def _suffixes(text: str) -> frozenset[str]:
    return frozenset("." + suffix for suffix in text.split())


VIDEO_SUFFIXES = _suffixes(
    "264 265 3g2 3gp asf av1 avc avi dav divx dv f4v flv h264 h265 hevc ivf m1v m2t m2ts m2v m4v mjpeg mjpg "
    "mkv mod mov mp4 mpeg mpg mts mxf nut obu ogv ps qt rm rmvb tod ts vob webm wmv y4m"
)
PICTURE_SUFFIXES = _suffixes("bmp jpeg jpg pgm png ppm tif tiff webp")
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
SUMMARY_FOLDERS = {"keyframes", "thumbnails", "views"}

HIDDEN = "hidden"
SIDECAR = "not video"
PLAYLIST = "playlist, which is never followed"
NETWORK_FILE = "network file, which counts only as the input itself"
UNKNOWN = "unknown type, which is tried only if named as an input"
SNAPSHOT = "picture outside an image sequence"
SUBSTREAM = "low-resolution copy"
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
        (SUBSTREAM, "lrf lrv"),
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


def suffix_of(name: str) -> str:
    return name[len(stem_of(name)) :].lower()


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
    """Counts what is skipped, in memory that does not grow with it."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._examples: dict[str, list[str]] = {}

    def add(self, reason: str, path: str, count: int = 1) -> None:
        self._counts[reason] = self._counts.get(reason, 0) + count
        examples = self._examples.setdefault(reason, [])
        if len(examples) < _MOST_EXAMPLES:
            examples.append(path)

    def grouped(self) -> tuple[Skipped, ...]:
        return tuple(Skipped(why, count, tuple(self._examples[why])) for why, count in self._counts.items())
