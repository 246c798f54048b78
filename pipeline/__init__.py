"""Summarize many cameras' footage: every event once, from its best camera.

analysis = mvsum.analyze("recordings", store="recordings.zarr")
analysis.summarize(keyframes=20).save("out")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mvsum.analysis import Analysis
    from mvsum.api import analyze, open, submit
    from mvsum.errors import MvsumError, UsageError
    from mvsum.inputs.scan import scan
    from mvsum.summary import Summary

__version__ = "0.1.0"
__all__ = ["Analysis", "MvsumError", "Summary", "UsageError", "analyze", "open", "scan", "submit"]

# Every import of a stage runs this file, so each name is loaded when it is first used.
_MODULES = {
    "Analysis": "analysis",
    "MvsumError": "errors",
    "Summary": "summary",
    "UsageError": "errors",
    "analyze": "api",
    "open": "api",
    "scan": "inputs.scan",
    "submit": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mvsum' has no attribute {name!r}")
    return getattr(import_module(f"mvsum.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
