"""Giving kept events a second chance. An event is marked as mended in the commit that accepts it, so only once."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from ingest import decoding, inbox, limits
from ingest.errors import InputError
from ingest.files import read_events
from ingest.mapping import Mapping
from ingest.models import RejectedEvent, RejectedEvents, ReplayedBatch
from ingest.validation import Checked, check_records

FILE_BYTES = limits.DECOMPRESSED_BYTES
_STEP = 900


@dataclass
class Replayed:
    mended: int = 0
    already_mended: int = 0
    # No longer kept, so nothing tells whether they were mended before.
    unknown: int = 0
    still_rejected: Counter[str] = field(default_factory=Counter)


def waiting(source: str | None = None, reason: str | None = None) -> QuerySet[RejectedEvent]:
    chosen = {"group__source": source, "group__reason": reason}
    wanted = {name: value.replace("\0", "\ufffd") for name, value in chosen.items() if value is not None}
    return RejectedEvent.objects.filter(mended_at=None, **wanted).order_by("id")


def download(events: QuerySet[RejectedEvent]) -> Iterator[str]:
    """JSON Lines, with each event as given under "event"."""
    for row in _paged(events.select_related("group")):
        about = {"id": str(row.key), "source": row.group.source, "index": row.index, "reason": row.group.reason}
        yield f'{json.dumps(about)[:-1]}, "event": {row.text}}}\n'


def retry(events: QuerySet[RejectedEvent], actor: Actor = None) -> Replayed:
    return _replay(((row.key, decoding.parse(row.text.encode())) for row in _paged(events)), actor)


def mend(corrected: bytes, actor: Actor = None) -> Replayed:
    """Replays a download, after corrections. Nothing is replayed if a line is not one of a download."""
    lines = [(number, line) for number, line in enumerate(corrected.split(b"\n"), 1) if line.strip()]
    if not lines:
        raise InputError("The file is empty.")
    return _replay([_read_line(*line) for line in lines], actor)


def _paged(events: QuerySet[RejectedEvent]) -> Iterator[RejectedEvent]:
    # No cursor stays open between pages, as a replay writes to this table and a download waits for its reader.
    last = 0
    while page := list(events.filter(id__gt=last)[:_STEP]):
        yield from page
        last = page[-1].pk


def _read_line(number: int, text: bytes) -> tuple[UUID, Any]:
    line = decoding.parse(text)
    if isinstance(line, decoding.Broken):
        raise InputError(f"Line {number:,}: {line.reason}. Save the file as UTF-8, with one JSON object a line.")
    try:
        return UUID(str(line["id"])), line["event"]
    except (TypeError, KeyError, ValueError):
        raise InputError(f'Line {number:,} must have the "id" and the "event" of a line of the download.') from None


def _replay(events: Iterable[tuple[UUID, Any]], actor: Actor) -> Replayed:
    outcome, events = Replayed(), iter(events)
    while step := list(islice(events, _STEP)):
        _replay_step(step, outcome, actor)
    return outcome


@transaction.atomic
def _replay_step(step: list[tuple[UUID, Any]], outcome: Replayed, actor: Actor) -> None:
    rows = RejectedEvent.objects.select_for_update().filter(key__in=[key for key, _ in step]).order_by("id")
    known = {row.key: row for row in rows}
    alike: dict[tuple[int, str], dict[RejectedEvent, Any]] = defaultdict(dict)
    for key, event in step:
        if (row := known.get(key)) is None:
            outcome.unknown += 1
        elif row.mended_at or row in alike[row.group_id, row.mapping]:
            outcome.already_mended += 1
        else:
            alike[row.group_id, row.mapping][row] = event
    before = outcome.mended
    for (group, mapping), events in sorted(alike.items()):
        _accept(events, group, mapping, outcome)
    if outcome.mended > before:
        audit.record(actor, "events.replay", "rejected events", {"accepted": outcome.mended - before})


def _accept(events: dict[RejectedEvent, Any], group: int, mapping: str, outcome: Replayed) -> None:
    rows = dict(enumerate(events, 1 if mapping else 0))
    for checked in _check(list(events.values()), mapping):
        if (batch := inbox.put(checked)) and mapping:
            ReplayedBatch.objects.create(group_id=group, key=batch.key)
        outcome.still_rejected.update(reason for _, reason in checked.rejected)
        outcome.still_rejected.update(checked.skipped)
        mended = {rows[index] for index in checked.indexes.tolist()}
        _mark(mended)
        outcome.mended += len(mended)


def _check(events: list[Any], mapping: str) -> Iterator[Checked]:
    """A file's rows go through the readers again, as its columns, time zone and position base may be its own."""
    if not mapping:
        yield check_records(events)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rejected.jsonl")
        path.write_text("".join(f"{json.dumps(event if isinstance(event, dict) else {})}\n" for event in events))
        try:
            yield from read_events([path], mapping=Mapping.from_json(mapping))
        except InputError as error:
            reason = str(error).removeprefix(f"{path}: ")
            nothing = check_records([None] * len(events))
            yield replace(nothing, rejected=[each._replace(reason=reason) for each in nothing.rejected])


def _mark(mended: set[RejectedEvent]) -> None:
    RejectedEvent.objects.filter(id__in=[row.pk for row in mended]).update(mended_at=timezone.now())
    for group, count in sorted(Counter(row.group_id for row in mended).items()):
        RejectedEvents.objects.filter(id=group).update(mended=F("mended") + count)
