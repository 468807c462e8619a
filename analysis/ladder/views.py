from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from accounts.permissions import analyst_required, signed_in
from analysis.ladder import agreement, services
from analysis.ladder.climb import ADVICE, Climb, changes_of, with_steps
from analysis.ladder.forms import ChangeForm, DropForm, attachable
from analysis.models import RankingChange, Rung
from assignment.models import Experiment
from assignment.writes import Conflict


@require_safe
def changes(request: HttpRequest) -> HttpResponse:
    climbs = [Climb(change) for change in with_steps()]
    context = {
        "rows": [
            (climb, [(rung, climb.readings.get(rung)) for rung in Rung], agreement.disagreements(climb.readings))
            for climb in climbs
        ],
        "rungs": list(Rung),
        "records": agreement.track_record(reversed(climbs)),
        "enough": agreement.ENOUGH,
    }
    return render(request, "analysis/ladder/list.html", context)


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    climb = Climb(get_object_or_404(with_steps(), pk=pk))
    offers = attachable() if signed_in(request).is_analyst else {}
    context = {
        "change": climb.change,
        "climb": climb,
        "rungs": [_rung(climb, rung) | {"offers": list(offers.get(rung, {}).items())} for rung in Rung],
        "test": climb.readings.get(Rung.TEST),
        "disagreements": agreement.disagreements(climb.readings),
    }
    return render(request, "analysis/ladder/detail.html", context)


def _rung(climb: Climb, rung: Rung) -> dict[str, Any]:
    passed = any(above in climb.readings for above in Rung.values[Rung.values.index(rung) :])
    return {
        "key": rung.value,
        "label": rung.label,
        "reading": climb.readings.get(rung),
        "attached": rung in climb.steps,
        "skipped": passed or bool(climb.ending),
        "advice": ADVICE[rung],
        "is_next": bool(climb.next and climb.next.place == rung),
    }


@require_safe
def of_experiment(request: HttpRequest, key: str) -> HttpResponse:
    found = changes_of(get_object_or_404(Experiment, key=key))
    return render(request, "analysis/ladder/links.html", {"changes": found})


@analyst_required
def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    change = None if pk is None else get_object_or_404(RankingChange, pk=pk)
    form = ChangeForm(request.POST or None, instance=change)
    if form.is_valid():
        return redirect(services.save(form.instance, signed_in(request)))
    return render(request, "analysis/ladder/form.html", {"form": form, "change": change})


@require_POST
@analyst_required
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete(get_object_or_404(RankingChange, pk=pk), signed_in(request))
    return redirect("analysis:ladder")


@require_POST
@analyst_required
def drop(request: HttpRequest, pk: int) -> HttpResponse:
    change, form = get_object_or_404(RankingChange, pk=pk), DropForm(request.POST)
    if form.is_valid():
        services.drop(change, form.cleaned_data["why"], signed_in(request))
    else:
        messages.error(request, str(form.errors["why"][0]))
    return redirect(change)


@require_POST
@analyst_required
def attach(request: HttpRequest, pk: int, rung: str) -> HttpResponse:
    change = get_object_or_404(RankingChange, pk=pk)
    if chosen := attachable().get(rung, {}).get(request.POST.get("source", "")):
        services.attach(change, chosen[0], signed_in(request), chosen[1])
    else:
        messages.error(request, "That cannot stand on this rung. Choose from the list.")
    return redirect(change)


@require_POST
@analyst_required
def detach(request: HttpRequest, pk: int, rung: str) -> HttpResponse:
    change = get_object_or_404(RankingChange, pk=pk)
    services.detach(change, rung, signed_in(request))
    return redirect(change)


@require_POST
@analyst_required
def draft(request: HttpRequest, pk: int, rung: str) -> HttpResponse:
    change = get_object_or_404(RankingChange, pk=pk)
    if rung not in (Rung.INTERLEAVING, Rung.TEST):
        raise Http404
    try:
        experiment = services.draft(change, rung, signed_in(request))
    except (ValidationError, Conflict) as error:
        messages.error(request, " ".join(error.messages) if isinstance(error, ValidationError) else str(error))
        return redirect(change)
    if not experiment.is_draft:
        return redirect(experiment)
    return redirect(f"{reverse('assignment:edit', args=[experiment.key])}?{Climb(change).planner_query}")
