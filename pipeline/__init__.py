"""Summarize many cameras' footage: every event once, from its best camera.

analysis = mvsum.analyze("recordings", store="recordings.zarr")
analysis.summarize(keyframes=20).save("out")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mvsum.analysis import Analysis as Analysis
    from mvsum.api import analyze as analyze
    from mvsum.api import open as open
    from mvsum.api import submit as submit
    from mvsum.cluster.jobs import cancel_job as cancel_job
    from mvsum.cluster.jobs import job_status as job_status
    from mvsum.cluster.jobs import list_jobs as list_jobs
    from mvsum.cluster.jobs import wait_for_job as wait_for_job
    from mvsum.evaluation.boundaries import evaluate_boundaries as evaluate_boundaries
    from mvsum.evaluation.events import evaluate_events as evaluate_events
    from mvsum.evaluation.keyframes import evaluate_keyframes as evaluate_keyframes
    from mvsum.evaluation.subjects import evaluate_subjects as evaluate_subjects
    from mvsum.inputs.scan import scan as scan
    from mvsum.model.errors import MvsumError as MvsumError
    from mvsum.model.errors import UsageError as UsageError
    from mvsum.outputs.document import Keyframe as Keyframe
    from mvsum.shot_report import ShotReport as ShotReport
    from mvsum.shot_report import find_shots as find_shots
    from mvsum.summary import Summary as Summary

__version__ = "0.1.0"

# Every import of a stage runs this file, so each name is loaded when it is first used.
_MODULES = {
    "Analysis": "analysis",
    "Keyframe": "outputs.document",
    "MvsumError": "model.errors",
    "ShotReport": "shot_report",
    "Summary": "summary",
    "UsageError": "model.errors",
    "analyze": "api",
    "evaluate_boundaries": "evaluation.boundaries",
    "evaluate_events": "evaluation.events",
    "evaluate_keyframes": "evaluation.keyframes",
    "evaluate_subjects": "evaluation.subjects",
    "find_shots": "shot_report",
    "open": "api",
    "scan": "inputs.scan",
    "submit": "api",
    "list_jobs": "cluster.jobs",
    "job_status": "cluster.jobs",
    "wait_for_job": "cluster.jobs",
    "cancel_job": "cluster.jobs",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mvsum' has no attribute {name!r}")
    return getattr(import_module(f"mvsum.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
