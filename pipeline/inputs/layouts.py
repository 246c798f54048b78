"""The table of recorders' layouts, and what a path says by it: camera, start and end."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import NamedTuple

from mvsum.inputs.dated_folders import without_dates
from mvsum.inputs.kinds import VIDEO_SUFFIXES, stem_of, suffix_of
from mvsum.inputs.numbering import is_generic
from mvsum.inputs.path_times import Reading, read_times
from mvsum.model.names import suggestion

_CODES = {
    "Y": r"(?:19|20)\d\d",
    "y": r"\d\d",
    "m": r"0[1-9]|1[0-2]",
    "d": r"0[1-9]|[12]\d|3[01]",
    "H": r"[01]\d|2[0-3]",
    "M": r"[0-5]\d",
    "S": r"[0-5]\d",
    "f": r"\d{1,6}",
    "s": r"\d{9,10}",
    "z": r"Z|[+-](?:0\d|1[0-4]):?[0-5]\d",
}
_COPY_MARK = re.compile(r"(?: ?\(\d{1,2}\)|(?: -)?[ _]copy(?: \(?\d+\)?)?)+$", re.IGNORECASE)
_LONGEST_PATTERN = 300
_MOST_WILDCARDS = 5


@dataclass(frozen=True)
class Layout:
    """How a recorder names its files.

    `file` matches a name without its suffix, and `folders` the end of the path above it. Both are regular
    expressions in which `%Y` and the like stand for the start time, with these groups: `camera`; `end`,
    whose last six digits are a time of day; `sub`, in a low-resolution copy; `summer`, empty in winter;
    and `recording` and `chapter`, for order.
    """

    name: str
    file: re.Pattern[str]
    folders: re.Pattern[str]
    is_utc: bool = False
    usual_seconds: float | None = None
    is_exact: bool = True
    """One camera never has two different recordings that start together."""


def _layout(
    name: str,
    file: str,
    folders: str = "",
    *,
    is_utc: bool = False,
    usual_seconds: float | None = None,
    is_exact: bool = True,
) -> Layout:
    return Layout(name, _compile(file), _compile(folders + "$"), is_utc, usual_seconds, is_exact)


def _compile(expression: str) -> re.Pattern[str]:
    def field(code: re.Match[str]) -> str:
        is_last = code[0] not in expression[code.end() :]
        return f"(?P<{code[1]}>{_CODES[code[1]]})" if is_last else f"(?:{_CODES[code[1]]})"

    return re.compile(re.sub("%(.)", field, expression), re.IGNORECASE | re.ASCII | re.DOTALL)


FRIGATE = _layout("Frigate", r"%M\.%S", r"/%Y-%m-%d/%H/(?P<camera>[^/]+)", is_utc=True, usual_seconds=10)
TESLA = _layout(
    "Tesla",
    r"%Y-%m-%d_%H-%M-%S-(?P<camera>front|back|rear_view|(?:left|right)_[a-z]+)",
    r"(?:(?:/TeslaCam)?/(?:Recent|Saved|Sentry)Clips(?:/[^/]+)?)?",
    usual_seconds=60,
)
LAYOUTS = (
    FRIGATE,
    TESLA,
    _layout(
        "Reolink card",
        r"Rec(?:M|(?P<sub>S))\w\w_(?P<summer>DST|)%Y%m%d_%H%M%S_(?P<end>\d{6})(?:_.*)?",
        r"(?:/Mp4Record(?:/[^/]+)?)?",
    ),
    _layout("Hikvision export", r"(?P<camera>(?:ch|D)\d+)_0\d{16}"),
    _layout("ZoneMinder", r"\d+-video", "/%y/%m/%d/%H/%M/%S"),
    _layout("GoPro", r"G(?:OPR|[HXPL](?P<chapter>\d\d))(?P<recording>\d{4})"),
)
"""Those that mean more than their paths say. Any other path is read by `read_times`."""
DATED = _layout("date and time in the path", "", is_exact=False)
NAMED = _layout("camera, date and time in the path", "", is_exact=False)
"""Like DATED, but the text around the time names a camera even in a folder that holds no other."""
_NAMES_ITS_CAMERA = _compile(
    r"/(?:(?:[^/]+_ch|ch|D)\d+_(?:[a-z]+\d?_)?\d{14}(?:_\d{14})?|[^/]+\.\d{8}_\d{6}Z?|%Y/%m/%d/[^/]+_\d{14})$"
)
_FILING = re.compile(r"/(?:dav|mp4|record|MIJIA_RECORD_VIDEO)(?=/|$)", re.IGNORECASE)


def user_layout(pattern: str) -> Layout:
    """A layout from a pattern such as `{camera}/%Y%m%d/%H%M%S`. Raises ValueError with the cause."""
    text = stem_of(pattern) if suffix_of(pattern) in VIDEO_SUFFIXES | {".*"} else pattern
    text = text.replace("\\", "/").removeprefix("./").strip("/")
    if len(text) > _LONGEST_PATTERN or text.count("*") > _MOST_WILDCARDS:
        raise ValueError(f"a pattern has at most {_LONGEST_PATTERN} characters and {_MOST_WILDCARDS} of *")
    if "**" in text:
        raise ValueError("** is not needed: a pattern matches the end of a path, at any depth")
    fields = {"{camera}": "(?P<camera>[^/]+?)", "{end}": r"(?P<end>\d[-\d_.:T ]{4,17}\d)"}
    pieces = []
    for token in re.findall(r"\{[^{}]*\}|%.?|.", text, re.DOTALL):
        if token in fields:
            if text.count(token) > 1:
                raise ValueError(f"{token} may appear only once; write * for the other")
            pieces.append(fields[token])
        elif token[0] in "{}":
            raise ValueError(f"unknown field {token}; {suggestion(token, fields)}")
        elif token[0] == "%" and token != "%%":
            if token[1:] not in _CODES:
                raise ValueError(f"unknown code {token}; choose from {' '.join('%' + c for c in _CODES)}")
            pieces.append(token)
        else:
            pieces.append({"*": "[^/]*", "?": "[^/]", "%%": r"\x25"}.get(token) or re.escape(token))
    codes = {piece.replace("y", "Y") for piece in pieces if piece[0] == "%"}
    if not codes and "{camera}" not in text:
        raise ValueError("a pattern needs {camera}, or a start time such as %Y%m%d_%H%M%S")
    needed = ["%Y", "%m", "%d", "%H"] + (["%M"] if "%S" in codes else [])
    is_timed = codes or "{end}" in text
    if is_timed and "%s" not in codes and (missing := [code for code in needed if code not in codes]):
        raise ValueError(f"the start time lacks {' '.join(missing)}")
    cut = max((index for index, piece in enumerate(pieces) if piece == "/"), default=-1)
    folders = "/" + "".join(pieces[:cut]) if cut > 0 else ""
    return _layout(pattern, "".join(pieces[cut + 1 :]), folders, is_exact=False)


class Named(NamedTuple):
    """How a file's path was read."""

    layout: Layout
    above: str
    """The part of its folder's path that the layout does not account for."""
    says: Reading


