"""An experiment as the API finds and describes it."""

from datetime import datetime
from typing import Any, Literal

from ninja.errors import HttpError
from pydantic import Field

from assignment.allocation.buckets import Range
from assignment.definition import Definition
from assignment.models import Experiment, Status

_ATTRIBUTES = ("status", "state", "assigned_elsewhere", "seed", "created_at", "started_at", "stopped_at")


class ExperimentOut(Definition):
    status: Status
    state: Literal["draft", "running", "paused", "stopped", "rolled_out"] = Field(
        description="A paused experiment's status is running, and a rolled-out one's is stopped."
    )
    owner: str | None
    assigned_elsewhere: bool
    seed: str
    buckets: dict[str, Range] = Field(description="Each variant's buckets, as [start, end).")
    layer_buckets: list[Range] = Field(description="The layer's buckets that it holds.")
    holdout: str | None = Field(description="The holdout that was running at its start.")
    follows: str | None = Field(description="The interleaving experiment that it was made from.")
    phase: int
    phase_started_at: datetime | None = Field(description="Null in the first phase.")
    dropped: list[str]
    winner: str | None
    metric_versions: dict[str, int] = Field(description="The versions of your own metrics that the start pinned.")
    created_at: datetime


def find_experiment(key: str) -> Experiment:
    try:
        return Experiment.objects.get(key=key)
    except Experiment.DoesNotExist:
        raise HttpError(404, f"There is no experiment “{key}”.") from None


def describe(experiment: Experiment) -> dict[str, Any]:
    course = experiment.course
    return {
        **experiment.definition(),
        **{name: getattr(experiment, name) for name in _ATTRIBUTES},
        **{name: getattr(course, name) for name in ("phase", "phase_started_at", "dropped")},
        "owner": experiment.owner.get_username() if experiment.owner else None,
        "metric_versions": experiment.metric_versions(),
        "buckets": dict(zip(experiment.variant_keys, experiment.ranges, strict=False)),
        "layer_buckets": sorted(experiment.layer_ranges),
        "holdout": experiment.holdout.key if experiment.holdout else None,
        "follows": experiment.follows.key if experiment.follows else None,
        "winner": experiment.winner or None,
    }
