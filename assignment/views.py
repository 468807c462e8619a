from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.audit import Actor
from accounts.permissions import analyst_required
from assignment import sequels, services
from assignment.allocation.pictures import allocation_summary
from assignment.fields import EditForm
from assignment.forms import NEW, NEW_INTERLEAVING, ExperimentForm, NotesForm
from assignment.models import Experiment
from assignment.summary import plan_summary
from assignment.triggers import QUERY_FIELDS
from assignment.writes import Conflict, require, require_unchanged


def detail(request: HttpRequest, key: str) -> HttpResponse:
    experiment = get_object_or_404(Experiment, key=key)
    context = {"experiment": experiment, "plan": plan_summary(experiment), "allocation": allocation_summary(experiment)}
    return render(request, "assignment/detail.html", context)


@analyst_required
def create(request: Any, key: str | None = None) -> HttpResponse:
    """With a key, the form starts as a clone of that experiment."""
    source = get_object_or_404(Experiment, key=key) if key else None
    fresh = NEW_INTERLEAVING if request.GET.get("kind") == "interleaving" else NEW
    if request.GET.get("trigger") == "rankings" and fresh is NEW:
        fresh = NEW | {"trigger": {"kind": "rankings"}}
    cloned = sequels.cloned_definition(source) if source else {}
    form = ExperimentForm(request.POST or None, (cloned or fresh) | {"owner": request.user.username})
    if saved := form.save(
        lambda typed: services.create_experiment(cloned | typed, request.user),
        lambda typed: services.check(cloned | typed),
    ):
        return redirect(saved)
    return render(request, "assignment/form.html", {"form": form, "source": source, "query_fields": QUERY_FIELDS})


@analyst_required
def edit(request: Any, key: str) -> HttpResponse:
    # Someone else may have renamed the draft while this form was open.
    renamed = Experiment.objects.filter(changes__fields__key__0=key)
    experiment = Experiment.objects.filter(key=key).first() or renamed.first()
    if experiment is None:
        raise Http404
    shown = experiment.definition() | {"revision": experiment.revision}
    # A whole form that was opened before someone started the experiment is still shown, so that nothing typed is lost.
    if experiment.is_draft or "key" in request.POST:
        form: NotesForm = ExperimentForm(request.POST or None, shown)
        template = "assignment/form.html"
    else:
        form = NotesForm(request.POST or None, shown, "pause_on_harm" in services.editable_fields(experiment))
        template = "assignment/notes.html"
    if saved := form.save(
        lambda changes: _save_edit(experiment, changes, form.seen, request.user),
        lambda changes: services.check(experiment.definition() | changes, experiment),
    ):
        return redirect(saved)
    return render(request, template, {"form": form, "experiment": experiment, "query_fields": QUERY_FIELDS})


def _save_edit(experiment: Experiment, changes: dict[str, Any], seen: int | None, actor: Actor) -> Experiment:
    if "key" in changes:
        # On a running experiment, its traffic or weights would start a phase with no warning.
        require(experiment, ["draft"], "Only a draft can be edited in full")
    require_unchanged(experiment, seen, changes)
    return services.update_experiment(experiment, changes, actor)


@require_POST
@analyst_required
def start(request: HttpRequest, key: str) -> HttpResponse:
    return act(request, key, services.start_experiment, "is running. Its plan is now frozen.")


@require_POST
@analyst_required
def stop(request: HttpRequest, key: str) -> HttpResponse:
    return act(request, key, services.stop_experiment, "has stopped. Later searches do not count.")


@require_POST
@analyst_required
def delete(request: HttpRequest, key: str) -> HttpResponse:
    return act(request, key, services.delete_experiment, "was deleted.")


@require_POST
@analyst_required
def interleaving_aa(request: HttpRequest, key: str) -> HttpResponse:
    return act(request, key, sequels.start_aa_run, "is running. Your service needs no change for it.")


@require_POST
@analyst_required
def follow_up(request: HttpRequest, key: str) -> HttpResponse:
    return act(request, key, sequels.draft_follow_up, f"follows {key}.", request.POST.get("winner", ""))


def act(request: HttpRequest, key: str, service: Callable[..., Any], outcome: str, *arguments: str) -> HttpResponse:
    """Goes on to the experiment that the service returns, which may be a new one."""
    experiment = get_object_or_404(Experiment, key=key)
    try:
        require_unchanged(experiment, EditForm(request.POST).seen)
        experiment = service(experiment, *arguments, request.user) or experiment
    except Conflict as conflict:
        messages.error(request, str(conflict))
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, f"{experiment.key} {outcome}")
    return redirect(experiment if experiment.pk else "assignment:list")
