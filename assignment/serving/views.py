"""The addresses that other products' clients expect. A key lets a call in, and never a cookie."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST
from ninja.errors import HttpError

from accounts.auth import KeyAuth
from assignment.serving import ofrep
from assignment.serving.published import published

_READER = KeyAuth("client", "server")
_CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "*",
    "Access-Control-Expose-Headers": "ETag",
    "Access-Control-Max-Age": "86400",
}


@login_not_required
@csrf_exempt
@require_http_methods(["GET", "HEAD", "OPTIONS"])
def features(request: HttpRequest, key: str) -> HttpResponse:
    response = HttpResponse(status=204) if request.method == "OPTIONS" else _payload(request, key)
    for name, value in _CORS.items():
        response[name] = value
    return response


def _payload(request: HttpRequest, key: str) -> HttpResponse:
    try:
        _READER.check(key)
    except HttpError as error:
        status = 400 if error.status_code == 401 else error.status_code  # As GrowthBook answers an unknown key.
        return JsonResponse({"status": status, "error": error.message, "fields": {}}, status=status)
    return published.get().for_growthbook.reply(request.META).response()


@login_not_required
@csrf_exempt
@require_POST
def flags(request: HttpRequest, key: str = "") -> HttpResponse:
    return ofrep.handle(request.META, request.body).response()
