"""Events wait in the database, one row a batch, from their acknowledgement until they are in the store."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any, NamedTuple

import pyarrow as pa
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import Max

from ingest import leases, limits, rejections, sample, store
from ingest.decoding import as_given
from ingest.grouping import Grouped
from ingest.models import InboxBatch
from ingest.schema import EVENT_SCHEMA
from ingest.validation import Checked, Rejection, check_records

_GROUP_EVENTS = 8_000
_APPEND_BATCHES = 900
_APPEND_BYTES = 128 * limits.MB


class _Request(NamedTuple):
    records: Sequence[Any]
    source: str


def accept(records: Sequence[Any], source: str = "API") -> Checked:
    """Validate the records, and commit the good ones. The others are kept as rejected, under `source`.

    Calls that wait for one another share a validation and a commit, both of which cost much the same for one event as
    for a hundred. So the commit may be made by another thread, outside any transaction of the caller's.
    """
    return _together(_Request(records, source), len(records))


def _accept_all(requests: list[_Request]) -> list[Checked]:
    checked = check_records(list(chain.from_iterable(request.records for request in requests)))
    starts = accumulate((len(request.records) for request in requests), initial=0)
    shares = [_share(checked, start, request.records) for request, start in zip(requests, starts, strict=False)]
    try:
        with transaction.atomic():
            put(checked)
            for request, share in zip(requests, shares, strict=True):
                rejections.keep(request.source, share)
    except DatabaseError:
        # Outside Django's requests, nothing else would drop a broken connection.
        if not connection.in_atomic_block:
            connection.close()
        raise
    return shares


_together = Grouped(_accept_all, limit=_GROUP_EVENTS)


def _share(checked: Checked, start: int, records: Sequence[Any]) -> Checked:
    """What a check of these records alone would give, out of one in which they began at `start`."""
    end = start + len(records)
    first, last = checked.indexes.searchsorted([start, end]).tolist()
    rejected = [Rejection(index - start, reason) for index, reason in checked.rejected if start <= index < end]
    originals = {index: as_given(records[index]) for index, _ in rejected}
    types = {index: checked.rejected_types.get(start + index, "") for index, _ in rejected}
    events, indexes = checked.events[first:last], checked.indexes[first:last] - start
    return Checked(events, rejected, indexes, originals=originals, rejected_types=types)


def put(checked: Checked) -> InboxBatch | None:
    """Add the good events of a batch, in the caller's transaction."""
    if not len(checked.events):
        return None
    payload = _pack(checked)
    return InboxBatch.objects.create(payload=payload, size=len(payload))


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
    events = _unpack([batch for batch in batches if str(batch.key) not in stored])
    if len(events):
        writer.append(events)
    taken.delete()
    if len(events):
        latest = sample.Sample()
        latest.add(events)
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


def _unpack(batches: list[InboxBatch]) -> pa.Table:
    """In one piece, since every later step has a cost for each piece."""
    tables = [store.named(str(batch.key), pa.ipc.open_stream(batch.payload).read_all()) for batch in batches]
    return pa.concat_tables([EVENT_SCHEMA.empty_table(), *tables], promote_options="default").combine_chunks()
