"""Asking for a snapshot's per-user sums, writing them in a worker, and removing them when they expire."""

from datetime import timedelta
from pathlib import Path
from typing import cast
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from analysis import jobs
from analysis.exports.formats import Format
from analysis.exports.inputs import inputs_of
from analysis.models import Export, Snapshot

TASK = "analysis.tasks.export_users"
KEPT_FOR = timedelta(hours=24)


def unexpired() -> QuerySet[Export]:
    return Export.objects.filter(expires_at__gt=timezone.now())


@transaction.atomic
def request_export(snapshot: Snapshot, format: Format, actor: audit.Actor) -> Export:
    """A file that is there already, or on its way, serves again."""
    Export.objects.filter(snapshot=snapshot, expires_at__lte=timezone.now()).delete()
    job, _ = Export.objects.get_or_create({"expires_at": timezone.now() + KEPT_FOR}, snapshot=snapshot, format=format)
    audit.record(actor, "export.request", snapshot.experiment.key, {"snapshot": snapshot.pk, "format": format})
    if job.state in ("idle", "failed") and not job.ready:
        jobs.ask(job)
        jobs.wake(TASK, job)
    return job


def make_export(job: Export, progress: jobs.Progress) -> jobs.Commit:
    # Imported here to keep DuckDB and SciPy out of the web processes.
    from analysis.exports.users import write_user_sums

    files, plan, cutoff = inputs_of(job.snapshot)
    job.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A worker that has lost the job may still be writing, so each try has a file of its own.
    draft = job.path.with_suffix(f".{uuid4().hex}")
    try:
        write_user_sums(files, plan, draft, cast(Format, job.format), progress, cutoff, settings.SCRATCH_DIR)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise

    def publish() -> None:
        size = draft.replace(job.path).stat().st_size
        Export.objects.filter(pk=job.pk).update(size=size, expires_at=timezone.now() + KEPT_FOR)

    return publish


def remove_expired() -> None:
    # The files are listed first, so that each one's export is known by the time it is judged.
    files = list(Path(settings.EXPORT_DIR).glob("*"))
    if (expired := Export.objects.filter(expires_at__lte=timezone.now())).exists():
        expired.delete()
    kept = set(map(str, Export.objects.values_list("token", flat=True)))
    for file in files:
        if file.stem not in kept:
            file.unlink(missing_ok=True)
