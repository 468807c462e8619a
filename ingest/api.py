"""POST /api/v1/events."""

import gzip
import io
import logging
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from ninja import Router, Schema
from ninja.decorators import decorate_view
from ninja.errors import HttpError

from accounts.auth import KeyAuth
from ingest import decoding, fields, inbox, limits
from ingest.errors import InputError
from ingest.sources import GZIP_MAGIC

logger = logging.getLogger(__name__)
router = Router(tags=["events"])

_EVENT = {
    "type": "object",
    "description": "Required for each type: "
    + "; ".join(f"`{kind}`: {', '.join(names)}" for kind, names in fields.REQUIRED.items())
    + ". An exposure also needs variant or teams. Any other type is an event of your own.",
    "required": list(fields.ALWAYS_REQUIRED),
    "properties": {name: {"description": f"Must be {kind.expected}."} for name, kind in fields.FIELDS.items()},
}
_SEARCH = {"user_id": "u1", "timestamp": "2026-12-07T10:00:00Z", "search_id": "s1"}
_EXAMPLE = [
    {"type": "search", **_SEARCH, "query": "red shoes", "results": ["d1", "d2"]},
    {"type": "click", **_SEARCH, "timestamp": "2026-12-07T10:00:05Z", "doc_id": "d2", "position": 2},
]
_EVENTS = {"type": "array", "items": _EVENT, "maxItems": limits.BATCH_EVENTS}
_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": _EVENTS, "example": _EXAMPLE},
        "application/x-ndjson": {"schema": {"type": "string"}},
    },
}


class RejectedEvent(Schema):
    index: int
    reason: str


class Receipt(Schema):
    accepted: int
    rejected: list[RejectedEvent]


def _from_any_origin(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Safe because only a key, and never a cookie, authorises the call. Beacons always send credentials."""

    @wraps(view)
    def with_cors(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = view(request, *args, **kwargs)
        response["Access-Control-Allow-Origin"] = request.headers.get("Origin", "*")
        response["Access-Control-Allow-Credentials"] = "true"
        response["Access-Control-Expose-Headers"] = "Retry-After"
        response["Vary"] = "Origin"
        return response

    return with_cors


@router.post(
    "/events",
    auth=KeyAuth("browser", "server", query=True),
    response={202: Receipt},
    openapi_extra={"requestBody": _BODY},
)
@decorate_view(_from_any_origin)
def post_events(request: HttpRequest, stamp: bool = False) -> HttpResponse:
    """Log events, as a JSON array or JSON Lines, gzipped or not. A 202 means that the accepted ones are on disk.

    With `stamp`, an event with no `timestamp` gets the time of its arrival. That suits browsers, whose clocks may be
    wrong.
    """
    records = _records(_body(request))
    if stamp:
        now = {"timestamp": timezone.now().isoformat()}
        records = [now | record if isinstance(record, dict) else record for record in records]
    try:
        checked = inbox.accept(records)
    except DatabaseError as error:
        logger.error("Events could not be stored: %s", type(error).__name__)
        problem = {"error": "The events could not be stored. Send them again.", "fields": {}}
        return JsonResponse(problem, status=503, headers={"Retry-After": "5"})
    rejected = [rejection._asdict() for rejection in checked.rejected]
    return JsonResponse({"accepted": len(checked.events), "rejected": rejected}, status=202)


@router.api_operation(["OPTIONS"], "/events", auth=None, include_in_schema=False)
@decorate_view(_from_any_origin)
def preflight_events(request: HttpRequest) -> HttpResponse:
    allowed = {
        "Access-Control-Allow-Methods": "POST",
        "Access-Control-Allow-Headers": "Authorization, Content-Type, Content-Encoding",
        "Access-Control-Max-Age": "86400",
    }
    return HttpResponse(status=204, headers=allowed)


def _body(request: HttpRequest) -> bytes:
    body = _read(request, limits.REQUEST_BYTES, "The request")
    if body.startswith(GZIP_MAGIC):
        try:
            body = _read(gzip.GzipFile(fileobj=io.BytesIO(body)), limits.DECOMPRESSED_BYTES, "The decompressed request")
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"The body is not valid gzip: {error}") from error
    elif request.headers.get("Content-Encoding", "identity").lower() not in ("identity", "gzip"):
        raise HttpError(415, "Content-Encoding must be gzip, or absent.")
    return body.removeprefix(BOM_UTF8).strip()


def _read(stream: Any, limit: int, what: str) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise HttpError(413, f"{what} is larger than {limit // limits.MB} MB. Send smaller batches.")
    return data


def _records(body: bytes) -> list[Any]:
    if not body:
        raise InputError("The body is empty. Send a JSON array of events, or JSON Lines.")
    if body.startswith(b"["):
        return _within_limit(decoding.parse_array(body))
    if isinstance(event := decoding.parse(body), dict):
        return [event]
    return [decoding.parse(line) for line in _within_limit([line for line in body.split(b"\n") if line.strip()])]


def _within_limit(events: list[Any]) -> list[Any]:
    if len(events) > limits.BATCH_EVENTS:
        raise HttpError(413, f"A request may hold at most {limits.BATCH_EVENTS:,} events. Send smaller batches.")
    return events
