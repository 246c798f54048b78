"""The public names of the FISTA selection."""

from mvsum.tasks.solvers.selection import Selection, SelectionSettings, select

__all__ = ["Selection", "SelectionSettings", "select"]
