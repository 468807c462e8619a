"""Asking for the metric checks, and running them in a worker."""

import msgspec
from django.conf import settings

from analysis import jobs
from analysis.models.validation import MetricChecks
from assignment.models import catalogue

TASK = "analysis.validation.tasks.check_metrics"
ONLY = 1


def request_checks() -> MetricChecks:
    job, _ = MetricChecks.objects.get_or_create(pk=ONLY)
    jobs.ask(job)
    jobs.wake(TASK, job)
    return job


def current_checks() -> MetricChecks:
    """The job, which is idle and unsaved if it was never asked for."""
    return MetricChecks.objects.filter(pk=ONLY).first() or MetricChecks()


def make_report(job: MetricChecks, progress: jobs.Progress) -> jobs.Commit:
    # Imported here to keep DuckDB and SciPy out of the web processes.
    from analysis.validation.checks import check_metrics
    from ingest import inbox, store

    progress(0, "Storing the newest events")
    inbox.drain()
    stored = store.current()
    report = check_metrics(stored.files if stored else [], list(catalogue().values()), progress, settings.SCRATCH_DIR)

    def save() -> None:
        MetricChecks.objects.filter(pk=job.pk).update(report_json=msgspec.json.encode(report).decode())

    return save