def without_copy_mark(stem: str) -> str:
    """`clip` for what file managers and browsers call its copies: `clip (1)`, `clip - Copy`."""
    return _COPY_MARK.sub("", stem) or stem


def read_folder(folder: str, names: Sequence[str], layouts: Sequence[Layout]) -> list[Named | None]:
    """Each name by the first layout that fits it, or else by whatever time its path holds."""
    stems = [stem_of(name) for name in names]
    originals = list(map(without_copy_mark, stems))
    found: list[Named | None] = [None] * len(names)
    for layout in layouts:
        if above := layout.folders.search(folder):
            fields, site = above.groupdict(), folder[: above.start()]
            for index, (stem, original) in enumerate(zip(stems, originals, strict=True)):
                if not found[index] and (
                    match := layout.file.fullmatch(original)
                    or (original != stem and layout.file.fullmatch(stem))
                ):
                    with suppress(ValueError):  # digits that are no date, such as 30 February
                        found[index] = Named(layout, site, _reading(layout, fields, match.groupdict()))
    rest = [index for index, named in enumerate(found) if not named]
    for index, says in zip(rest, read_times(folder, [originals[index] for index in rest]), strict=True):
        if says and (says.filed_depth or _NAMES_ITS_CAMERA.search(f"{folder}/{originals[index]}")):
            camera = "" if is_generic(says.camera) else says.camera.removesuffix("_00")
            found[index] = Named(NAMED, folder, says._replace(camera=camera))
        elif says:
            found[index] = Named(DATED, folder, says)
    return found


def site_of(named: Named, span: tuple[datetime, datetime] | None) -> str:
    """The folder less those by which a recorder files what starts within `span`."""
    site = without_dates(named.above, span)
    return _FILING.sub("", site) if named.says.filed_depth and named.layout is NAMED else site


def _reading(layout: Layout, in_folders: dict[str, str], in_name: dict[str, str]) -> Reading:
    fields = in_folders | in_name
    get = fields.get
    start, offset_seconds, depth = None, 0.0 if layout.is_utc else None, 0
    if get("s"):
        start, offset_seconds = datetime(1970, 1, 1) + timedelta(seconds=int(fields["s"])), 0.0
    elif get("d"):
        year = int(get("Y") or "20" + fields["y"])
        start = datetime(year, *[int(get(code) or 0) for code in "mdHMS"])  # type: ignore[arg-type]
        depth = 0 if "d" in in_name else 3 if "H" in in_name else 4
    if start and get("f"):
        start = start.replace(microsecond=int(fields["f"].ljust(6, "0")))
    if get("z"):
        offset_seconds = -datetime.fromisoformat("1970-01-01T00:00" + fields["z"].upper()).timestamp()
    return Reading(
        get("camera") or "",
        start,
        offset_seconds,
        _time_of_day(fields["end"]) if get("end") else None,
        depth,
        is_substream=bool(get("sub")),
        is_summer=bool(fields["summer"]) if "summer" in fields else None,
        order=(int(fields["recording"]), int(get("chapter") or 0)) if "recording" in fields else (),
    )


def _time_of_day(text: str) -> time | None:
    digits = re.sub(r"\D", "", text)[-6:].replace("240000", "000000")
    try:
        return time.fromisoformat(digits) if len(digits) == 6 else None
    except ValueError:
        return None
