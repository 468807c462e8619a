from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST, require_safe

from accounts.permissions import analyst_required, signed_in
from analysis.exports.downloads import find_export, results_file, users_file
from analysis.exports.formats import MEDIA_TYPES, Format
from analysis.exports.services import request_export, unexpired
from analysis.models import Export, Snapshot

LABELS = {"csv": "CSV", "parquet": "Parquet"}


@require_safe
def results(request: HttpRequest, pk: int, format: Format) -> FileResponse:
    return results_file(_snapshot(pk, format), format)


@require_safe
@analyst_required
def state(request: HttpRequest, pk: int, format: Format) -> HttpResponse:
    export = unexpired().filter(snapshot=_snapshot(pk, format), format=format).first()
    return _control(request, pk, format, export)


@require_POST
@analyst_required
def prepare(request: HttpRequest, pk: int, format: Format) -> HttpResponse:
    export = request_export(_snapshot(pk, format), format, signed_in(request))
    return _control(request, pk, format, export)


@require_safe
@analyst_required
def download(request: HttpRequest, pk: int) -> FileResponse:
    return users_file(find_export(pk))


def _control(request: HttpRequest, pk: int, format: Format, export: Export | None) -> HttpResponse:
    context = {"pk": pk, "format": format, "label": LABELS[format], "export": export}
    return render(request, "analysis/exports/users.html", context)


def _snapshot(pk: int, format: str) -> Snapshot:
    if format not in MEDIA_TYPES:
        raise Http404("The formats are csv and parquet.")
    return get_object_or_404(Snapshot, pk=pk)
