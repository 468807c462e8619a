"""The fragment that the data health page loads."""

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from ninja.errors import HttpError

from accounts.permissions import analyst_required, signed_in
from ingest import bodies
from ingest.errors import InputError
from ingest.rejections import overview, replay


def rejections(request: HttpRequest, **outcome: object) -> HttpResponse:
    context = overview.summary() | {"sample_length": overview.SAMPLE_LENGTH} | outcome
    return render(request, "ingest/rejections.html", context)


@analyst_required
def download(request: HttpRequest) -> StreamingHttpResponse:
    return as_file(request.GET.get("source"), request.GET.get("reason"))


def as_file(source: str | None, reason: str | None) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        replay.download(replay.waiting(source, reason)),
        content_type="application/x-ndjson",
        headers={"Content-Disposition": 'attachment; filename="rejected-events.jsonl"'},
    )


@require_POST
@analyst_required
def retry(request: HttpRequest) -> HttpResponse:
    return _told(request, replay.retry(replay.waiting(), signed_in(request)))


@require_POST
@analyst_required
def mend(request: HttpRequest) -> HttpResponse:
    if "file" not in request.FILES:
        return rejections(request, problem="Choose the corrected file first.")
    try:
        return _told(request, replay.mend(bodies.read(request.FILES["file"], replay.FILE_BYTES), signed_in(request)))
    except (InputError, HttpError) as error:
        return rejections(request, problem=str(error))


def _told(request: HttpRequest, replayed: replay.Replayed) -> HttpResponse:
    return rejections(request, replayed=replayed, still_rejected=replayed.still_rejected.most_common())
