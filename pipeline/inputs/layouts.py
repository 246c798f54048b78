"""The table of recorders' layouts, and what a path says by it: camera, start and end."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from mvsum.inputs.kinds import VIDEO_SUFFIXES, stem_of, suffix_of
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
    `recording` and `chapter`, for order; and `serial`, a number that may or may not tell cameras apart.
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


_STAMP = "%Y%m%d%H%M%S"
_ANY_STAMP = r"(?<!\d)%Y[-_.]?%m[-_.]?%d(?:(?P<iso>T)|[-_. ]| at )?%H[-_.:h]?%M[-_.:m]?%S(?:\.%f|s(?![a-z]))?"
ANY_STAMP = _compile(_ANY_STAMP)

FRIGATE = _layout("Frigate", r"%M\.%S", r"/%Y-%m-%d/%H/(?P<camera>[^/]+)", is_utc=True, usual_seconds=10)
TESLA = _layout(
    "Tesla",
    r"%Y-%m-%d_%H-%M-%S-(?P<camera>front|back|rear_view|(?:left|right)_[a-z]+)",
    r"(?:(?:/TeslaCam)?/(?:Recent|Saved|Sentry)Clips(?:/[^/]+)?)?",
    usual_seconds=60,
)
DATED = _layout(
    "date and time in the name",
    # Outside ISO 8601, -0500 is more likely a serial number than a zone.
    rf"(?P<camera>.*?){_ANY_STAMP}(?:(?(iso)|(?!-))%z(?![a-z\d]))?"
    r"(?P<serial>(?:[-_. ]*(?:\d{4}-\d\d-\d\d[T_ ])?(?:\d{3,}|\d\d[-.]\d\d[-.]\d\d))*)(?P<rest>(?!\d).*)",
    is_exact=False,
)
LAYOUTS = (
    FRIGATE,
    TESLA,
    _layout(
        "Dahua export", rf"(?P<camera>.+_ch\d+)_(?:main|(?P<sub>(?:extra|sub)\d?))_{_STAMP}_(?P<end>\d{{14}})"
    ),
    _layout(
        "Dahua or Amcrest card",
        r"%H\.%M\.%S-(?P<end>\d\d\.\d\d\.\d\d)(?:\[[^]]*]\[[^]]*]\[(?:0|(?P<sub>[1-9]))])?",
        r"/%Y-%m-%d/(?P<camera>[^/]+)/dav/%H",
    ),
    _layout("Hikvision export", rf"(?P<camera>(?:ch|D)\d+)_{_STAMP}(?:_(?P<end>\d{{14}}))?"),
    _layout(
        "Reolink card",
        r"Rec(?:M|(?P<sub>S))\w\w_(?P<summer>DST|)%Y%m%d_%H%M%S_(?P<end>\d{6})(?:_.*)?",
        r"(?:/Mp4Record(?:/[^/]+)?)?",
    ),
    _layout("Reolink FTP", rf"(?P<camera>.+?)(?:_00)?_{_STAMP}", r"/%Y/%m/%d"),
    _layout("Blue Iris", r"(?P<camera>.+)\.%Y%m%d_%H%M%S(?:(?=Z)%z)?"),
    _layout("GoPro", r"G(?:OPR|[HXP](?P<chapter>\d\d))(?P<recording>\d{4})"),
    DATED,
)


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


@dataclass(frozen=True, slots=True)
class Named:
    """What a file's path says."""

    layout: Layout
    above: str
    """The part of its folder's path that the layout does not account for."""
    camera: str
    """Empty where the layout names none."""
    start: datetime | None
    """As written, with no zone."""
    utc_offset_seconds: float | None = None
    """None for local time."""
    end: time | None = None
    is_summer: bool | None = None
    is_substream: bool = False
    order: tuple[int, ...] = ()
    serial: str = ""


def without_copy_mark(stem: str) -> str:
    """`clip` for what file managers and browsers call its copies: `clip (1)`, `clip - Copy`."""
    return _COPY_MARK.sub("", stem) or stem


class FolderReader:
    """Reads the names of one folder's files by the first layout that fits each."""

    def __init__(self, folder: str, layouts: Sequence[Layout]) -> None:
        self._fitting = [
            (layout, folder[: match.start()], match.groupdict())
            for layout in layouts
            if (match := layout.folders.search(folder))
        ]

    def read(self, name: str) -> Named | None:
        stem = stem_of(name)
        original = without_copy_mark(stem)
        for layout, above, from_folders in self._fitting:
            if match := layout.file.fullmatch(original) or (original != stem and layout.file.fullmatch(stem)):
                try:
                    return _named(layout, above, from_folders | match.groupdict())
                except ValueError:  # digits that are no date, such as 30 February
                    continue
        return None


def _named(layout: Layout, above: str, fields: dict[str, str]) -> Named:
    get = fields.get
    camera = get("camera") or ""
    if "rest" in fields:
        camera = "_".join(filter(None, (part.strip("-_. ") for part in (camera, fields["rest"]))))
    start, offset_seconds = None, 0.0 if layout.is_utc else None
    if get("s"):
        start, offset_seconds = datetime(1970, 1, 1) + timedelta(seconds=int(fields["s"])), 0.0
    elif get("d"):
        year = int(get("Y") or "20" + fields["y"])
        start = datetime(year, *(int(get(code) or 0) for code in "mdHMS"))  # type: ignore[arg-type]
    if start and get("f"):
        start = start.replace(microsecond=int(fields["f"].ljust(6, "0")))
    if get("z"):
        offset_seconds = -datetime.fromisoformat("1970-01-01T00:00" + fields["z"].upper()).timestamp()
    return Named(
        layout,
        above,
        camera,
        start,
        offset_seconds,
        _time_of_day(fields["end"]) if get("end") else None,
        bool(fields["summer"]) if "summer" in fields else None,
        bool(get("sub")),
        (int(fields["recording"]), int(get("chapter") or 0)) if "recording" in fields else (),
        (get("serial") or "").strip("-_. "),
    )


def _time_of_day(text: str) -> time | None:
    digits = re.sub(r"\D", "", text)[-6:].replace("240000", "000000")
    try:
        return time.fromisoformat(digits) if len(digits) == 6 else None
    except ValueError:
        return None
