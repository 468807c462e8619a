"""How an experiment is written: one write at a time, conditional on the state its caller saw, with an audit row."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from assignment.models import Experiment, Revision

_AUDITED = ("status", "state", "seed", "ranges", "layer_ranges", "course", "winner", "started_at", "stopped_at")


class Conflict(Exception):
    """An experiment or a metric is not in a state that allows this. The message is for the user."""


def take_turn() -> None:
    """Makes other writers wait for this transaction, so that what it reads of layers and holdouts stays true.

    SQLite has no row locks, and needs none: its transactions are immediate.
    """
    revision, _ = Revision.objects.select_for_update().get_or_create(pk=1)
    # Clients ignore definitions that are no newer to the millisecond, even if the clock was set back.
    revision.at = max(timezone.now(), revision.at + timedelta(milliseconds=1))
    revision.save()


def write(experiment: Experiment, action: str, actor: Actor, **columns: Any) -> Experiment:
    take_turn()
    if "course" in columns:
        columns["history"] = columns.pop("course").stored()
    as_seen = Experiment.objects.filter(pk=experiment.pk, status=experiment.status, updated_at=experiment.updated_at)
    if not as_seen.update(updated_at=timezone.now(), **columns):
        raise Conflict(f"Someone else has just changed {experiment.key}. Look at it again, then retry.")
    experiment.refresh_from_db()
    record(experiment, action, actor)
    return experiment


def record(experiment: Experiment, action: str, actor: Actor) -> None:
    state = {name: getattr(experiment, name) for name in _AUDITED}
    state["metric_versions"] = experiment.metric_versions()
    state["holdout"] = experiment.holdout.key if experiment.holdout else None
    audit.record(actor, f"experiment.{action}", experiment.key, msgspec.to_builtins(experiment.definition() | state))


def require(experiment: Experiment, states: Collection[str], rule: str) -> None:
    if experiment.state not in states:
        state = "a draft" if experiment.is_draft else experiment.state.replace("_", " ")
        raise Conflict(f"{rule}, and {experiment.key} is {state}.")


@contextmanager
def unique_key(noun: str) -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise ValidationError({"key": f"Another {noun} has this key."}) from None
