"""Tables: frozen dataclasses whose fields are arrays of equal length."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

Table = TypeVar("Table")


def columns(table: Any) -> dict[str, np.ndarray]:
    return {column.name: getattr(table, column.name) for column in fields(table)}


def take(table: Table, rows: np.ndarray | slice) -> Table:
    return type(table)(**{name: column[rows] for name, column in columns(table).items()})


def concatenate(tables: Sequence[Table]) -> Table:
    parts = [columns(table) for table in tables]
    return type(tables[0])(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def runs(breaks: np.ndarray) -> list[slice]:
    """Slices of len(breaks) + 1 rows, cut between rows i and i + 1 wherever breaks[i] is true."""
    cuts = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(breaks) + 1]
    return [slice(start, stop) for start, stop in pairwise(cuts)]
