"""The weekly review, and the decision fragment that it shares with the results page."""

from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import HttpResponseClientRefresh

from accounts.permissions import analyst_required, signed_in
from analysis.models import Snapshot
from analysis.refresh import refresh_of
from analysis.review import decisions, weeks
from analysis.review.forms import DecisionForm
from analysis.review.page import review_context
from assignment.models import Experiment, Status
from assignment.writes import Conflict
from ingest.errors import InputError


@require_safe
def review(request: HttpRequest) -> HttpResponse:
    try:
        found = weeks.find(request.GET.get("week", ""))
    except (InputError, Http404) as error:
        messages.warning(request, f"{error} This is the current review.")
        return redirect("analysis:review")
    context = review_context(found, whole="all" in request.GET)
    context["may_decide"] = signed_in(request).is_analyst and not found.frozen
    with timezone.override(ZoneInfo(found.time_zone)):
        return render(request, "analysis/review/page.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def decision(request: HttpRequest, key: str) -> HttpResponse:
    """`?snapshot=` names the one on the reader's screen, and is empty if there is none. `?open` unfolds the form."""
    experiment = get_object_or_404(Experiment.objects.exclude(status=Status.DRAFT), key=key)
    snapshot = _seen(experiment, request.GET.get("snapshot"))
    if request.method == "POST":
        return _decide(request, experiment, snapshot)  # type: ignore[return-value]
    return _fragment(request, DecisionForm(experiment, snapshot), snapshot)


@analyst_required
def _decide(request: HttpRequest, experiment: Experiment, snapshot: Snapshot | None) -> HttpResponse:
    form = DecisionForm(experiment, snapshot, request.POST)
    if not form.is_valid():
        return _fragment(request, form, snapshot)
    try:
        made = decisions.record(experiment, signed_in(request), snapshot=snapshot, **form.arguments())
    except Conflict as conflict:
        form.add_error(None, f"{conflict} Yours has not been recorded.")
    except ValidationError as error:
        for field, texts in error.message_dict.items():
            form.add_error(field if field in form.fields else None, texts[0])
    else:
        done = {"stop": " It has stopped.", "roll_out": " It is rolled out."}.get(form.cleaned_data["action"], "")
        messages.success(request, f"Decided on {experiment.key}: {made}.{done}")
        return HttpResponseClientRefresh() if "HX-Request" in request.headers else redirect(experiment)
    return _fragment(request, form, snapshot)


def _seen(experiment: Experiment, number: str | None) -> Snapshot | None:
    if number is None:
        return refresh_of(experiment).latest
    if number and not (number.isdecimal() and len(number) < 19):
        raise Http404
    return get_object_or_404(experiment.snapshots, pk=int(number)) if number else None


def _fragment(request: HttpRequest, form: DecisionForm, snapshot: Snapshot | None) -> HttpResponse:
    experiment, latest = form.experiment, refresh_of(form.experiment).headline()
    history = list(
        experiment.decisions.select_related("snapshot").defer("snapshot__result_json", "snapshot__plan_json")
    )
    shown = {outcome.variant: outcome.verdict for outcome in latest.outcomes} if latest else {}
    context = {
        "experiment": experiment,
        "snapshot": snapshot,
        "form": form,
        "history": history,
        "overtaken": latest if shown != form.verdicts else None,
        "inline": "open" in request.GET,
        "may_decide": signed_in(request).is_analyst,
    }
    with timezone.override(ZoneInfo(settings.TEAM_TIME_ZONE)):
        return render(request, "analysis/review/decision.html", context)
