"""Holds visitors on one page while the demo's past is being played, when every other would show a half-told story."""

from collections.abc import Callable

from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from tiebreak import paths

View = Callable[[HttpRequest], HttpResponse]


def middleware(view: View) -> View:
    if not paths.preparing().exists():
        raise MiddlewareNotUsed

    def respond(request: HttpRequest) -> HttpResponse:
        if request.path == "/healthz" or not paths.preparing().exists():
            return view(request)
        page = render_to_string("preparing.html", {"csrf_token": ""})
        return HttpResponse(page, headers={"Refresh": "2", "Cache-Control": "no-store"})

    return respond
