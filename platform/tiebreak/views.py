"""The health check and the error pages."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from tiebreak.api import error_response


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    """Asks nothing of the database, since assignment goes on without it."""
    return JsonResponse({"status": "ok"})


def _error(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    if request.path.startswith(("/api/", "/ofrep/")):
        return error_response(status, message)
    # The navigation reads the session, which may be what failed or may not be set up yet.
    with_navigation = status in (403, 404)
    context = {"status": status, "title": title, "message": message}
    return HttpResponse(render_to_string("error.html", context, request if with_navigation else None), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request is malformed, too large, or for a host name that is not in TIEBREAK_ALLOWED_HOSTS."
    return _error(request, 400, "Bad request", message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 403, "Not allowed", str(exception) or "Your role does not allow this.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _error(request, 403, "This form has expired", "Go back, reload the page and send it again.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 404, "Not found", "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    return _error(request, 500, "Something went wrong", "The request failed. The server's log has the cause.")
