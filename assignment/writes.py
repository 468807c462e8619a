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
from assignment.differences import Edit, compare, spell
from assignment.models import Experiment, Revision

_AUDITED = ("status", "state", "seed", "ranges", "layer_ranges", "course", "winner", "started_at", "stopped_at")
_FILING = {"owner", "tags"}


class Conflict(Exception):
    """An experiment or a metric is not in a state that allows this. The message is for the user."""


class Stale(Conflict):
    """A write was based on an older revision, and would undo these edits unseen."""

    def __init__(self, key: str, revision: int, edits: list[Edit]) -> None:
        super().__init__(" ".join([f"Someone else has changed {key}, now at revision {revision}.", *map(str, edits)]))
        self.revision, self.edits = revision, edits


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
    as_seen = Experiment.objects.filter(pk=experiment.pk, status=experiment.status, revision=experiment.revision)
    before, now = _tracked(experiment), timezone.now()
    if not as_seen.update(revision=experiment.revision + 1, **columns):
        raise Conflict(f"Someone else has just changed {experiment.key}. Look at it again, then retry.")
    experiment.refresh_from_db()
    fields = compare(before, _tracked(experiment))
    if not (fields and fields.keys() <= _FILING):
        experiment.updated_at = now
        experiment.save(update_fields=["updated_at"])
    record(experiment, action, actor, fields)
    return experiment


def require_unchanged(experiment: Experiment, seen: int | None, names: Collection[str] | None = None) -> None:
    """Refuses if any of these fields, or else anything, has changed since the revision `seen`.

    It stays true until `write`, which refuses an experiment that has changed since it was read.
    """
    if seen is None or seen == experiment.revision:
        return
    since = experiment.changes.filter(revision__gt=min(seen, experiment.revision), revision__lte=experiment.revision)
    edits = [
        Edit(change.author, change.at, spell(change.fields))
        for change in since
        if names is None or change.fields.keys() & set(names)
    ]
    if edits or names is None:
        raise Stale(experiment.key, experiment.revision, edits)


def _tracked(experiment: Experiment) -> dict[str, Any]:
    outcome = {"dropped": list(experiment.course.dropped), "winner": experiment.winner}
    return experiment.definition() | outcome | {"started_at": None, "stopped_at": None}


def record(experiment: Experiment, action: str, actor: Actor, fields: dict[str, Any] | None = None) -> None:
    author = audit.actor_name(actor)
    experiment.changes.create(revision=experiment.revision, action=action, fields=fields or {}, author=author)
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
