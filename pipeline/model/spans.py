"""Half-open spans of time, in seconds."""

import math
from collections.abc import Iterable

Span = tuple[float, float]

TINY_SECONDS = 1e-6


def union(spans: Iterable[Span], bridge_seconds: float = TINY_SECONDS) -> list[Span]:
    """The same time as ascending, separate spans. Gaps of up to `bridge_seconds` are closed."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + bridge_seconds:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged


def clipped(spans: Iterable[Span], limits: Span) -> list[Span]:
    low, high = limits
    return [(max(start, low), min(end, high)) for start, end in spans if start < high and end > low]


def total_seconds(spans: Iterable[Span]) -> float:
    return math.fsum(end - start for start, end in spans)
