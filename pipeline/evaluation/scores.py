"""Precision, recall and F of a one-to-one matching."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching


@dataclass(frozen=True)
class Score:
    """A ratio with nothing to count is 1: finding nothing where there is nothing is right."""

    hits: int
    found: int
    """How many things the method gave."""
    expected: int
    """How many the labels hold."""

    @property
    def precision(self) -> float:
        return self.hits / self.found if self.found else 1.0

    @property
    def recall(self) -> float:
        return self.hits / self.expected if self.expected else 1.0

    @property
    def f(self) -> float:
        return 2 * self.hits / (self.found + self.expected) if self.found + self.expected else 1.0

    def to_json(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f": self.f, **asdict(self)}

    def __str__(self) -> str:
        return (
            f"precision {self.precision:.3f}  recall {self.recall:.3f}  F {self.f:.3f}  "
            f"({self.hits} right of {self.found} given, {self.expected} labelled)"
        )


def pooled(scores: Iterable[Score]) -> Score:
    """The score of several sets taken as one."""
    scores = list(scores)
    return Score(sum(s.hits for s in scores), sum(s.found for s in scores), sum(s.expected for s in scores))


def match(candidates: Sequence[Iterable[int]], labels: int) -> dict[int, int]:
    """Pair as many findings as possible with a label of their own. `candidates` lists each one's labels."""
    pairs = [(row, label) for row, own in enumerate(candidates) for label in own]
    if not pairs:
        return {}
    graph = csr_array((np.ones(len(pairs)), tuple(np.array(pairs, np.int32).T)), (len(candidates), labels))
    partners = maximum_bipartite_matching(graph, perm_type="column").tolist()
    return {row: label for row, label in enumerate(partners) if label >= 0}
