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


def groups(labels: np.ndarray) -> list[np.ndarray]:
    """The ascending rows of each label that occurs, by ascending label.

    >>> groups(np.array([7, 2, 7]))
    [array([1]), array([0, 2])]
    """
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(labels) else []


def spanned(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices (i, j) of every j from first[i] up to last[i]."""
    counts = np.maximum(last - first, 0)
    i = np.repeat(np.arange(len(first)), counts)
    return i, np.arange(len(i)) - np.repeat(np.cumsum(counts) - counts - first, counts)


def pairs_within(
    values: np.ndarray, others: np.ndarray, low: float | np.ndarray, high: float | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Indices (i, j) of all pairs for which `others[j] - values[i]` is above `low` and at most `high`."""
    order = np.argsort(others, kind="stable")
    i, j = spanned(*np.searchsorted(others[order], [values + low, values + high], side="right"))
    return i, order[j]
