"""Who may open which page."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast
from urllib.parse import urlsplit

from django.contrib.auth import middleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django_htmx.http import HttpResponseClientRedirect

from accounts.models import User

View = Callable[..., HttpResponseBase]


class LoginRequiredMiddleware(middleware.LoginRequiredMiddleware):
    def process_view(self, request: HttpRequest, view_func: View, view_args: Any, view_kwargs: Any) -> Any:
        if request.resolver_match and request.resolver_match.namespace == "api":
            return None  # The API checks keys itself.
        refusal = super().process_view(request, view_func, view_args, view_kwargs)
        if refusal and (page := request.headers.get("HX-Current-URL")):
            # htmx would swap the sign-in page into the middle of the one that asked.
            return HttpResponseClientRedirect(redirect_to_login(urlsplit(page).path).url)
        return refusal


def signed_in(request: HttpRequest) -> User:
    """The user of a page that needs a login."""
    return cast(User, request.user)


def _requires(allowed: Callable[[User], bool], message: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not (isinstance(request.user, User) and allowed(request.user)):
                raise PermissionDenied(message)
            return view(request, *args, **kwargs)

        return guarded

    return decorate


analyst_required = _requires(lambda user: user.is_analyst, "Only analysts and admins can do this.")
admin_required = _requires(lambda user: user.is_admin, "Only admins can do this.")
