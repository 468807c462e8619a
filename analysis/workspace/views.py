from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from accounts.permissions import analyst_required
from analysis.workspace import listing
from analysis.workspace.checklist import checklist
from analysis.workspace.history import entries
from assignment import comments
from assignment.models import Comment, Experiment

PAGE_SIZE = 50
RECENT = 12


@require_safe
def experiment_list(request: HttpRequest) -> HttpResponse:
    form = listing.Filters(request.GET)
    page = Paginator(form.matches(), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"form": form, "page": page, "rows": listing.rows(page.object_list)}
    return render(request, "analysis/workspace/list.html", context | {"origin": request.build_absolute_uri("/")[:-1]})


@require_safe
def launch_checklist(request: HttpRequest, key: str) -> HttpResponse:
    experiment = get_object_or_404(Experiment, key=key)
    if not experiment.is_draft:
        return HttpResponseClientRefresh()
    checks = checklist(experiment)
    context = {"experiment": experiment, "checks": checks, "blocked": any(each.state == "blocked" for each in checks)}
    return render(request, "analysis/workspace/checklist.html", context)


@require_safe
def history(request: HttpRequest, key: str) -> HttpResponse:
    return _history(request, get_object_or_404(Experiment, key=key))


@require_POST
@analyst_required
def comment(request: Any, key: str) -> HttpResponse:
    experiment, form = get_object_or_404(Experiment, key=key), comments.CommentForm(request.POST)
    saved = form.save(lambda body: comments.add_comment(experiment, body, request.user))
    return _history(request, experiment, None if saved else form)


@require_POST
@analyst_required
def delete_comment(request: Any, key: str, number: int) -> HttpResponse:
    found = get_object_or_404(Comment, experiment__key=key, pk=number)
    if not (request.user.is_admin or found.author == request.user.username):
        raise PermissionDenied("Only its author or an admin can delete a comment.")
    comments.delete_comment(found, request.user)
    return _history(request, found.experiment)


def _history(request: HttpRequest, experiment: Experiment, form: comments.CommentForm | None = None) -> HttpResponse:
    found = entries(experiment)
    earlier = 0 if "all" in request.GET else max(len(found) - RECENT, 0)
    context = {"experiment": experiment, "entries": found[earlier:], "earlier": earlier}
    with timezone.override(settings.TEAM_TIME_ZONE):
        return render(request, "analysis/workspace/history.html", context | {"form": form or comments.CommentForm()})
