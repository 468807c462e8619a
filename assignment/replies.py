"""An experiment as the API finds and describes it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest
from ninja.errors import HttpError
from pydantic import Field

from assignment.allocation.buckets import Range
from assignment.definition import Definition
from assignment.models import Experiment, Status
from assignment.writes import Stale, require_unchanged

_ATTRIBUTES = ("revision", "status", "state", "assigned_elsewhere", "seed", "created_at", "started_at", "stopped_at")


class ExperimentOut(Definition):
    status: Status
    state: Literal["draft", "running", "paused", "stopped", "rolled_out"] = Field(
        description="A paused experiment's status is running, and a rolled-out one's is stopped."
    )
    revision: int = Field(description="Send it as If-Match, and a write is refused if another came first.")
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


@contextmanager
def if_match(request: HttpRequest) -> Iterator[int | None]:
    """Gives the revision that the caller last saw, if it says, and answers 412 if that proves stale."""
    header = request.headers.get("If-Match", "*").strip()
    # A proxy that compresses a reply marks its ETag as weak.
    found = re.fullmatch(r'\*|(?:W/)?"?([0-9]{1,9})"?', header)
    if found is None:
        raise HttpError(400, 'If-Match takes one revision, such as "3".')
    try:
        yield int(found[1]) if found[1] else None
    except Stale as stale:
        raise HttpError(412, str(stale)) from None


def find_as_seen(request: HttpRequest, key: str) -> Experiment:
    """The experiment to write to."""
    experiment = find_experiment(key)
    with if_match(request) as seen:
        require_unchanged(experiment, seen)
    return experiment


def describe(experiment: Experiment) -> dict[str, Any]:
    course = experiment.course
    return {
        **experiment.definition(),
        **{name: getattr(experiment, name) for name in _ATTRIBUTES},
        **{name: getattr(course, name) for name in ("phase", "phase_started_at", "dropped")},
        "metric_versions": experiment.metric_versions(),
        "buckets": dict(zip(experiment.variant_keys, experiment.ranges, strict=False)),
        "layer_buckets": sorted(experiment.layer_ranges),
        "holdout": experiment.holdout.key if experiment.holdout else None,
        "follows": experiment.follows.key if experiment.follows else None,
        "winner": experiment.winner or None,
    }
