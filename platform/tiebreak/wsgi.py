"""The WSGI application."""

import gc
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.handlers import wsgi
from django.db import Error, connections

from ingest.validation import check_records
from tiebreak import boot
from tiebreak.child import WEB_THREADS


class Request(wsgi.WSGIRequest):
    def __init__(self, environ: dict[str, Any]) -> None:
        super().__init__(environ)
        if not environ.get("CONTENT_LENGTH"):
            # Django would take a chunked body to be empty. Its limit on the size of a body still applies.
            self._stream: Any = wsgi.LimitedStream(environ["wsgi.input"], sys.maxsize)


class Handler(wsgi.WSGIHandler):
    request_class = Request


def _warm_up() -> None:
    from accounts.keys import known_keys
    from assignment.serving.published import published

    # Django and PyArrow load much on first use, which can take longer than a caller waits for an exposure to be logged.
    import_module(settings.ROOT_URLCONF)
    check_records(
        [{"type": "exposure", "user_id": "u", "timestamp": "2026-01-01T00:00:00Z", "experiment": "e", "variant": "v"}]
    )
    # The database may be down by the first request. If it is down now, that request tries again.
    with suppress(Error):
        published.get()
        known_keys.get()
    connections.close_all()


def _application() -> Any:
    from ingest.api import handle
    from tiebreak.front import Gate, fast_path

    # Events wait for the database, so their fast path is behind the gate.
    return fast_path(Gate(fast_path(Handler(), {"/api/v1/events": handle}), WEB_THREADS // 2))


boot.setup()
_warm_up()
application = _application()
# A large batch sets off full collections, which would otherwise walk every object of every loaded library.
gc.freeze()
