from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from accounts.permissions import analyst_required, signed_in
from analysis.models import Upload
from analysis.presentation.page import result_context
from analysis.uploads import experiments, receiving, services, undoing
from analysis.uploads.page import Confirmation, Page
from assignment.models import Experiment
from assignment.writes import Conflict
from ingest.errors import InputError
from ingest.models import Import

PAGE_SIZE = 50


@require_safe
def imports(request: HttpRequest) -> HttpResponse:
    page = Paginator(Import.objects.select_related("undo"), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = [(record, undoing.state_of(record)) for record in page]
    context = {
        "page": page,
        "rows": rows,
        "busy": any(state in ("reading", "undoing") for _, state in rows),
        "unfinished": Upload.objects.exclude(stage=Upload.Stage.DONE).order_by("-pk"),
        "limit_gb": receiving.UPLOAD_GB,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render(request, "analysis/uploads/list.html", context)


# The CSRF check reads the body, so it runs only once the files have somewhere to go.
@csrf_exempt
@require_POST
@analyst_required
def receive(request: HttpRequest) -> HttpResponse:
    upload = Upload(owner=signed_in(request), names=[])
    try:
        upload.names = receiving.expect(request, upload.folder)
        return _create(request, upload)
    except (InputError, OSError) as error:
        messages.error(request, upload.without_paths(receiving.cause_of(error)))
        return go(request, "analysis:imports")
    finally:
        if upload.pk is None:
            services.remove_files(upload)


@csrf_protect
def _create(request: HttpRequest, upload: Upload) -> HttpResponse:
    if len(request.FILES.getlist("files")) != len(upload.names) or not upload.names:
        raise InputError("No complete file arrived. Choose one or more files.")
    services.create(upload)
    return go(request, upload)


def go(request: HttpRequest, to: Any) -> HttpResponse:
    response = redirect(to)
    return HttpResponseClientRedirect(response.url) if request.headers.get("HX-Request") else response


@require_http_methods(["GET", "HEAD", "POST"])
@analyst_required
def upload(request: HttpRequest, key: UUID) -> HttpResponse:
    upload = get_object_or_404(Upload, key=key)
    if upload.stage == Upload.Stage.DONE:
        return _land(request, upload)
    if upload.stage == Upload.Stage.IMPORTING:
        return render(request, "analysis/uploads/importing.html", {"upload": upload})
    try:
        page = Page(upload, request.POST or None)
        if request.POST and (message := page.submit(signed_in(request))) is not None:
            messages.info(request, message)
            return redirect(upload)
    except (InputError, Conflict) as error:
        messages.error(request, upload.without_paths(str(error)))
        return redirect(upload if request.POST else "analysis:imports")
    context = {"upload": upload, "page": page, "form": page.form, "confirmation": page.confirmation}
    return render(request, "analysis/uploads/preview.html", context)


def _land(request: HttpRequest, upload: Upload) -> HttpResponse:
    """On the results, if there is one experiment, and otherwise on the import's page, which links to them."""
    record, found = upload.record, _experiments(upload)
    assert record
    if upload.repeat:
        messages.info(request, f"These files were imported before, as import {record.pk}, so nothing was added.")
    elif upload.table is None:
        say = messages.warning if record.rejected else messages.success
        say(request, f"Imported {record.accepted:,} events. Rows rejected: {record.rejected:,}.")
    return redirect(found[0]) if len(found) == 1 else redirect("analysis:import", record.pk)


def _experiments(upload: Upload) -> list[Experiment]:
    survey = upload.survey()
    return list(experiments.defined(survey.experiments)) if survey and upload.table is None else []


@require_safe
@analyst_required
def progress(request: HttpRequest, key: UUID) -> HttpResponse:
    upload = get_object_or_404(Upload, key=key)
    if request.GET.get("stage") != upload.stage or request.GET.get("shown") != str(upload.asked):
        return HttpResponseClientRefresh()
    return render(request, "analysis/uploads/found.html", {"upload": upload, "confirmation": Confirmation(upload)})


@require_POST
@analyst_required
def discard(request: HttpRequest, key: UUID) -> HttpResponse:
    try:
        services.discard(get_object_or_404(Upload, key=key))
    except Conflict as error:
        messages.error(request, str(error))
    return redirect("analysis:imports")


@require_safe
def detail(request: HttpRequest, number: int) -> HttpResponse:
    record = get_object_or_404(Import, pk=number)
    context: dict[str, Any] = {"record": record, "state": undoing.state_of(record)}
    if first := record.uploads.order_by("pk").first():
        context |= {"experiments": _experiments(first)} | (result_context(found) if (found := first.result()) else {})
    return render(request, "analysis/uploads/detail.html", context)


@require_POST
@analyst_required
def undo(request: HttpRequest, number: int) -> HttpResponse:
    try:
        undoing.request_undo(get_object_or_404(Import, pk=number), signed_in(request))
    except Conflict as error:
        messages.error(request, str(error))
    return redirect("analysis:imports")
