"""Reads label tables, as people and spreadsheets save them, and mvsum's own JSON."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from mvsum.model.errors import MvsumError
from mvsum.model.names import folded, suggestion
from mvsum.model.times import duration_seconds

PathLike = str | os.PathLike[str]
Parsed = TypeVar("Parsed")
SEPARATORS = ",;\t|"
MAX_BYTES = 256 * 2**20
_SPREADSHEET_NUMBER = re.compile(r"\d+,\d+|\d{1,3}(,\d{3})+\.\d+|\d+([.,]\d+)?[eE][-+]?\d\d?")


@dataclass(frozen=True)
class Row:
    place: str
    """The file and line, to begin a message."""
    cells: dict[str, str]
    """By column. Only an optional one can be empty, and it is absent if the header lacks it."""

    def error(self, cause: str) -> MvsumError:
        return MvsumError(f"{self.place}: {cause}")

    def key(self, column: str) -> str:
        """Equal for the spellings of one name: 7, 07 and 7.0, or Ann and ann."""
        return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", folded(self.cells[column]))

    def seconds(self, column: str) -> float:
        text = self.cells[column].removeprefix("+")
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise self.error(
                f"the {column} {text} is ambiguous; write {text.replace(',', '.')} or {text.replace(',', '')}"
            )
        if _SPREADSHEET_NUMBER.fullmatch(text):
            return float(text.replace(",", "" if "." in text else "."))
        seconds = duration_seconds(text)
        if seconds is None:
            raise self.error(
                f"cannot read the {column} {self.cells[column]!r}; "
                "write seconds from the camera's first frame, like 1234.5 or 20:34.5"
            )
        return seconds


def spell_cameras(
    named: Iterable[str], cameras: Sequence[str], labels: PathLike, owner: str
) -> dict[str, str]:
    """Each name as `cameras` spells it. An unknown one is refused: it would only look like a low score."""
    spelling = {}
    for name in dict.fromkeys(named):
        same = [name] if name in cameras else [other for other in cameras if folded(other) == folded(name)]
        if len(same) != 1:
            raise MvsumError(
                f"{labels}: the {owner} has no camera called {name!r}; {suggestion(name, cameras)}"
            )
        spelling[name] = same[0]
    return spelling


def read_json(path: PathLike, shape: type[Parsed], what: str) -> Parsed:
    try:
        return msgspec.json.decode(read_text(path), type=shape)
    except msgspec.DecodeError as error:
        raise MvsumError(f"{path} is not {what}: {error}") from error


def read_table(path: PathLike, columns: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the header that names `columns`. A title, empty rows and other columns are ignored."""
    text = read_text(path)
    for separator in SEPARATORS:
        lines = split_lines(path, text, separator)
        for _, cells in lines:
            names = [_column_name(cell) for cell in cells]
            if set(columns) <= set(names):
                if twice := [column for column in (*columns, *optional) if names.count(column) > 1]:
                    raise MvsumError(f"{path} has two columns called {twice[0]}; remove or rename one")
                return [
                    _row(f"{path}, line {number}", cells, names, columns, optional)
                    for number, cells in lines
                    if [_column_name(cell) for cell in cells] != names
                ]
    raise MvsumError(f"{path} has no header row with the columns {', '.join(columns)}")


def read_text(path: PathLike) -> str:
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise MvsumError(
                f"{path} is larger than {MAX_BYTES // 2**20} MiB, the limit for this kind of file"
            )
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise MvsumError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise MvsumError(f"cannot read {path}: {error.strerror}") from error


def split_lines(path: PathLike, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each line that is not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise MvsumError(f"{path}, line {reader.line_num}: {error}") from error


def _column_name(cell: str) -> str:
    """`First frame` is first_frame, and `Start (s)` and `start_time` are start."""
    words = "_".join(re.findall(r"[^\W_]+", cell.casefold()))
    return re.sub(r"(_(s|sec|secs|seconds|time|id|name))+$", "", words)


def _row(
    place: str, cells: list[str], names: list[str], columns: Sequence[str], optional: Sequence[str]
) -> Row:
    named = dict(zip(names, cells, strict=False))
    row = Row(place, {column: named.get(column, "") for column in (*columns, *optional) if column in names})
    last_named = max(position for position, name in enumerate(names) if name)
    if any(cells[last_named + 1 :]):
        raise row.error("it has more values than the header has columns; quote any value that holds a comma")
    for column, cell in row.cells.items():
        if not cell and column in columns:
            raise row.error(f"{column} is empty; every row needs {', '.join(columns)}")
        if "\n" in cell:
            raise row.error(f"{column} runs over several lines; is a closing quote missing?")
    return row
