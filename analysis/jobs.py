"""Background work of any kind: asking for it, claiming it, and keeping its progress and failures.

The database records what is due. A task message only wakes a worker, so one that is lost or repeated does no harm.
"""

import logging
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, TypeVar

from celery import current_app
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from analysis.models import Job
from ingest import leases
from ingest.errors import InputError

J = TypeVar("J", bound=Job)
Progress = Callable[[float, str], None]
Commit = Callable[[], None]

FIRST_RETRY = timedelta(seconds=10)
LAST_RETRY = timedelta(hours=1)
PROGRESS_SECONDS = 0.5
LONGEST_ERROR = 1000

logger = logging.getLogger(__name__)


def ask(job: Job) -> None:
    """Make the job due now, even after a failure. `job.asked` is then this request's number."""
    with transaction.atomic():
        _row(job).update(asked=F("asked") + 1, not_before=timezone.now(), error="")
        job.refresh_from_db()


def wake(task: str, job: Job) -> None:
    # With the broker down the request still stands, and a sweep finds it.
    transaction.on_commit(lambda: current_app.send_task(task, [job.pk]), robust=True)


def due(kind: type[J]) -> QuerySet[J]:
    return kind._default_manager.filter(done__lt=F("asked"), not_before__lte=timezone.now()).order_by("not_before")


def run(kind: type[J], pk: int, work: Callable[[J, Progress], Commit]) -> None:
    """Do the job if it is due and nobody else is doing it.

    `work` runs outside any transaction and returns a function that saves its outcome. That is called only while this
    worker still holds the job.
    """
    with leases.hold(_lease_name(kind, pk)) as lease:
        if lease is None or (job := _claim(kind, pk)) is None:
            return
        try:
            _finish(job, lease, work(job, _reporter(job)))
        except leases.LeaseLost:
            logger.warning("%s passed to another worker", job)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in a Rust library is no Exception.
            logger.exception("%s failed", job)
            _fail(job, lease, error)


def record_crashes(kind: type[Job]) -> None:
    """Mark as failed the jobs whose worker died, which could not say so itself."""
    running = kind._default_manager.exclude(step="")
    for job in running.all():
        with leases.hold(_lease_name(kind, job.pk)) as lease:
            if lease:
                cause = f"The worker was stopped, or ran out of memory, at the step “{job.step}”."
                running.filter(pk=job.pk).update(progress=0, step="", error=cause)


def _lease_name(kind: type[Job], pk: int) -> str:
    return f"{kind._meta.label_lower}:{pk}"


def _row(job: Job) -> QuerySet[Any]:
    return type(job)._default_manager.filter(pk=job.pk)


@transaction.atomic
def _claim(kind: type[J], pk: int) -> J | None:
    job = due(kind).select_for_update().filter(pk=pk).first()
    if job:
        # Counted before the work, so that a job that kills its worker backs off too.
        job.attempts += 1
        _row(job).update(attempts=job.attempts, not_before=_retry_time(job), progress=0, step="Starting", error="")
    return job


def _retry_time(job: Job) -> datetime:
    return timezone.now() + min(FIRST_RETRY * 2 ** min(job.attempts - 1, 20), LAST_RETRY)


def _reporter(job: Job) -> Progress:
    last_time, last_step = 0.0, ""

    def report(fraction: float, step: str) -> None:
        nonlocal last_time, last_step
        if step != last_step or time.monotonic() - last_time >= PROGRESS_SECONDS:
            last_time, last_step = time.monotonic(), step
            # Once another worker has taken over, the row is no longer as it was claimed.
            _row(job).filter(done=job.done, attempts=job.attempts).update(progress=fraction, step=step)

    return report


@transaction.atomic
def _finish(job: Job, lease: leases.Held, commit: Commit) -> None:
    lease.confirm()
    commit()
    _row(job).update(done=job.asked, attempts=0, not_before=timezone.now(), progress=0, step="")


@transaction.atomic
def _fail(job: Job, lease: leases.Held, error: BaseException) -> None:
    lease.confirm()
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    _row(job).update(progress=0, step="")
    # A request made during this run gets a try of its own at once.
    _row(job).filter(asked=job.asked).update(error=cause[:LONGEST_ERROR], not_before=_retry_time(job))
