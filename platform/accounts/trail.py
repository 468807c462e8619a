"""Reading the audit trail: which entries, and what each one changed."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from django.db.models import OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Left, StrIndex

from accounts.models import AuditEntry

# Their entries hold the whole state, so two in a row can be compared. A decision, like any other, stands alone.
STATEFUL = ("experiment", "metric", "user", "key", "mapping")
DECISION = "experiment.decide"
LONGEST_VALUE = 300


class Change(NamedTuple):
    field: str
    before: str
    after: str


class Row(NamedTuple):
    entry: AuditEntry
    compared: bool
    changes: list[Change]

    @property
    def action(self) -> str:
        return self.entry.action.replace(".", ": ").replace("_", " ").capitalize()

    @property
    def subject(self) -> str:
        field = {"user": "username", "key": "name"}.get(_kind(self.entry.action))
        return self.entry.snapshot[field] if field else self.entry.target


def choices(column: str) -> list[str]:
    return list(AuditEntry.objects.order_by(column).values_list(column, flat=True).distinct())


def kinds() -> list[str]:
    return list(dict.fromkeys(map(_kind, choices("action"))))


def matching(
    subject: str = "", actor: str = "", kind: str = "", since: date | None = None, until: date | None = None
) -> QuerySet[AuditEntry]:
    wanted = {"actor": actor, "action__startswith": kind and f"{kind}.", "at__date__gte": since, "at__date__lte": until}
    entries = AuditEntry.objects.filter(**{lookup: value for lookup, value in wanted.items() if value})
    if subject:
        named = Q(snapshot__username__icontains=subject) | Q(snapshot__name__icontains=subject)
        entries = entries.filter(named | Q(target__icontains=subject))
    return entries.order_by("-id")


def rows(entries: list[AuditEntry]) -> list[Row]:
    kind = Left(OuterRef("action"), StrIndex(OuterRef("action"), Value(".")))
    earlier = AuditEntry.objects.filter(target=OuterRef("target"), action__startswith=kind, pk__lt=OuterRef("pk"))
    edits = [each.pk for each in entries if _is_edit(each.action)]
    last = Subquery(earlier.exclude(action=DECISION).order_by("-id").values("snapshot")[:1])
    before = dict(AuditEntry.objects.filter(pk__in=edits).annotate(last=last).values_list("pk", "last"))
    return [_row(entry, before.get(entry.pk)) for entry in entries]


def _is_edit(action: str) -> bool:
    return _kind(action) in STATEFUL and action != DECISION and not action.endswith(".create")


def _row(entry: AuditEntry, before: dict[str, Any] | None) -> Row:
    old, new = dict(_leaves(before or {})), dict(_leaves(entry.snapshot))
    changed = [field for field in new | old if old.get(field) != new.get(field)]
    return Row(
        entry, before is not None, [Change(name, _text(old.get(name)), _text(new.get(name))) for name in changed]
    )


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        value = {str(number): item for number, item in enumerate(value, 1)}
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, (*path, name))
    elif value not in (None, ""):
        yield " › ".join(path), value


def _text(value: Any) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"


def _kind(action: str) -> str:
    return action.partition(".")[0]
