"""The HTTP API: every app's endpoints, and the one shape that errors have."""

from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import NON_FIELD_ERRORS, RequestDataTooBig, ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, Swagger, errors

from accounts.auth import KeyAuth
from accounts.models import KeyRole
from assignment.writes import Conflict
from ingest.errors import InputError


def error_response(status: int, message: str, fields: dict[str, str] | None = None) -> JsonResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}.get(status)
    return JsonResponse({"error": message, "fields": fields or {}}, status=status, headers=headers)


def _login_or_key(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    any_key = KeyAuth(*KeyRole.values)

    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        try:
            if not request.user.is_authenticated:
                any_key(request)
        except errors.HttpError as error:
            if "text/html" in request.headers.get("Accept", ""):
                return redirect_to_login(request.path)
            return _refused(request, error)
        return view(request, **kwargs)

    return guarded


api = NinjaAPI(
    title="Tiebreak",
    version=version("tiebreak"),
    urls_namespace="api",
    auth=KeyAuth(),  # An endpoint that names no roles is for admin keys.
    docs=Swagger({"validatorUrl": None}),
    docs_decorator=_login_or_key,
)
api.add_router("", "ingest.api.router")
api.add_router("", "assignment.api.router")
api.add_router("", "assignment.serving.api.router")
api.add_router("", "analysis.api.router")


def _invalid(fields: dict[str, str]) -> HttpResponse:
    general = [fields.pop(NON_FIELD_ERRORS)] if NON_FIELD_ERRORS in fields else []
    return error_response(422, "; ".join(general + [f"{name}: {text}" for name, text in fields.items()]), fields)


@api.exception_handler(errors.HttpError)
def _refused(request: HttpRequest, error: Any) -> HttpResponse:
    return error_response(error.status_code, error.message)


@api.exception_handler(errors.ValidationError)
def _wrong_shape(request: HttpRequest, error: Any) -> HttpResponse:
    return _invalid({_field_name(problem["loc"]): problem["msg"] for problem in error.errors})


def _field_name(location: tuple[str | int, ...]) -> str:
    # In a body, the second part is the name of the view's argument, which callers never see.
    source, *path = location
    return ".".join(map(str, path[1:] if source == "body" else path)) or str(source)


@api.exception_handler(ValidationError)
def _wrong_value(request: HttpRequest, error: Any) -> HttpResponse:
    messages = error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}
    return _invalid({name: " ".join(texts) for name, texts in messages.items()})


@api.exception_handler(InputError)
def _unusable(request: HttpRequest, error: Any) -> HttpResponse:
    return error_response(400, str(error))


@api.exception_handler(Http404)
def _missing(request: HttpRequest, error: Any) -> HttpResponse:
    return error_response(404, str(error) or "Not found.")


@api.exception_handler(Conflict)
def _conflicting(request: HttpRequest, error: Any) -> HttpResponse:
    return error_response(409, str(error))


@api.exception_handler(RequestDataTooBig)
def _too_big(request: HttpRequest, error: Any) -> HttpResponse:
    return error_response(413, "The request body is too large. Send it in parts.")
