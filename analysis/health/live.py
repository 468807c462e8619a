"""A live result's rejected events, set against the events that were kept on the same days."""

from collections import Counter
from datetime import datetime, time, timedelta

import pyarrow.compute as pc
import pyarrow.dataset as ds
from msgspec.structs import replace

from analysis.health import losses, records
from analysis.result import Result
from analysis.verdicts import with_checks
from assignment.plan import Plan
from ingest import rejections, store
from ingest.models import Import
from ingest.schema import STORED_SCHEMA
from ingest.validation import count_types


def with_losses(result: Result, plan: Plan) -> Result:
    # The logs of an experiment that ran elsewhere may be imported long after its end.
    start, end = plan.phase_started_at or plan.started_at, None if plan.assigned_elsewhere else plan.stopped_at
    if not (rejected := rejections.types_between(start, end)):
        return result
    kept = _kept(start, end)
    checks = [records.rejected_share(rejected.total(), kept.total()), losses.lost_events(rejected, kept, plan)]
    return with_checks(replace(result, data=replace(result.data, rejected=rejected.total())), checks)


def _kept(start: datetime | None, end: datetime | None) -> Counter[str]:
    """Rejections are dated by their arrival, so an import on those days counts whole, however old its events."""
    imports, during = Import.objects.all(), pc.scalar(True)
    if start:
        first = datetime.combine(start, time(), start.tzinfo)
        imports, during = imports.filter(created_at__gte=first), during & (pc.field("timestamp") >= first)
    if end:
        after = datetime.combine(end, time(), end.tzinfo) + timedelta(days=1)
        imports, during = imports.filter(created_at__lt=after), during & (pc.field("timestamp") < after)
    imported = {file for record in imports for file in store.files_in(record.folder)}
    others = set(stored.files if (stored := store.current()) else ()) - imported
    counts: Counter[str] = Counter()
    for files, wanted in ((imported, None), (others, during)):
        for part in ds.dataset(sorted(files), STORED_SCHEMA).to_batches(["type"], wanted):
            counts += count_types(part["type"])
    return counts
