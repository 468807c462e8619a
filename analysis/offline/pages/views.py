from urllib.parse import urlencode

from django.conf import settings
from django.core.paginator import Paginator
from django.db import transaction
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh
from msgspec.structs import replace

from accounts.permissions import analyst_required, signed_in
from analysis.ladder import services as ladder
from analysis.models import Evaluation, RankingChange, Tool
from analysis.offline.html import Summary, report_context
from analysis.offline.pages import downloads, services
from analysis.offline.pages.forms import FORMS, ToolForm
from analysis.offline.pages.planning import planner_query
from analysis.uploads import receiving
from analysis.uploads.views import go
from ingest.errors import InputError

PAGE_SIZE = 50


@require_safe
def evaluations(request: HttpRequest) -> HttpResponse:
    page = Paginator(Evaluation.objects.all(), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = [(each, Summary(brief).comparisons if (brief := each.brief()) else []) for each in page]
    tools = [(tool, FORMS[tool].about) for tool in Tool]
    return render(request, "analysis/offline/list.html", {"page": page, "rows": rows, "tools": tools})


@require_safe
@analyst_required
def new(request: HttpRequest, tool: str) -> HttpResponse:
    form = _form_of(tool)(initial=request.GET.dict())
    context = {"form": form, "tool": Tool(tool), "change": _change(request)}
    limits = {"limit_gb": receiving.UPLOAD_GB, "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES}
    return render(request, "analysis/offline/new.html", context | limits)


# The CSRF check reads the body, so it runs only once the files have somewhere to go.
@csrf_exempt
@require_POST
@analyst_required
def receive(request: HttpRequest, tool: str) -> HttpResponse:
    evaluation = Evaluation(tool=tool)
    try:
        receiving.expect(request, evaluation.folder)
        return _start(request, evaluation)
    except (InputError, OSError) as error:
        return render(request, "analysis/offline/refused.html", {"cause": receiving.cause_of(error)})
    finally:
        if evaluation.pk is None:
            services.remove_files(evaluation)


@csrf_protect
def _start(request: HttpRequest, evaluation: Evaluation) -> HttpResponse:
    """A refusal replaces only the form's notice, so that the chosen files stay chosen."""
    form, change = _form_of(evaluation.tool)(request.POST, request.FILES), _change(request)
    if not form.is_valid():
        return render(request, "analysis/offline/refused.html", {"form": form})
    form.fill(evaluation)
    with transaction.atomic():
        services.start(evaluation, signed_in(request))
        if change and evaluation.tool != Tool.CLICKS:
            ladder.attach(change, evaluation, signed_in(request))
    return go(request, evaluation)


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation, pk=pk)
    steps = list(evaluation.steps.select_related("change"))
    again = evaluation.options | ({"change": steps[0].change_id} if steps else {})
    context = {"evaluation": evaluation, "steps": steps, "again": urlencode(again)}
    if report := evaluation.report():
        plans = {name: query for name in report.verdicts if (query := planner_query(evaluation, name))}
        # The page has a button in place of the command.
        report = replace(report, facts=[fact for fact in report.facts if "tiebreak power" not in fact.text])
        context |= report_context(report) | {"plans": list(plans.items())}
    return render(request, "analysis/offline/detail.html", context)


@require_safe
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = Evaluation.objects.filter(pk=pk).first()
    if evaluation is None or evaluation.state == "idle":
        return HttpResponseClientRefresh()
    return render(request, "analysis/offline/progress.html", {"evaluation": evaluation})


@require_safe
def download(request: HttpRequest, pk: int, format: str) -> FileResponse:
    return downloads.download(get_object_or_404(Evaluation, pk=pk), format)


@require_POST
@analyst_required
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete(get_object_or_404(Evaluation, pk=pk), signed_in(request))
    return redirect("analysis:evaluations")


def _form_of(tool: str) -> type[ToolForm]:
    if tool not in FORMS:
        raise Http404
    return FORMS[tool]


def _change(request: HttpRequest) -> RankingChange | None:
    pk = request.GET.get("change", "")
    return get_object_or_404(RankingChange, pk=pk[:18]) if pk.isdecimal() else None
