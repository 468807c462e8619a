"""Authentication of API calls."""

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
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.authenticate(request, secret.strip())
        if not (self.query and "key" in request.GET):
            raise HttpError(401, "Send an API key in the header 'Authorization: Bearer KEY'.")
        key = self.authenticate(request, request.GET["key"])
        if key.role != KeyRole.BROWSER:
            raise HttpError(403, "Only a browser key may be sent in the URL. Use the Authorization header.")
        return key

    def authenticate(self, request: HttpRequest, token: str) -> ApiKey:
        key = find_key(token)
        if key is None:
            raise HttpError(401, "This API key is unknown or revoked.")
        if key.role not in self.roles:
            raise HttpError(403, f"This key has the role {key.role}; the call needs {' or '.join(self.roles)}.")
        return key
