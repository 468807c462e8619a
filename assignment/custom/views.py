from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.permissions import analyst_required
from assignment.custom import services
from assignment.custom.definition import validate
from assignment.custom.forms import MetricForm
from assignment.custom.listing import entries
from assignment.models import CustomMetric


def metric_list(request: HttpRequest) -> HttpResponse:
    found = entries().values()
    context = {
        "own": [entry for entry in found if entry.current and not entry.archived],
        "built_in": [entry for entry in found if not entry.current],
        "archived": [entry for entry in found if entry.archived],
    }
    return render(request, "assignment/metrics/list.html", context)


def detail(request: HttpRequest, key: str) -> HttpResponse:
    if (entry := entries().get(key)) is None:
        raise Http404
    return render(request, "assignment/metrics/detail.html", {"entry": entry, "metric": entry.metric})


@analyst_required
def create(request: Any) -> HttpResponse:
    form = MetricForm(request.POST or None, {})
    if saved := form.save(lambda definition: services.create_metric(definition, request.user), validate):
        return redirect(saved)
    return render(request, "assignment/metrics/form.html", {"form": form})


@analyst_required
def edit(request: Any, key: str) -> HttpResponse:
    custom = get_object_or_404(CustomMetric, key=key)
    current = custom.current()
    form = MetricForm(request.POST or None, current.definition | {"revision": current.number})
    if form.save(lambda changes: services.update_metric(custom, changes, request.user, form.seen), validate):
        return redirect(custom)
    return render(request, "assignment/metrics/form.html", {"form": form, "custom": custom})


@require_POST
@analyst_required
def archive(request: Any, key: str, archived: bool) -> HttpResponse:
    custom = services.set_archived(get_object_or_404(CustomMetric, key=key), archived, request.user)
    messages.success(request, f"{key} was {'archived' if archived else 'restored'}.")
    return redirect(custom)
