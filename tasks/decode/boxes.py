"""What the outermost boxes of an MP4 file say about its fragments (ISO/IEC 14496-12)."""

from collections.abc import Iterator

from mvsum.tasks.decode.files import File

FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide", b"skip")
_MAX_LEADING_BOXES = 64


def hide_segment_indexes(file: File) -> bool:
    """Make each `sidx` box before the first fragment read as padding, and say whether there is a fragment.

    Given such an index, FFmpeg reads only the fragments that it seeks to. Where they begin in mid-group,
    it then passes over those in between, and decodes wrong frames.
    """
    for offset, kind in _boxes(file):
        if kind in (b"moof", b"mdat"):
            return kind == b"moof"
        if kind == b"sidx":
            file.patch(offset + 4, b"free")
    return False


def _boxes(file: File) -> Iterator[tuple[int, bytes]]:
    offset = 0
    for _ in range(_MAX_LEADING_BOXES):
        head = file.peek(offset, 8)
        yield offset, head[4:]
        if (size := int.from_bytes(head[:4])) < 8 or (offset := offset + size) >= file.size:
            return
