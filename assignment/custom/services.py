"""Every write to an analyst's metric. An edit adds a version, and each write leaves an audit row."""

from itertools import pairwise
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from accounts import audit
from accounts.audit import Actor
from assignment.custom.definition import MetricDefinition, validate
from assignment.differences import Edit, compare, spell
from assignment.models import CustomMetric
from assignment.writes import Conflict, Stale


@transaction.atomic
def create_metric(definition: dict[str, Any], actor: Actor) -> CustomMetric:
    valid = validate(definition)
    try:
        custom = CustomMetric.objects.create(key=valid.key)
    except IntegrityError:
        raise ValidationError({"key": "Another metric, perhaps an archived one, has this key."}) from None
    _add_version(custom, 1, valid, actor)
    _record(custom, "create", actor)
    return custom


@transaction.atomic
def update_metric(custom: CustomMetric, changes: dict[str, Any], actor: Actor, seen: int | None = None) -> CustomMetric:
    """Replaces the fields that are given, as a new version. Experiments that have started keep theirs."""
    current = custom.current()
    if seen not in (None, current.number):
        raise Stale(custom.key, current.number, _edits_since(custom, seen or 0))
    valid = validate(current.definition | changes)
    if valid.key != custom.key:
        raise ValidationError({"key": "A metric's key cannot change. Change its label, or create another metric."})
    if valid.model_dump() != current.definition:
        _add_version(custom, current.number + 1, valid, actor)
        _record(custom, "update", actor)
    return custom


@transaction.atomic
def set_archived(custom: CustomMetric, archived: bool, actor: Actor) -> CustomMetric:
    """No experiment can start with an archived metric. Those that have started go on reporting it."""
    changed = CustomMetric.objects.filter(pk=custom.pk, archived=not archived).update(archived=archived)
    custom.refresh_from_db()
    if changed:
        _record(custom, "archive" if archived else "restore", actor)
    return custom


def _edits_since(custom: CustomMetric, number: int) -> list[Edit]:
    versions = [version for version in custom.versions.order_by("number") if version.number >= number]
    return [
        Edit(new.author, new.created_at, spell(compare(old.definition, new.definition)))
        for old, new in pairwise(versions)
    ]


def _add_version(custom: CustomMetric, number: int, definition: MetricDefinition, actor: Actor) -> None:
    try:
        custom.versions.create(
            number=number,
            definition=definition.model_dump(),
            compiled=msgspec.to_builtins(definition.metric()),
            author=audit.actor_name(actor),
        )
    except IntegrityError:
        raise Conflict(f"Someone else has just changed {custom.key}. Look at it again, then retry.") from None


def _record(custom: CustomMetric, action: str, actor: Actor) -> None:
    version = custom.current()
    state = {"version": version.number, "archived": custom.archived}
    audit.record(actor, f"metric.{action}", custom.key, version.definition | state)
