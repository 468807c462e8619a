"""An experiment's life: creating, editing, starting, stopping and deleting it."""

from datetime import datetime
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.audit import Actor
from accounts.models import User
from assignment.allocation import changes as allocation
from assignment.allocation import layers
from assignment.allocation.course import Course
from assignment.definition import Definition, metric_problems, validate
from assignment.models import Experiment, Kind, Layer, Status, catalogue, new_seed
from assignment.plan import Plan
from assignment.writes import Conflict, record, require, take_turn, unique_key, write

_COLUMNS = {"key", "kind", "hypothesis", "owner", "tags", "layer", "started_at", "stopped_at"}
_NOTES = ("hypothesis", "owner", "tags")


@transaction.atomic
def create_experiment(
    definition: dict[str, Any], actor: Actor, seed: str | None = None, follows: Experiment | None = None
) -> Experiment:
    """A draft or, with `started_at`, an experiment that is assigned elsewhere and has run since then."""
    take_turn()
    valid = check({"owner": actor.username if isinstance(actor, User) else None} | definition)
    with unique_key("experiment"):
        experiment = Experiment.objects.create(
            seed=seed or new_seed(),
            follows=follows,
            **_columns(valid, Course()),
        )
    record(experiment, "create", actor)
    _adopt_dates(experiment, valid, actor)
    return experiment


@transaction.atomic
def update_experiment(experiment: Experiment, changes: dict[str, Any], actor: Actor) -> Experiment:
    """Replaces the top-level fields that are given. After the start that may be a ramp, a drop or a new phase."""
    take_turn()
    if not experiment.is_draft:
        return _update_started(experiment, changes, actor)
    valid = check(experiment.definition() | changes, experiment)
    with unique_key("experiment"):
        write(experiment, "update", actor, **_columns(valid, experiment.course))
    _adopt_dates(experiment, valid, actor)
    return experiment


@transaction.atomic
def start_experiment(experiment: Experiment, actor: Actor, at: datetime | None = None) -> Experiment:
    require(experiment, ["draft"], "Only a draft can be started")
    take_turn()
    holdout = running_holdout()
    if holdout and experiment.is_holdout:
        raise Conflict(f"Only one holdout can run at a time. Stop {holdout.key} first.")
    _end_aa_run(experiment, actor)
    return write(
        experiment,
        "start",
        actor,
        status=Status.RUNNING,
        started_at=at or timezone.now(),
        frozen_plan=msgspec.json.encode(startable_plan(experiment)).decode(),
        layer_ranges=layers.claim(experiment, experiment.design["traffic"]),
        holdout=None if experiment.assigned_elsewhere else holdout,
    )


@transaction.atomic
def stop_experiment(experiment: Experiment, actor: Actor, at: datetime | None = None) -> Experiment:
    require(experiment, ["running", "paused"], "Only a running experiment can be stopped")
    _end_aa_run(experiment, actor)
    # A start that was given by another machine's clock may lie a little ahead of ours.
    stopped_at = max(filter(None, [at or timezone.now(), experiment.started_at]))
    held = layers.claim(experiment, 0)
    return write(experiment, "stop", actor, status=Status.STOPPED, stopped_at=stopped_at, layer_ranges=held)


@transaction.atomic
def delete_experiment(experiment: Experiment, actor: Actor) -> None:
    require(experiment, ["draft"], "Only a draft can be deleted")
    _end_aa_run(experiment, actor)
    # Django deletes by id alone, so the row is first claimed as it was seen.
    write(experiment, "delete", actor)
    experiment.delete()


def check(definition: dict[str, Any], replacing: Experiment | None = None) -> Definition:
    """Validates it, and names a key that is taken together with the other faults."""
    try:
        return validate(definition)
    except ValidationError as error:
        others = Experiment.objects.exclude(pk=replacing.pk) if replacing else Experiment.objects.all()
        if "key" not in error.message_dict and others.filter(key=str(definition["key"]).strip()).exists():
            raise ValidationError(error.message_dict | {"key": ["Another experiment has this key."]}) from None
        raise


def running_holdout() -> Experiment | None:
    return Experiment.objects.filter(kind=Kind.HOLDOUT, status=Status.RUNNING).first()


def _end_aa_run(experiment: Experiment, actor: Actor) -> None:
    """Its users were chosen to fit the experiment's status, which is about to change."""
    if run := experiment.aa_run():
        stop_experiment(run, actor)


def _update_started(experiment: Experiment, changes: dict[str, Any], actor: Actor) -> Experiment:
    editable, current = editable_fields(experiment), experiment.definition()
    dropping: list[str] = []
    if "variants" in changes and "variants" in editable:
        variants, dropping = allocation.read_weights(experiment, changes["variants"])
        changes = changes | {"variants": variants}
    pinned = {metric.key: metric for metric in experiment.analysis_plan().metrics}
    before, valid = validate(current, pinned), validate(current | changes, catalogue() | pinned)
    if frozen := [name for name in changes if name not in editable and getattr(valid, name) != getattr(before, name)]:
        rule = f"This is frozen since the experiment started. What can still change: {', '.join(editable)}."
        raise ValidationError(dict.fromkeys(frozen, rule))
    action, columns = allocation.Change("update", {})
    if "traffic" in editable:
        action, columns = allocation.reallocate(experiment, before, valid, dropping)
        # Not after the stop, when it would let someone pick users out of a finished result.
        columns["course"] = columns["course"].excluding(valid.overrides)
    design = valid.model_dump(exclude=_COLUMNS)
    return write(experiment, action, actor, design=design, **_notes(valid), **columns)


def editable_fields(started: Experiment) -> tuple[str, ...]:
    if not started.is_steerable:
        return _NOTES
    steering = (*allocation.FIELDS, "pause_on_harm") if started.status == Status.RUNNING else ()
    # Without one ranker, the others would meet in different lists.
    frozen = ("variants",) if started.is_interleaving else ()
    return (*_NOTES, "overrides", *(name for name in steering if name not in frozen))


def startable_plan(draft: Experiment) -> Plan:
    """An analyst's metric may have been edited or archived since the draft was saved."""
    plan, offered = draft.analysis_plan(), catalogue()
    metrics = {metric.key: metric for metric in plan.metrics if metric.key in offered}
    for _, problem in metric_problems(Definition.model_validate(draft.definition()), metrics):
        raise Conflict(f"A metric has changed since {draft.key} was saved, so edit the draft first. {problem}")
    return plan


def _notes(definition: Definition) -> dict[str, Any]:
    owner = User.objects.get(username=definition.owner) if definition.owner else None
    return {"hypothesis": definition.hypothesis, "owner": owner, "tags": definition.tags}


def _columns(definition: Definition, course: Course) -> dict[str, Any]:
    return {
        "key": definition.key,
        "kind": definition.kind,
        **_notes(definition),
        "layer": Layer.objects.get(key=definition.layer) if definition.layer else None,
        "design": definition.model_dump(exclude=_COLUMNS),
        "slots": definition.slots,
        "ranges": [list(buckets) for buckets in definition.ranges],
        "history": course.excluding(definition.overrides).stored(),
    }


def _adopt_dates(experiment: Experiment, definition: Definition, actor: Actor) -> None:
    if definition.started_at:
        start_experiment(experiment, actor, definition.started_at)
    if definition.stopped_at:
        stop_experiment(experiment, actor, definition.stopped_at)
