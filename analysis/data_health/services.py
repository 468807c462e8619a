"""Asking for the report, and making it in a worker."""

import time
from datetime import timedelta

import msgspec
from django.conf import settings
from django.utils import timezone

from analysis import jobs
from analysis.models import DataHealth
from ingest import inbox, store

TASK = "analysis.tasks.measure_data"
ONLY = 1
SHORTEST_WAIT = timedelta(minutes=1)
# Unasked reports wait this many times as long as they take, so that they use little of a worker at any size.
REST = 100


def current_job() -> DataHealth:
    """The job, which is idle and unsaved if it was never asked for."""
    return DataHealth.objects.filter(pk=ONLY).first() or DataHealth()


def request_report() -> DataHealth:
    job, _ = DataHealth.objects.get_or_create(pk=ONLY)
    jobs.ask(job)
    jobs.wake(TASK, job)
    return job


def ask_if_changed() -> None:
    job = DataHealth.objects.defer("report_json").filter(pk=ONLY).first() or DataHealth()
    wait = max(SHORTEST_WAIT, timedelta(seconds=REST * job.seconds))
    if job.state != "idle" or (job.checked_at and timezone.now() < job.checked_at + wait):
        return
    stored = store.current()
    if (stored.version if stored else None) != job.store_version:
        jobs.ask(DataHealth.objects.get_or_create(pk=ONLY)[0])


def make_report(job: DataHealth, progress: jobs.Progress) -> jobs.Commit:
    # Imported here to keep DuckDB out of the web processes.
    from analysis.data_health.measure import measure

    progress(0, "Storing the newest events")
    inbox.drain()
    job.checked_at, stored, began = timezone.now(), store.current(), time.monotonic()
    report = measure(stored.files, progress, settings.SCRATCH_DIR) if stored else None
    job.report_json, job.store_version = msgspec.json.encode(report).decode(), stored.version if stored else None
    job.seconds = time.monotonic() - began
    return lambda: job.save(update_fields=["report_json", "store_version", "checked_at", "seconds"])
