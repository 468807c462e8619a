"""Taking an import back, with the results that rested on it."""

from functools import partial

from django.conf import settings
from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from analysis import jobs
from analysis.exports.services import remove_expired
from analysis.models import Export, Undo, Upload
from analysis.refresh import request_refresh
from assignment.models import Experiment, Status
from assignment.writes import Conflict
from ingest import importing, store
from ingest.models import Import

TASK = "analysis.tasks.undo_import"


def state_of(record: Import) -> str:
    """reading, done, undoing or undone."""
    return "undoing" if record.status == Import.Status.DONE and hasattr(record, "undo") else record.status


@transaction.atomic
def request_undo(record: Import, actor: Actor) -> Undo:
    """Asking again changes nothing."""
    if record.status == Import.Status.READING:
        raise Conflict(f"{record} is still running. Undo it once it has finished.")
    job, _ = Undo.objects.get_or_create(record=record, defaults={"actor": audit.actor_name(actor)})
    if not job.done:
        jobs.ask(job)
        jobs.wake(TASK, job)
    return job


def run(job: Undo, progress: jobs.Progress) -> jobs.Commit:
    if job.record.status == Import.Status.UNDONE:
        return lambda: None
    progress(0.1, "Finding the results that it touched")
    # Saved at once, since after the removal nothing could tell.
    job.experiments.add(*Experiment.objects.filter(key__in=_touched(job.record)).exclude(status=Status.DRAFT))
    progress(0.7, "Removing the events")
    return partial(_finish, job, importing.remove_events(job.record))


def _touched(record: Import) -> list[str]:
    """The experiments that any of its users is in: their clicks count, and so does their history."""
    # Imported here to keep DuckDB out of the web processes.
    from analysis.engine import connect

    files, replayed = store.files_in(record.folder), importing.replayed_batches(record)
    if not ((files or replayed) and (stored := store.current())):
        return []
    with connect(settings.SCRATCH_DIR) as engine:
        engine.attach_files("events", stored.files)
        mended, values = "FROM events WHERE list_contains(CAST($batches AS VARCHAR[]), batch)", {"batches": replayed}
        users = f"SELECT user_id {mended}"
        if files:
            engine.attach_files("imported", files)
            users += " UNION SELECT user_id FROM imported"
        elif record.version is None:
            # Every row was rejected at first, so results have rested on it only since a replay.
            ((record.version,),) = engine.rows(f"SELECT min(arrival) {mended}", values)
            record.save(update_fields=["version"])
        sql = f"SELECT DISTINCT experiment FROM events SEMI JOIN ({users}) USING (user_id) WHERE experiment IS NOT NULL"
        return [key for (key,) in engine.rows(sql, values)]


def _finish(job: Undo, version: int | None) -> None:
    importing.mark_undone(job.record, job.actor)
    Undo.objects.filter(pk=job.pk).update(version=version)
    Upload.objects.filter(record=job.record).update(result_json="")
    for experiment in job.experiments.all():
        Export.objects.filter(snapshot__experiment=experiment, snapshot__store_version__gte=job.record.version).delete()
        request_refresh(experiment)
    transaction.on_commit(remove_expired, robust=True)
