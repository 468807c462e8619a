from analysis.models import validation
from analysis.models.job import Job, State
from analysis.models.planning import Profiling
from analysis.models.snapshots import Refresh, Snapshot

__all__ = ["Job", "Profiling", "Refresh", "Snapshot", "State", "validation"]
