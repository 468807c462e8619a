from analysis.models import alerts, validation
from analysis.models.data_health import DataHealth
from analysis.models.exports import Export
from analysis.models.job import Job, State
from analysis.models.ladder import Evaluation, RankingChange, Rung, Step, Tool
from analysis.models.planning import Profiling
from analysis.models.review import Decision, WeeklyReview
from analysis.models.snapshots import Refresh, Snapshot
from analysis.models.uploads import Adoption, Undo, Upload

__all__ = [
    "Adoption",
    "DataHealth",
    "Decision",
    "Evaluation",
    "Export",
    "Job",
    "Profiling",
    "RankingChange",
    "Refresh",
    "Rung",
    "Snapshot",
    "State",
    "Step",
    "Tool",
    "Undo",
    "Upload",
    "WeeklyReview",
    "alerts",
    "validation",
]
