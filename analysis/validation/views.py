from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from accounts.permissions import analyst_required
from analysis.validation.page import report_context
from analysis.validation.services import current_checks, request_checks
from assignment.models import catalogue


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    job = current_checks()
    context = report_context(report, catalogue()) if (report := job.report()) else {}
    return render(request, "analysis/validation/page.html", context | {"job": job})


@require_safe
def progress(request: HttpRequest) -> HttpResponse:
    if (job := current_checks()).state == "idle":
        return HttpResponseClientRefresh()
    return render(request, "analysis/validation/progress.html", {"job": job})


@require_POST
@analyst_required
def run(request: HttpRequest) -> HttpResponse:
    request_checks()
    return redirect("analysis:metric_checks")
