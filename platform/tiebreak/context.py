"""What every template can use."""

from django.conf import settings
from django.http import HttpRequest


def command(request: HttpRequest) -> dict[str, str]:
    """It can hold the server's paths, so it is for pages behind the sign-in."""
    return {"command": settings.COMMAND}
