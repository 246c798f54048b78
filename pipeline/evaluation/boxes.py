"""Reads labelled subjects and their boxes: NAME.boxes.csv with NAME.subjects.csv, or MOT's gt.txt."""

import configparser
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mvsum.evaluation.files import PathLike, Row, read_table, read_text, spell_cameras, split_lines
from mvsum.evaluation.summaries import Box, Camera
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.names import folded, some_of

SIDES = ("left", "top", "right", "bottom")
BOXES_SUFFIX, SUBJECTS_SUFFIX = "boxes.csv", "subjects.csv"
_REQUIRED = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no"), False)


class Placed(NamedTuple):
    camera: str
    time: float
    box: Box


@dataclass(frozen=True)
class Labelled:
    """One subject. An empty kind, colour or behaviour is not known."""

    name: str
    boxes: tuple[Placed, ...]
    required: bool = True
    kind: str = ""
    colour: str = ""
    behaviour: str = ""


def subjects_file(boxes: PathLike) -> Path | None:
    """The file that describes the subjects of `boxes`, going by its name."""
    name = Path(boxes).name
    if not name.lower().endswith(BOXES_SUFFIX):
        return None
    return Path(boxes).with_name(name[: -len(BOXES_SUFFIX)] + SUBJECTS_SUFFIX)


