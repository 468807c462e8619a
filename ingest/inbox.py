"""Events wait in the database, one row a batch, from their acknowledgement until they are in the store."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any
from uuid import uuid4

import pyarrow as pa
from django.db import transaction
from django.db.models import Max, Sum

from ingest import leases, limits, sample, store
from ingest.models import InboxBatch, RejectedEvents
from ingest.schema import EVENT_SCHEMA
from ingest.validation import Checked, check_records

_APPEND_BATCHES = 900
_APPEND_BYTES = 128 * limits.MB


def accept(records: Sequence[Any]) -> Checked:
    """Validate the records, and commit the good ones."""
    checked, key = check_records(records), uuid4()
    payload = _pack(checked) if len(checked.events) else None
    with transaction.atomic():
        if payload:
            InboxBatch.objects.create(key=key, payload=payload, size=len(payload))
        count_rejected(str(key), Counter(rejection.reason for rejection in checked.rejected))
    return checked


def count_rejected(batch: str, reasons: Mapping[str, int]) -> None:
    counts = [RejectedEvents(batch=batch, reason=reason, count=count) for reason, count in reasons.items()]
    RejectedEvents.objects.bulk_create(counts, ignore_conflicts=True)


def rejected_count() -> int:
    """Events rejected so far, from requests and imports."""
    return RejectedEvents.objects.aggregate(total=Sum("count"))["total"] or 0


def drain(*, wait: bool = True) -> None:
    """Move what is in the inbox now to the store. Without `wait`, leave it to another writer if one is at work."""
    last = InboxBatch.objects.aggregate(last=Max("id"))["last"] or 0
    while InboxBatch.objects.filter(id__lte=last).exists():
        with suppress(leases.LeaseLost), leases.hold(store.WRITER_LEASE, wait=wait) as lease:
            if lease is None:
                return
            _move_oldest(lease)


def _move_oldest(lease: leases.Held) -> None:
    # Opened first: a writer that commits these batches later makes this append fail, and one that did so earlier
    # has marked them.
    writer = store.Writer()
    with transaction.atomic():
        lease.confirm()
        taken = InboxBatch.objects.filter(id__in=_oldest_ids())
        batches = list(taken.order_by("id"))
        taken.filter(taken_at_version=None).update(taken_at_version=writer.version)
    retried = {str(batch.key): batch.taken_at_version for batch in batches if batch.taken_at_version is not None}
    stored = writer.stored(retried, after=min(retried.values())) if retried else set()
    if fresh := [(str(batch.key), _unpack(batch.payload)) for batch in batches if str(batch.key) not in stored]:
        writer.append(fresh)
    taken.delete()
    if fresh:
        latest = sample.Sample()
        latest.add(pa.concat_tables(sample.named(*batch) for batch in fresh))
        latest.save()


def _oldest_ids() -> list[int]:
    rows = list(InboxBatch.objects.order_by("id").values_list("id", "size")[:_APPEND_BATCHES])
    before = accumulate((size for _, size in rows), initial=0)
    return [id_ for (id_, _), size in zip(rows, before, strict=False) if size < _APPEND_BYTES]


def _pack(checked: Checked) -> bytes:
    events = checked.events
    used = [at for at, column in enumerate(events.columns) if column.null_count < len(events)]
    events = events.select(used).append_column("batch_index", pa.array(checked.indexes))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, events.schema) as stream:
        stream.write_table(events)
    return sink.getvalue().to_pybytes()


def _unpack(payload: bytes | memoryview) -> pa.Table:
    events = pa.ipc.open_stream(payload).read_all()
    return pa.concat_tables([EVENT_SCHEMA.empty_table(), events], promote_options="default")
