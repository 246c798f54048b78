"""Reads label tables, as people and spreadsheets save them, and mvsum's own JSON."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from mvsum.model.errors import MvsumError

PathLike = str | os.PathLike[str]
Parsed = TypeVar("Parsed")
SEPARATORS = ",;\t|"
MAX_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Row:
    place: str
    """The file and line, to begin a message."""
    cells: dict[str, str]
    """By column; none is empty."""

    def error(self, cause: str) -> MvsumError:
        return MvsumError(f"{self.place}: {cause}")


def read_json(path: PathLike, shape: type[Parsed], what: str) -> Parsed:
    try:
        return msgspec.json.decode(_read_text(path), type=shape)
    except msgspec.DecodeError as error:
        raise MvsumError(f"{path} is not {what}: {error}") from error


def read_table(path: PathLike, columns: Sequence[str]) -> list[Row]:
    """The rows under the header that names `columns`. A title, empty rows and other columns are ignored."""
    text = _read_text(path)
    for separator in SEPARATORS:
        lines = _lines(path, text, separator)
        for _, cells in lines:
            names = [_column_name(cell) for cell in cells]
            if set(columns) <= set(names):
                if twice := [column for column in columns if names.count(column) > 1]:
                    raise MvsumError(f"{path} has two columns called {twice[0]}; remove or rename one")
                return [
                    _row(f"{path}, line {number}", cells, names, columns)
                    for number, cells in lines
                    if [_column_name(cell) for cell in cells] != names
                ]
    raise MvsumError(f"{path} has no header row with the columns {', '.join(columns)}")


def _read_text(path: PathLike) -> str:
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


def _lines(path: PathLike, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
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


def _row(place: str, cells: list[str], names: list[str], columns: Sequence[str]) -> Row:
    named = dict(zip(names, cells, strict=False))
    row = Row(place, {column: named.get(column, "") for column in columns})
    last_named = max(position for position, name in enumerate(names) if name)
    if any(cells[last_named + 1 :]):
        raise row.error("it has more values than the header has columns; quote any value that holds a comma")
    for column, cell in row.cells.items():
        if not cell:
            raise row.error(f"{column} is empty; every row needs {', '.join(columns)}")
        if "\n" in cell:
            raise row.error(f"{column} runs over several lines; is a closing quote missing?")
    return row
