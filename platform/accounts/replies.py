"""Replies that the fast path and Django's views can both send."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.http import HttpResponse

# A WSGI environment, which is also Django's `request.META`.
Environ = Mapping[str, Any]


class Reply(NamedTuple):
    """JSON, already encoded."""

    body: bytes
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()

    def response(self) -> HttpResponse:
        return HttpResponse(self.body, "application/json", self.status, headers=dict(self.headers))


class Tagged:
    """A body with its ETag."""

    def __init__(self, body: bytes, also_covers: bytes = b"") -> None:
        self.body = body
        self.etag = f'"{hashlib.sha256(body + also_covers).hexdigest()[:32]}"'

    def reply(self, environ: Environ) -> Reply:
        headers = (("ETag", self.etag), ("Cache-Control", "private, no-cache"))
        # The header may be a list, and a proxy that compresses puts W/ before the tag.
        unchanged = self.etag in environ.get("HTTP_IF_NONE_MATCH", "")
        return Reply(b"", 304, headers) if unchanged else Reply(self.body, 200, headers)
