"""The public names of the proximities."""

from mvsum.tasks.solvers.proximity import paper_proximity

__all__ = ["paper_proximity"]
