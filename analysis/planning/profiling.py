"""Asking for profiles of the stored history, making them, and keeping them."""

import hashlib
from datetime import timedelta

import msgspec
from django.conf import settings
from django.db.models import F
from django.utils import timezone

from analysis import jobs
from analysis.models import Profiling
from analysis.planning.inputs import profiled
from analysis.planning.profile import Profile
from assignment.plan import Plan
from ingest.errors import InputError

TASK = "analysis.tasks.profile_history"
FRESH_FOR = timedelta(hours=6)
# Someone who has just been told that there is no history may be importing it.
EMPTY_FOR = timedelta(seconds=10)
KEPT_FOR = timedelta(days=7)
MOST_WAITING = 20


def request_profile(plan: Plan, trigger_rate: float | None) -> Profiling:
    """The job for this plan, asked again if it is old. Its last profile serves in the meantime."""
    plan_json, digest = _identity(plan, trigger_rate)
    if (job := Profiling.objects.filter(digest=digest).first()) is None:
        if Profiling.objects.filter(done__lt=F("asked"), error="").count() >= MOST_WAITING:
            raise InputError(f"{MOST_WAITING} other plans are waiting for a worker. Try again when they are done.")
        job, _ = Profiling.objects.get_or_create({"plan_json": plan_json, "trigger_rate": trigger_rate}, digest=digest)
    lifetime = FRESH_FOR if job.profile() else EMPTY_FOR
    if job.state == "idle" and (job.checked_at is None or job.checked_at < timezone.now() - lifetime):
        jobs.ask(job)
        jobs.wake(TASK, job)
    return job


def stored_profile(plan: Plan) -> Profile | None:
    job = Profiling.objects.filter(digest=_identity(plan, None)[1]).first()
    return job.profile() if job else None


def _identity(plan: Plan, trigger_rate: float | None) -> tuple[str, str]:
    plan_json = msgspec.json.encode(profiled(plan)).decode()
    return plan_json, hashlib.sha256(f"{plan_json}{trigger_rate}".encode()).hexdigest()


def make_profile(job: Profiling, progress: jobs.Progress) -> jobs.Commit:
    # Imported here to keep DuckDB out of the web processes.
    from analysis.planning.history import measure
    from ingest import inbox, store

    progress(0, "Storing the newest events")
    inbox.drain()
    stored = store.current()
    if stored and stored.version != job.store_version:
        plan = msgspec.json.decode(job.plan_json, type=Plan)
        profile = measure(stored.files, plan, job.trigger_rate, progress, settings.SCRATCH_DIR)
        job.profile_json, job.store_version = msgspec.json.encode(profile).decode(), stored.version
    job.checked_at = timezone.now()
    return lambda: job.save(update_fields=["profile_json", "store_version", "checked_at"])


def forget_unused() -> None:
    long_ago = timezone.now() - KEPT_FOR
    Profiling.objects.filter(created_at__lt=long_ago).exclude(checked_at__gte=long_ago).filter(step="").delete()
