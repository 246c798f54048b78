"""CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_SIGNS = ("=", "+", "-", "@")


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    value = " | ".join(map(str, value)) if isinstance(value, list) else value
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_SIGNS)
    return f"'{value}" if is_formula else value


def csv_bytes(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    # Excel takes a file without the byte order mark for the local code page. Quotes keep a name with a
    # semicolon in one cell where that is the separator.
    text = io.StringIO(newline="")
    text.write(",".join(columns) + "\r\n")
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")
