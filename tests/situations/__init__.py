"""Drawn footage of situations in which a summarizer loses subjects or invents them.

Each of `SITUATIONS` is a function of a folder and a seed. It writes its footage there and returns a
`Situation`. The seed varies the scene, and the place, size, strength and timing of what happens in it.
"""

from situations import cameras, nuisances, subjects  # noqa: F401  (they fill the table)
from situations.expectation import SITUATIONS

__all__ = ["SITUATIONS"]
