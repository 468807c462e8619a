"""When an experiment is refreshed without being asked: hourly, and never if its result cannot have changed."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache

from django.utils import timezone

from analysis import jobs
from analysis.models import Refresh
from assignment.models import Experiment, Status
from ingest import store

HOUR = timedelta(hours=1)
SHORTEST_WAIT = timedelta(seconds=10)
# Clicks and dwell reports go on for a while after the last search that counts.
AFTERMATH = timedelta(days=1)


def ask_for_refreshes() -> None:
    stored = store.current()
    if stored is None:
        return
    unseen = Experiment.objects.exclude(status=Status.DRAFT).filter(refresh=None)
    Refresh.objects.bulk_create([Refresh(experiment=experiment) for experiment in unseen], ignore_conflicts=True)
    now, earliest_since = timezone.now(), cache(store.earliest_event_since)
    for job in Refresh.objects.select_related("experiment"):
        if job.state != "idle" or _waits(job, stored.version, now):
            continue
        if _may_have_changed(job, stored.version, earliest_since):
            jobs.ask(job)
        elif job.checked_version != stored.version:
            Refresh.objects.filter(pk=job.pk, done=job.done).update(checked_at=now, checked_version=stored.version)


def _has_unseen_change(job: Refresh) -> bool:
    return job.seen_update != job.experiment.updated_at


def _waits(job: Refresh, version: int, now: datetime) -> bool:
    if job.checked_at is None or _has_unseen_change(job):
        return False
    # The first effects are looked for eagerly at first, then less so, lest an idle experiment keep a worker busy.
    wait = HOUR if job.has_effects else min(max((job.checked_at - job.created_at) / 4, SHORTEST_WAIT), HOUR)
    if job.checked_version == version:
        wait = max(wait, HOUR / 2)  # With no new events, only sessions that close can change the result.
    return now < job.checked_at + wait


def _may_have_changed(job: Refresh, version: int, earliest_since: Callable[[int], datetime | None]) -> bool:
    if job.checked_version is None or job.has_open_sessions or _has_unseen_change(job):
        return True
    if job.checked_version == version:
        return False
    if job.experiment.stopped_at is None:
        return True
    earliest = earliest_since(job.checked_version)
    return earliest is not None and earliest < job.experiment.stopped_at + AFTERMATH
