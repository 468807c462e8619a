"""Authentication of API calls."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from accounts.keys import find_key
from accounts.models import ApiKey, KeyRole


class KeyAuth(HttpBearer):
    """Lets in admin keys and keys with one of `roles`. With `query`, a browser key may also come as `?key=`."""

    def __init__(self, *roles: str, query: bool = False) -> None:
        super().__init__()
        self.roles = list(dict.fromkeys([*roles, KeyRole.ADMIN.value]))
        self.query = query

    def __call__(self, request: HttpRequest) -> ApiKey:
        return self.from_header_or_url(request.META, request.GET.get("key"))

    def from_header_or_url(self, environ: Mapping[str, Any], in_url: str | None) -> ApiKey:
        if not self.query or in_url is None or _bearer(environ) is not None:
            return self.from_header(environ)
        key = self.check(in_url)
        if key.role != KeyRole.BROWSER:
            raise HttpError(403, "Only a browser key may be sent in the URL. Use the Authorization header.")
        return key

    def authenticate(self, request: HttpRequest, token: str) -> ApiKey:
        return self.check(token)

    def from_header(self, environ: Mapping[str, Any]) -> ApiKey:
        if (secret := _bearer(environ)) is None:
            raise HttpError(401, "Send an API key in the header 'Authorization: Bearer KEY'.")
        return self.check(secret)

    def check(self, secret: str) -> ApiKey:
        key = find_key(secret)
        if key is None:
            raise HttpError(401, "This API key is unknown or revoked.")
        if key.role not in self.roles:
            raise HttpError(403, f"This key has the role {key.role}; the call needs {' or '.join(self.roles)}.")
        return key


def _bearer(environ: Mapping[str, Any]) -> str | None:
    scheme, _, secret = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None
