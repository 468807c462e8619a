"""Experiments with made-up results, at times of the test's choosing."""

from datetime import UTC, datetime, timedelta

from django.utils import timezone

from analysis.models import Refresh
from analysis.refresh import save_snapshot
from analysis.result import Monitoring
from assignment.services import create_experiment, start_experiment
from tests.analysis.results import result

# A Wednesday.
NOW = datetime(2026, 3, 11, 12, tzinfo=UTC)
DAY = timedelta(days=1)


def draft(key, arms=("control", "treatment"), actor=None, **definition):
    return create_experiment({"key": key, "variants": [{"key": arm, "weight": 1} for arm in arms], **definition}, actor)


def running(key, verdict="keep_running", since=None, **definition):
    experiment = start_experiment(draft(key, **definition), None, since or timezone.now() - 9 * DAY)
    if verdict:
        show(experiment, verdict)
    return experiment


def show(experiment, found, at=None, **changes):
    """Saves a snapshot of this result, or of one with this verdict."""
    if isinstance(found, str):
        found = result(decision=found, **{"monitoring": Monitoring("always_valid", day=9, days=9.0)} | changes)
    job, _ = Refresh.objects.get_or_create(experiment=experiment)
    job.asked = experiment.snapshots.count() + 1
    save_snapshot(job, experiment.analysis_plan(), found, at or timezone.now(), None)
    return experiment.snapshots.latest("pk")
