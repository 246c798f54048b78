from .analysis import Analysis as Analysis
from .api import analyze as analyze
from .api import open as open
from .api import submit as submit
from .cluster.jobs import cancel_job as cancel_job
from .cluster.jobs import job_status as job_status
from .cluster.jobs import list_jobs as list_jobs
from .cluster.jobs import wait_for_job as wait_for_job
from .cluster.ledger import Job as Job
from .evaluation.boundaries import evaluate_boundaries as evaluate_boundaries
from .evaluation.events import evaluate_events as evaluate_events
from .evaluation.keyframes import evaluate_keyframes as evaluate_keyframes
from .evaluation.subjects import evaluate_subjects as evaluate_subjects
from .inputs.scan import scan as scan
from .model.cameras import Problem as Problem
from .model.errors import MvsumError as MvsumError
from .model.errors import UsageError as UsageError
from .outputs.document import Keyframe as Keyframe
from .prune import prune as prune
from .shot_report import ShotReport as ShotReport
from .shot_report import find_shots as find_shots
from .summary import Summary as Summary

__version__: str
