from analysis.models import validation
from analysis.models.data_health import DataHealth
from analysis.models.exports import Export
from analysis.models.job import Job, State
from analysis.models.planning import Profiling
from analysis.models.snapshots import Refresh, Snapshot

__all__ = ["DataHealth", "Export", "Job", "Profiling", "Refresh", "Snapshot", "State", "validation"]
