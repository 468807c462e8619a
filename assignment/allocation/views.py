from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.permissions import analyst_required
from assignment.allocation import layers, services
from assignment.allocation.explain import explain
from assignment.allocation.forms import AllocationForm, ExplainForm, HoldoutForm, LayerForm
from assignment.allocation.pictures import allocation_summary, layer_picture
from assignment.models import Experiment, Kind, Layer, Status
from assignment.services import create_experiment, running_holdout, update_experiment
from assignment.views import act
from assignment.writes import Conflict, require_unchanged


def overview(request: HttpRequest, **forms: object) -> HttpResponse:
    holdout = running_holdout()
    context = {
        "layers": [layer_picture(layer) for layer in Layer.objects.all()],
        "holdout": holdout,
        "sides": allocation_summary(holdout) if holdout else None,
        "other_holdouts": Experiment.objects.filter(kind=Kind.HOLDOUT).exclude(status=Status.RUNNING),
        "layer_form": LayerForm(prefix="layer"),
        "holdout_form": HoldoutForm(prefix="holdout"),
    }
    return render(request, "assignment/allocation/overview.html", context | forms)


@require_POST
@analyst_required
def create_layer(request: Any) -> HttpResponse:
    form = LayerForm(request.POST, prefix="layer")
    if layer := form.save(lambda definition: layers.create_layer(definition, request.user)):
        messages.success(request, f"The layer {layer.key} is ready. Choose it in an experiment's form.")
        return redirect("allocation:overview")
    return overview(request, layer_form=form)


@require_POST
@analyst_required
def delete_layer(request: Any, key: str) -> HttpResponse:
    try:
        layers.delete_layer(get_object_or_404(Layer, key=key), request.user)
    except Conflict as conflict:
        messages.error(request, str(conflict))
    return redirect("allocation:overview")


@require_POST
@analyst_required
def create_holdout(request: Any) -> HttpResponse:
    form = HoldoutForm(request.POST, prefix="holdout")
    if holdout := form.save(lambda definition: create_experiment(definition, request.user)):
        return redirect(holdout)
    return overview(request, holdout_form=form)


def explain_user(request: HttpRequest) -> HttpResponse:
    form = ExplainForm(request.GET)
    found = form.save(explain)
    known = Experiment.objects.select_related("layer", "holdout").in_bulk(list(found or {}), field_name="key")
    answers = [
        (known[key], each, allocation_summary(known[key])) for key, each in (found or {}).items() if key in known
    ]
    context = {"form": form, "answers": answers, "answered": found is not None}
    return render(request, "assignment/allocation/explain.html", context)


@analyst_required
def change(request: Any, key: str) -> HttpResponse:
    experiment = get_object_or_404(Experiment, key=key)
    if experiment.status != Status.RUNNING or not experiment.is_steerable:
        messages.error(request, f"The allocation of {key} cannot be changed here.")
        return redirect(experiment)
    form = AllocationForm(request.POST or None, experiment)
    changed = form.save(lambda changes: _apply(request, key, changes, form))
    if changed and (changed.course.phase == experiment.course.phase or "confirm" in request.POST):
        messages.success(request, f"The allocation of {key} is saved.")
        return redirect(experiment)
    return render(
        request, "assignment/allocation/change.html", {"form": form, "experiment": experiment, "new": changed}
    )


@transaction.atomic
def _apply(request: Any, key: str, changes: dict[str, Any], form: AllocationForm) -> Experiment:
    """A change that turns out to start a phase is undone, unless its author has seen the warning."""
    experiment = Experiment.objects.get(key=key)
    require_unchanged(experiment, form.seen, [*changes, "dropped"])
    phase = experiment.course.phase
    update_experiment(experiment, changes, request.user)
    if experiment.course.phase > phase and "confirm" not in request.POST:
        transaction.set_rollback(True)
    return experiment


def _step(service: Callable[..., object], outcome: str, *fields: str) -> Callable[..., Any]:
    @require_POST
    @analyst_required
    def view(request: HttpRequest, key: str) -> HttpResponse:
        return act(request, key, service, outcome, *(request.POST.get(name, "") for name in fields))

    return view


pause = _step(services.pause, "is paused. Everyone gets the default until it resumes.")
resume = _step(services.resume, "is running again. Everyone has the variant that they had.")
drop = _step(services.drop_variant, "has dropped the variant. Nobody else has moved.", "variant")
roll_out = _step(services.roll_out, "is rolled out.", "variant")
roll_back = _step(services.roll_back, "is rolled back. Everyone gets the default.")
set_override = _step(services.add_override, "has the override.", "user_id", "variant")
remove_override = _step(services.remove_override, "no longer has the override.", "user_id")
