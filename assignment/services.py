"""Every write to an experiment. Each one is conditional on the state that its caller saw, and leaves an audit row."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from accounts.models import User
from assignment import running
from assignment.definition import Definition, metric_problems, validate
from assignment.models import Experiment, Status, catalogue, new_seed
from assignment.plan import Plan

FROZEN = "The plan was frozen when the experiment started. Only the hypothesis can change."


class Conflict(Exception):
    """An experiment or a metric is not in a state that allows this. The message is for the user."""


@transaction.atomic
def create_experiment(definition: dict[str, Any], actor: Actor, seed: str | None = None) -> Experiment:
    """A draft or, with `started_at`, an experiment that is assigned elsewhere and has run since then."""
    valid = validate(definition)
    with _unique_key():
        experiment = Experiment.objects.create(
            owner=actor if isinstance(actor, User) else None, seed=seed or new_seed(), **_columns(valid)
        )
    _record(experiment, "create", actor)
    _adopt_dates(experiment, valid, actor)
    return experiment


@transaction.atomic
def update_experiment(experiment: Experiment, changes: dict[str, Any], actor: Actor) -> Experiment:
    """Replaces the top-level fields that are given."""
    current = experiment.definition()
    if experiment.is_draft:
        valid = validate(current | changes)
        with _unique_key():
            _write(experiment, "update", actor, **_columns(valid))
        _adopt_dates(experiment, valid, actor)
        return experiment
    pinned = {metric.key: metric for metric in experiment.analysis_plan().metrics}
    before, valid = validate(current, pinned), validate(current | changes, catalogue() | pinned)
    if frozen := [name for name in changes if name != "hypothesis" and getattr(valid, name) != getattr(before, name)]:
        raise ValidationError(dict.fromkeys(frozen, FROZEN))
    _write(experiment, "update", actor, hypothesis=valid.hypothesis)
    return experiment


@transaction.atomic
def start_experiment(experiment: Experiment, actor: Actor, at: datetime | None = None) -> Experiment:
    _require(experiment, Status.DRAFT, "Only a draft can be started")
    plan = msgspec.json.encode(_startable_plan(experiment)).decode()
    _write(experiment, "start", actor, status=Status.RUNNING, started_at=at or timezone.now(), frozen_plan=plan)
    return experiment


@transaction.atomic
def stop_experiment(experiment: Experiment, actor: Actor, at: datetime | None = None) -> Experiment:
    _require(experiment, Status.RUNNING, "Only a running experiment can be stopped")
    # A start that was given by another machine's clock may lie a little ahead of ours.
    stopped_at = max(filter(None, [at or timezone.now(), experiment.started_at]))
    _write(experiment, "stop", actor, status=Status.STOPPED, stopped_at=stopped_at)
    return experiment


@transaction.atomic
def delete_experiment(experiment: Experiment, actor: Actor) -> None:
    _require(experiment, Status.DRAFT, "Only a draft can be deleted")
    # Django deletes by id alone, so the row is first claimed as it was seen.
    _write(experiment, "delete", actor)
    experiment.delete()


def _startable_plan(draft: Experiment) -> Plan:
    """An analyst's metric may have been edited or archived since the draft was saved."""
    plan, offered = draft.analysis_plan(), catalogue()
    metrics = {metric.key: metric for metric in plan.metrics if metric.key in offered}
    for _, problem in metric_problems(Definition.model_validate(draft.definition()), metrics):
        raise Conflict(f"A metric has changed since {draft.key} was saved, so edit the draft first. {problem}")
    return plan


def _columns(definition: Definition) -> dict[str, Any]:
    return {
        "key": definition.key,
        "hypothesis": definition.hypothesis,
        "design": definition.model_dump(exclude={"key", "hypothesis", "started_at", "stopped_at"}),
        "ranges": [list(buckets) for buckets in definition.ranges],
    }


def _adopt_dates(experiment: Experiment, definition: Definition, actor: Actor) -> None:
    if definition.started_at:
        start_experiment(experiment, actor, definition.started_at)
    if definition.stopped_at:
        stop_experiment(experiment, actor, definition.stopped_at)


@contextmanager
def _unique_key() -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise ValidationError({"key": "Another experiment has this key."}) from None


def _require(experiment: Experiment, status: Status, rule: str) -> None:
    if experiment.status != status:
        raise Conflict(f"{rule}, and {experiment.key} is {'a draft' if experiment.is_draft else experiment.status}.")


def _write(experiment: Experiment, action: str, actor: Actor, **columns: Any) -> None:
    as_seen = Experiment.objects.filter(pk=experiment.pk, status=experiment.status, updated_at=experiment.updated_at)
    if not as_seen.update(updated_at=timezone.now(), **columns):
        raise Conflict(f"Someone else has just changed {experiment.key}. Look at it again, then retry.")
    experiment.refresh_from_db()
    _record(experiment, action, actor)
    transaction.on_commit(running.definitions.invalidate)


def _record(experiment: Experiment, action: str, actor: Actor) -> None:
    state = {name: getattr(experiment, name) for name in ("status", "seed", "ranges", "started_at", "stopped_at")}
    state["metric_versions"] = experiment.metric_versions()
    audit.record(actor, f"experiment.{action}", experiment.key, msgspec.to_builtins(experiment.definition() | state))
