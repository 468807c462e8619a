from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from accounts.permissions import analyst_required
from analysis.data_health.freshness import freshness
from analysis.data_health.page import span_context
from analysis.data_health.services import current_job, request_report


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    job = current_job()
    report = job.report()
    context = {"job": job, "report": report, "fresh": freshness(), "waits": not report or job.state != "idle"}
    if report:
        context |= span_context(report.span(request.GET.get("by")))
    return render(request, "analysis/data_health/page.html", context | {"shown": job.done})


@require_safe
def live(request: HttpRequest) -> HttpResponse:
    """The parts that are polled. A new report reloads only a page that was waiting for it."""
    job, shown, waits = current_job(), request.GET.get("shown", ""), "waits" in request.GET
    if waits and shown != str(job.done):
        return HttpResponseClientRefresh()
    context = {"job": job, "fresh": freshness(), "shown": shown, "waits": waits, "newer": shown != str(job.done)}
    return render(request, "analysis/data_health/live.html", context)


@require_POST
@analyst_required
def refresh(request: HttpRequest) -> HttpResponse:
    request_report()
    return redirect("analysis:data_health")
