import hashlib

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ingest import live


def live_events(request: HttpRequest, key: str) -> HttpResponse:
    """The page that asks names the variants and the trigger, since this app knows no experiments."""
    now = live.look(key, request.GET.getlist("variant"), request.GET.get("trigger"))
    version = hashlib.sha256(repr(now).encode()).hexdigest()[:16]
    if version == request.GET.get("seen"):
        return HttpResponse(status=204)  # A swap would undo the reader's selection and scrolling.
    return render(request, "ingest/live.html", {"live": now, "version": version})
