"""What stands before Django, so that a search waits neither for middleware nor for the database."""

import io
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache
from http import HTTPStatus
from time import monotonic
from typing import Any

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from accounts.replies import Environ, Reply
from assignment.serving import assign, interleave, ofrep
from tiebreak.api import error_response

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]
Handlers = dict[str, Callable[[Environ, bytes], Reply]]

# POST calls that skip Django. A path that ends in a slash stands for those one level below it.
HANDLERS: Handlers = {
    "/api/v1/assign": assign.handle,
    "/api/v1/interleave": interleave.handle,
    ofrep.PATH: ofrep.handle,
    f"{ofrep.PATH}/": ofrep.handle,
}
FAST_BODY_BYTES = 1024 * 1024
# These answer from memory.
_NEVER_STUCK = (*HANDLERS, "/api/v1/definitions", "/api/features/", "/healthz")
STUCK_SECONDS = 2.0

_STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}
_HEADERS = (("Content-Type", "application/json"), ("X-Content-Type-Options", "nosniff"))


def fast_path(django: Application, handlers: Handlers = HANDLERS) -> Application:
    """A handler that raises leaves the request to Django's view of the same path, which words the error."""

    def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        handle = handlers.get(path) or handlers.get(path[: path.rfind("/") + 1])
        if not (handle and (size := _plain_post_size(environ))):
            return django(environ, start_response)
        body = environ["wsgi.input"].read(size)
        try:
            reply = handle(environ, body)
        except Exception:
            environ["wsgi.input"] = io.BytesIO(body)
        else:
            return _send(reply, start_response)
        return django(environ, start_response)

    return application


def _plain_post_size(environ: Environ) -> int:
    size = int(environ.get("CONTENT_LENGTH") or 0)
    plain = environ["REQUEST_METHOD"] == "POST" and size <= FAST_BODY_BYTES and _allowed(environ.get("HTTP_HOST", ""))
    return size if plain else 0


@lru_cache(64)
def _allowed(host: str) -> bool:
    domain, _ = split_domain_port(host)
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)


def _send(reply: Reply, start_response: Any) -> list[bytes]:
    start_response(_STATUS_LINES[reply.status], [*_HEADERS, *reply.headers])
    return [reply.body]


class Gate:
    """Keeps requests that are stuck on the database from taking every thread.

    Requests queue for a few places while the queue moves, and are turned away at once while it does not.
    """

    def __init__(self, django: Application, places: int) -> None:
        self._django = django
        self._places = threading.Semaphore(places)
        self._moved_at = monotonic()

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if environ["PATH_INFO"].startswith(_NEVER_STUCK):
            return self._django(environ, start_response)
        while not self._places.acquire(timeout=max(self._patience(), 0)):
            if self._patience() <= 0:
                busy = error_response(503, "The server is busy, or waiting for its database. Try again.")
                return _send(Reply(busy.content, 503, (("Retry-After", busy["Retry-After"]),)), start_response)
        self._moved_at = monotonic()
        try:
            return self._django(environ, start_response)
        finally:
            self._moved_at = monotonic()
            self._places.release()

    def _patience(self) -> float:
        return self._moved_at + STUCK_SECONDS - monotonic()
