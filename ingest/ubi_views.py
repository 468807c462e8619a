"""The addresses that ubi.js posts to. A key lets a call in, and never a cookie."""

import logging
from dataclasses import replace

import numpy as np
from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from ninja.errors import HttpError

from accounts.auth import KeyAuth
from ingest import bodies, inbox, limits, rejections
from ingest.errors import InputError
from ingest.mapping import Mapping, ubi

logger = logging.getLogger(__name__)

_AUTH = KeyAuth("browser", "server", query=True)
_CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Authorization, *",
    "Access-Control-Expose-Headers": "Retry-After",
    "Access-Control-Max-Age": "86400",
}


@login_not_required
@csrf_exempt
@require_http_methods(["POST", "OPTIONS"])
def documents(request: HttpRequest, key: str | None = None) -> HttpResponse:
    """ubi.js appends to a base address and sends no header of ours, so its key can only go in the path."""
    if request.method == "OPTIONS":
        return HttpResponse(status=204, headers=_CORS)
    try:
        return _take(request, key or request.GET.get("key"))
    except HttpError as error:
        return _refusal(error.status_code, error.message)
    except InputError as error:
        return _refusal(400, str(error))
    except DatabaseError as error:
        logger.error("UBI documents could not be stored: %s", type(error).__name__)
        return _refusal(503, "The documents could not be stored. Send them again.")


def _take(request: HttpRequest, key_in_url: str | None) -> HttpResponse:
    key = _AUTH.from_header_or_url(request.META, key_in_url)
    encoding = request.headers.get("Content-Encoding", "identity")
    records = bodies.records(bodies.read(request, limits.REQUEST_BYTES, encoding))
    checked = replace(ubi.convert(records, np.arange(len(records))), source=f"Key {key.name} (UBI)")
    with transaction.atomic():
        inbox.put(checked)
        rejections.keep(checked.source, checked, Mapping(dialect="ubi"))
    rejected = [rejection._asdict() for rejection in checked.rejected]
    receipt = {"accepted": len(checked.events), "rejected": rejected, "skipped": checked.skipped}
    return JsonResponse(receipt, status=202, headers=_CORS)


def _refusal(status: int, message: str) -> HttpResponse:
    advice = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}.get(status, {})
    return JsonResponse({"error": message, "fields": {}}, status=status, headers=_CORS | advice)
