"""Counting and keeping rejected events, within bounds that no sender can pass."""

import json
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone

from ingest import fields, limits
from ingest.mapping import Mapping
from ingest.models import RejectedEvent, RejectedEvents
from ingest.validation import Checked

KEEP_FOR = timedelta(days=30)
EVENT_BYTES = 256 * 1024
# Of one source and reason in a day, so that one fault leaves room for others.
GROUP_BYTES = 8 * limits.MB
DAY_BYTES = 32 * limits.MB
# What a row and its indexes take, besides its text.
_ROW_BYTES = 200
_NAME_LENGTH = 300


def keep(source: str, checked: Checked, mapping: Mapping | None = None) -> None:
    """Count the batch's rejections under `source`, a name for people, and keep its originals.

    `mapping` is the one that a file was read with, which a replay needs too.
    """
    read_with = (mapping or Mapping()).to_json() if checked.source and checked.rejected else ""
    by_reason = defaultdict(list)
    for index, reason in checked.rejected:
        by_reason[_name(reason), fields.type_group(checked.rejected_types.get(index, ""))].append(index)
    for (reason, kind), indexes in sorted(by_reason.items()):
        originals = {index: checked.originals[index] for index in indexes if index in checked.originals}
        _add(_name(source), reason, kind, len(indexes), originals, read_with)


@transaction.atomic
def _add(source: str, reason: str, kind: str, count: int, originals: dict[int, Any], mapping: str) -> None:
    now = timezone.now()
    today = RejectedEvents.objects.filter(day=now.date())
    group, _ = today.select_for_update().get_or_create(day=now.date(), source=source, reason=reason, type=kind)
    room = min(GROUP_BYTES - group.kept_bytes, DAY_BYTES - today.aggregate(used=Sum("kept_bytes"))["used"])
    kept = []
    for index, original in originals.items():
        text = _as_text(original)
        size = len(text) + len(mapping) + _ROW_BYTES
        if size > room:
            break
        if 0 < len(text) <= EVENT_BYTES:
            kept.append(RejectedEvent(group=group, index=index, text=text, mapping=mapping))
            room, group.kept_bytes = room - size, group.kept_bytes + size
    RejectedEvent.objects.bulk_create(kept)
    group.count, group.last_at = group.count + count, now
    group.save()


def _as_text(original: Any) -> str:
    """JSON in ASCII, which keeps a NUL, a NaN or a lone surrogate in a form that any database takes."""
    try:
        return json.dumps(original, default=str)
    except (RecursionError, TypeError, ValueError):
        return ""


def _name(text: str) -> str:
    return text[:_NAME_LENGTH].encode(errors="replace").decode().replace("\0", "\ufffd")


def forget(source: str) -> None:
    """For an import that failed or was undone."""
    RejectedEvents.objects.filter(source=_name(source)).delete()


def expire() -> None:
    """Counts stay for good."""
    RejectedEvent.objects.filter(group__day__lt=timezone.now().date() - KEEP_FOR).delete()


def count_between(start: datetime | None, end: datetime | None = None) -> int:
    return types_between(start, end).total()


def types_between(start: datetime | None, end: datetime | None = None) -> Counter[str]:
    """Events that were rejected on the UTC days from `start` to `end`, and have not been mended."""
    groups = RejectedEvents.objects.all()
    if start:
        groups = groups.filter(day__gte=start.date())
    if end:
        groups = groups.filter(day__lte=end.date())
    return +Counter(dict(groups.values_list("type").annotate(total=Sum(F("count") - F("mended")))))
