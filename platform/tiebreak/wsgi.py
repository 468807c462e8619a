"""The WSGI application."""

import sys
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.handlers import wsgi

from tiebreak import boot


class Request(wsgi.WSGIRequest):
    def __init__(self, environ: dict[str, Any]) -> None:
        super().__init__(environ)
        if not environ.get("CONTENT_LENGTH"):
            # Django would take a chunked body to be empty. Its limit on the size of a body still applies.
            self._stream: Any = wsgi.LimitedStream(environ["wsgi.input"], sys.maxsize)


class Handler(wsgi.WSGIHandler):
    request_class = Request


boot.setup()
import_module(settings.ROOT_URLCONF)  # Now, so that the first request is as quick as the rest.
application = Handler()
