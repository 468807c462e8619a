"""POST /api/v1/events."""

import io
import logging
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import Router, Schema
from ninja.decorators import decorate_view
from pydantic import TypeAdapter

from accounts.auth import KeyAuth
from accounts.models import ApiKey
from accounts.replies import Environ, Reply
from ingest import bodies, fields, inbox, limits

logger = logging.getLogger(__name__)
router = Router(tags=["events"])
router.add_router("", "ingest.rejections.api.router")

_AUTH = KeyAuth("browser", "server", query=True)
_FLAG = TypeAdapter(bool)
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


def _cors(environ: Environ) -> dict[str, str]:
    return {
        "Access-Control-Allow-Origin": environ.get("HTTP_ORIGIN", "*"),
        "Access-Control-Allow-Credentials": "true",
        "Access-Control-Expose-Headers": "Retry-After",
        "Vary": "Origin",
    }


def _from_any_origin(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Safe because only a key, and never a cookie, authorises the call. Beacons always send credentials."""

    @wraps(view)
    def with_cors(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = view(request, *args, **kwargs)
        for name, value in _cors(request.META).items():
            response[name] = value
        return response

    return with_cors


@router.post(
    "/events",
    auth=_AUTH,
    response={202: Receipt},
    openapi_extra={"requestBody": _BODY},
)
@decorate_view(_from_any_origin)
def post_events(request: HttpRequest, stamp: bool = False) -> HttpResponse:
    """Log events, as a JSON array or JSON Lines, gzipped or not. A 202 means that the accepted ones are on disk.

    With `stamp`, an event with no `timestamp` gets the time of its arrival. That suits browsers, whose clocks may be
    wrong.
    """
    reply = _take(request.auth, request.META, request, stamp)  # type: ignore[attr-defined]
    return reply.response()


def handle(environ: Environ, body: bytes) -> Reply:
    """The same call without Django's middleware, and on a database connection that stays open."""
    query = dict(parse_qsl(environ.get("QUERY_STRING", ""), keep_blank_values=True))
    key = _AUTH.from_header_or_url(environ, query.get("key"))
    reply = _take(key, environ, io.BytesIO(body), _FLAG.validate_python(query.get("stamp", False)))
    return reply._replace(headers=(*reply.headers, *_cors(environ).items()))


def _take(key: ApiKey, environ: Environ, body: Any, stamp: bool) -> Reply:
    encoding = environ.get("HTTP_CONTENT_ENCODING", "identity")
    records = bodies.records(bodies.read(body, limits.REQUEST_BYTES, encoding))
    if stamp:
        now = {"timestamp": timezone.now().isoformat()}
        records = [now | record if isinstance(record, dict) else record for record in records]
    try:
        checked = inbox.accept(records, f"Key {key.name}")
    except DatabaseError as error:
        logger.error("Events could not be stored: %s", type(error).__name__)
        problem = {"error": "The events could not be stored. Send them again.", "fields": {}}
        return Reply(msgspec.json.encode(problem), 503, (("Retry-After", "5"),))
    rejected = [rejection._asdict() for rejection in checked.rejected]
    return Reply(msgspec.json.encode({"accepted": len(checked.events), "rejected": rejected}), 202)


@router.api_operation(["OPTIONS"], "/events", auth=None, include_in_schema=False)
@decorate_view(_from_any_origin)
def preflight_events(request: HttpRequest) -> HttpResponse:
    allowed = {
        "Access-Control-Allow-Methods": "POST",
        "Access-Control-Allow-Headers": "Authorization, Content-Type, Content-Encoding",
        "Access-Control-Max-Age": "86400",
    }
    return HttpResponse(status=204, headers=allowed)
