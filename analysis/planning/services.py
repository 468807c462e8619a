"""Planning for the page and the API."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone

from analysis.models import Profiling, Refresh
from analysis.planning.ending import ANY_PLAN, days_to_fill, last_day
from analysis.planning.inputs import NO_HISTORY, assumed_rate
from analysis.planning.interleaving import as_ab_test
from analysis.planning.model import Model
from analysis.planning.profiling import request_profile
from analysis.planning.question import Question
from analysis.refresh import refresh_of
from assignment.definition import validate
from assignment.models import Experiment
from assignment.plan import Plan
from ingest.errors import InputError

EARLIER_EXPERIMENTS = 20


class NoHistory(InputError):
    pass


@dataclass(frozen=True)
class Remaining:
    users: int
    planned_users: int
    # None while it cannot be told, and infinite past a year.
    days: float | None = None
    extrapolated: bool = False
    measuring: bool = False


def draft(definition: dict[str, Any]) -> Experiment:
    """An unsaved experiment. What has no bearing on its size is left out, so that it need not be filled in yet."""
    ignored = {"key": "plan", "hypothesis": "", "planned_users": None, "started_at": None, "stopped_at": None}
    valid = validate(definition | ignored)
    return Experiment(design=valid.model_dump(), ranges=valid.ranges)


def model_of(experiment: Experiment, question: Question) -> Model | Profiling:
    """What to forecast from or, until the history is profiled, the job to wait for."""
    plan, traffic = experiment.analysis_plan(), experiment.design["traffic"]
    plan = as_ab_test(plan, question) if plan.interleaving else plan
    rate = assumed_rate(plan, question)
    if question.baseline is not None:
        return Model(plan, question, None, traffic)
    job = request_profile(plan, rate)
    if profile := job.profile():
        return Model(plan, question, profile, traffic)
    if job.state == "idle":
        raise NoHistory(NO_HISTORY)
    return job


def earlier_trigger_rate(kind: str) -> tuple[str, float] | None:
    """The key and the trigger rate of the latest experiment with this kind of trigger."""
    refreshes = Refresh.objects.filter(experiment__design__trigger__kind=kind).exclude(latest=None)
    for job in refreshes.order_by("-experiment__started_at")[:EARLIER_EXPERIMENTS]:
        if job.latest and (rate := job.latest.result().trigger_rate):
            return job.experiment.key, float(f"{rate:.2g}")
    return None


def remaining(experiment: Experiment) -> Remaining | None:
    """How far a running plan has to go: its own users so far, grown along the history's curve."""
    plan, snapshot = experiment.analysis_plan(), refresh_of(experiment).latest
    if not (plan.planned_users and snapshot) or plan.stopped_at:
        return None
    result = snapshot.result()
    users, elapsed = result.merging.users if result.merging else sum(result.users.values()), result.monitoring.days
    passed = elapsed + (timezone.now() - snapshot.cutoff) / timedelta(days=1)
    if result.monitoring.ended_at:
        return None
    if users >= plan.planned_users:
        return Remaining(users, plan.planned_users, _days_left(plan, elapsed, passed))
    if elapsed < 1 or not users:
        return Remaining(users, plan.planned_users)
    job = request_profile(ANY_PLAN, None)
    if (profile := job.profile()) is None:
        return Remaining(users, plan.planned_users, measuring=job.state in ("queued", "running"))
    end = days_to_fill(elapsed, plan.planned_users / users, profile)
    days = _days_left(plan, end, passed) if end else math.inf
    return Remaining(users, plan.planned_users, days, extrapolated=not profile.covers(end or math.inf))


def _days_left(plan: Plan, end: float, passed: float) -> int:
    """Until the end of the week in which the plan is filled, `end` days from its start."""
    return max(math.ceil(last_day(plan, end) - passed), 0)