def read_boxes(path: PathLike) -> tuple[Labelled, ...]:
    """Read a CSV of boxes. Without a subjects file beside it, every subject is required."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in read_table(path, ("subject", "camera", "time", *SIDES)):
        rows[row.key("subject")].append(row)
    boxes = {key: tuple(map(_placed, own)) for key, own in rows.items()}
    described = subjects_file(path)
    if described is None or not described.exists():
        return tuple(Labelled(own[0].cells["subject"], boxes[key]) for key, own in rows.items())
    subjects: dict[str, Labelled] = {}
    for row in read_table(described, ("subject", "required"), ("kind", "colour", "color", "behaviour")):
        subject = _described(row, boxes.get(row.key("subject"), ()))
        if subjects.setdefault(row.key("subject"), subject) != subject:
            raise row.error(f"subject {subject.name} was described differently further up")
        if subject.required and not subject.boxes:
            raise row.error(f"subject {subject.name} is required, but has no box in {path}")
    for key, own in rows.items():
        if key not in subjects:
            raise own[0].error(f"subject {own[0].cells['subject']} has no row in {described}")
    return tuple(subjects.values())


def _described(row: Row, boxes: tuple[Placed, ...]) -> Labelled:
    if row.key("required") not in _REQUIRED:
        raise row.error(f"required must be 1 or 0, not {row.cells['required']!r}")
    cells = defaultdict(str, {column: folded(cell) for column, cell in row.cells.items()})
    colour, required = cells["colour"] or cells["color"], _REQUIRED[row.key("required")]
    return Labelled(row.cells["subject"], boxes, required, cells["kind"], colour, cells["behaviour"])


def _placed(row: Row) -> Placed:
    left, top, right, bottom = (_fraction(row, side) for side in SIDES)
    if right < left or bottom < top:
        raise row.error("the box ends before it begins; give its right and bottom, not its width and height")
    return Placed(row.cells["camera"], row.seconds("time"), (left, top, right, bottom))


def _fraction(row: Row, side: str) -> float:
    text = row.cells[side]
    value = _number(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    if not -1 <= value <= 2:  # a box may reach beyond the picture, but these are pixels
        raise row.error(f"the {side} {text!r} is not a fraction of the picture, like 0.25")
    return value


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def read_mot(
    path: PathLike, cameras: Sequence[Camera], camera: str | None = None, rate: float | None = None
) -> tuple[Labelled, ...]:
    """Read MOTChallenge ground truth: frame, id, left, top, width, height and a flag that 0 turns off.

    Frames and pixels count from 1. The size and rate come from seqinfo.ini, in the file's folder or the
    one above. Without it the size is the camera's, and `rate` must be given.
    """
    info = _sequence_info(Path(path))
    filmed = _camera_of(path, cameras, camera, info.get("name"))
    width, height = (
        _positive(path, info, key, otherwise)
        for key, otherwise in (("imWidth", filmed.width), ("imHeight", filmed.height))
    )
    if rate is None:
        rate = _positive(path, info, "frameRate", None)
        frames = _number(info.get("seqlength", ""))
        if filmed.seconds and abs(frames / rate - filmed.seconds) > max(1, 0.1 * filmed.seconds):
            raise MvsumError(
                f"{path}: by seqinfo.ini the sequence lasts {frames / rate:.1f} s, but {filmed.name} lasts "
                f"{filmed.seconds:.1f} s; give the rate at which it was summarized with --rate"
            )
    elif not 0 < rate < math.inf:
        raise UsageError(f"rate must be a number of frames a second above 0, not {rate!r}")
    boxes: dict[float, list[Placed]] = defaultdict(list)
    required = set()
    for frame, name, left, top, across, down, flag in _mot_rows(path):
        x, y = (left - 1) / width, (top - 1) / height
        boxes[name].append(
            Placed(filmed.name, (frame - 1) / rate, (x, y, x + across / width, y + down / height))
        )
        if flag:
            required.add(name)
    return tuple(Labelled(f"{name:.0f}", tuple(own), name in required) for name, own in boxes.items())


def _mot_rows(path: PathLike) -> list[list[float]]:
    text = read_text(path)
    separator = next((separator for separator in ";\t|," if separator in text), " ")
    rows: list[list[float]] = []
    for number, cells in split_lines(path, text, separator):
        row = [_number(cell.replace(",", ".")) for cell in [*filter(None, cells), "1"][:7]]
        if not rows and all(math.isnan(_number(cell)) for cell in cells):
            continue  # a title or a header
        if len(row) < 7 or not all(map(math.isfinite, row)) or "" in cells[:6] or min(row[4:6]) < 0:
            raise MvsumError(f"{path}, line {number}: expected frame, id, left, top, width and height")
        if row[0] < 1 or row[1] < 0 or row[0] % 1 or row[1] % 1:
            raise MvsumError(
                f"{path}, line {number}: expected a whole frame from 1 and a whole id from 0, "
                f"not {cells[0]} and {cells[1]}"
            )
        rows.append(row)
    if not rows:
        raise MvsumError(f"{path} has no line of frame, id, left, top, width and height")
    return rows


def _sequence_info(labels: Path) -> dict[str, str]:
    """With keys in lower case."""
    for folder in labels.absolute().parents[:2]:
        if (path := folder / "seqinfo.ini").exists():
            parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
            try:
                parser.read_string(read_text(path), path.name)
            except configparser.Error as error:
                raise MvsumError(f"cannot read {path}: {' '.join(str(error).split())}") from error
            return {
                key: value.strip("\"'") for name in parser.sections() for key, value in parser[name].items()
            }
    return {}


def _positive(labels: PathLike, info: dict[str, str], key: str, otherwise: float | None) -> float:
    text = info.get(key.lower())
    if text is None:
        if otherwise:
            return otherwise
        remedy = "; give the rate with --rate" if key == "frameRate" else ", and the summary has no size"
        raise MvsumError(f"{labels}: no seqinfo.ini in its folder or the one above gives {key}{remedy}")
    if not 0 < _number(text) < math.inf:
        raise MvsumError(f"{labels}: {key} in its seqinfo.ini must be a number above 0, not {text!r}")
    return float(text)


def _camera_of(
    labels: PathLike, cameras: Sequence[Camera], given: str | None, sequence: str | None
) -> Camera:
    by_name = {camera.name: camera for camera in cameras}
    if given is not None:
        return by_name[spell_cameras([given], list(by_name), labels, "summary")[given]]
    if len(cameras) == 1:
        return cameras[0]
    if sequence in by_name:
        return by_name[sequence]
    raise UsageError(f"{labels} labels one camera; choose from {some_of(list(by_name))} with --camera")
