"""Rejected events, for admin keys."""

from datetime import date
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from ninja import Router, Schema

from ingest import bodies
from ingest.models import RejectedEvents
from ingest.rejections import overview, replay, views

router = Router(tags=["events"])
_LINES = {"required": True, "content": {"application/x-ndjson": {"schema": {"type": "string"}}}}


class RejectedCount(Schema):
    day: date
    source: str
    reason: str
    count: int
    mended: int


class ReplayOutcome(Schema):
    mended: int
    already_mended: int
    unknown: int
    still_rejected: dict[str, int]


@router.get("/rejections", response=list[RejectedCount])
def count_rejections(request: HttpRequest, since: date | None = None) -> QuerySet[RejectedEvents]:
    """Exact counts by UTC day, source and reason. By default, of the last 30 days."""
    return overview.counts(since)


@router.get("/rejections/events")
def download_rejections(
    request: HttpRequest, source: str | None = None, reason: str | None = None
) -> StreamingHttpResponse:
    """The kept events that are not yet mended, as JSON Lines."""
    return views.as_file(source, reason)


@router.post("/rejections/events", response=ReplayOutcome, openapi_extra={"requestBody": _LINES})
def mend_rejections(request: Any) -> replay.Replayed:
    """Replay a download whose events were corrected. No event is accepted twice."""
    return replay.mend(bodies.read(request, replay.FILE_BYTES), request.auth)


@router.post("/rejections/retry", response=ReplayOutcome)
def retry_rejections(request: Any, source: str | None = None, reason: str | None = None) -> replay.Replayed:
    """Replay the kept events as they are."""
    return replay.retry(replay.waiting(source, reason), request.auth)
