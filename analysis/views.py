"""The results fragment of an experiment's page. It reads snapshots, never events."""

import math
from datetime import timedelta
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import retarget

from accounts.permissions import analyst_required, signed_in
from analysis.models import Refresh, Snapshot
from analysis.planning.measured import savings
from analysis.planning.outlook_words import saving_words
from analysis.planning.services import remaining
from analysis.presentation.page import result_context
from analysis.presentation.summary import Summary
from analysis.refresh import earlier_phases, refresh_of, request_refresh
from analysis.result import Result
from assignment.models import Experiment, Kind, Status
from ingest.errors import InputError

# Seconds between polls. An idle page with results does not poll, so that nothing moves under its reader.
POLL_SECONDS = {"queued": 1, "running": 1, "failed": 5}
WAITING_POLL_SECONDS = 3


@require_safe
def results(request: HttpRequest, key: str) -> HttpResponse:
    return _results(request, refresh_of(_started(key)))


@require_safe
def progress(request: HttpRequest, key: str) -> HttpResponse:
    return _progress(request, refresh_of(_started(key)))


@require_safe
def snapshot(request: HttpRequest, key: str, pk: int) -> HttpResponse:
    found = _snapshot(key, pk)
    context = _snapshot_context(found) | {"is_latest": refresh_of(found.experiment).latest_id == found.pk}
    return render(request, "analysis/snapshot.html", context)


@require_safe
def comparison(request: HttpRequest, key: str, pk: int, place: int) -> HttpResponse:
    """One variant of many, once it is unfolded."""
    context = _snapshot_context(_snapshot(key, pk))
    if place >= len(context["sections"]):
        raise Http404
    return render(request, "analysis/parts/comparison.html", context | {"section": context["sections"][place]})


@require_POST
@analyst_required
def refresh(request: HttpRequest, key: str) -> HttpResponse:
    return _progress(request, request_refresh(_started(key)))


def _started(key: str) -> Experiment:
    return get_object_or_404(Experiment.objects.exclude(status=Status.DRAFT), key=key)


def _snapshot(key: str, pk: int) -> Snapshot:
    return get_object_or_404(Snapshot.objects.select_related("experiment"), experiment__key=key, pk=pk)


def _progress(request: HttpRequest, job: Refresh) -> HttpResponse:
    """The progress bar alone, until there is a newer snapshot than the page shows."""
    if request.GET.get("shown", "") != str(job.latest_id or ""):
        return retarget(_results(request, job), "#results")
    return render(request, "analysis/parts/progress.html", _job_context(job))


def _results(request: HttpRequest, job: Refresh) -> HttpResponse:
    context: dict[str, Any] = _job_context(job) | {"may_refresh": signed_in(request).is_analyst}
    if job.latest:
        context |= _snapshot_context(job.latest)
        context["last_day"] = _last_day(job.latest, context["result"])
    if job.latest and job.experiment.is_interleaving:
        context["follow_ups"] = _follow_ups(job.experiment, context["result"])
    if job.latest and job.latest.phase > 1:
        context["phases"] = [(snapshot, Summary(snapshot.result())) for snapshot in earlier_phases(job.latest)]
    return render(request, "analysis/results.html", context)


def _snapshot_context(snapshot: Snapshot) -> dict[str, Any]:
    experiment = snapshot.experiment
    context = result_context(snapshot.result(), experiment.design["mde"])
    return context | {"experiment": experiment, "snapshot": snapshot, "on_demand": not context["unfolded"]}


def _last_day(latest: Snapshot, result: Result) -> int | None:
    """The day on which the plan is expected to end."""
    try:
        left = remaining(latest.experiment)
    except InputError:  # The workers are busy, and the page is whole without this.
        return None
    if not left or left.days is None or left.days == math.inf:
        return None
    passed = int(result.monitoring.days + (timezone.now() - latest.cutoff) / timedelta(days=1))
    return max(passed + int(left.days), result.monitoring.day or 1)


def _follow_ups(experiment: Experiment, result: Result) -> list[tuple[Experiment, str]]:
    """What the A/B tests that followed an interleaving experiment have shown of its saving."""
    return [
        (test, saving_words(saving))
        for test in experiment.sequels.filter(kind=Kind.AB).order_by("pk")
        if (snapshot := refresh_of(test).latest)
        for saving in savings(result, snapshot.result())
    ]


def _job_context(job: Refresh) -> dict[str, Any]:
    return {
        "experiment": job.experiment,
        "job": job,
        "shown": job.latest_id or "",
        "poll_seconds": POLL_SECONDS.get(job.state, None if job.has_effects else WAITING_POLL_SECONDS),
    }
