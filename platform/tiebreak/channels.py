"""Start-up checks of the variables for e-mail and the webhook. No message repeats a value, which may be secret."""

import re
from collections.abc import Iterator
from email.utils import parseaddr
from typing import Any

from django.conf import settings
from django.core import checks

_HOST = r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?"


def check_channels(**_: Any) -> list[checks.Error]:
    return [checks.Error(problem) for problem in _problems()]


def _problems() -> Iterator[str]:
    if settings.PUBLIC_URL and not re.fullmatch(_HOST, settings.PUBLIC_URL):
        yield "TIEBREAK_URL must be an address with no path, such as https://tiebreak.example.com."
    if settings.WEBHOOK_URL and not re.fullmatch(rf"{_HOST}([/?][!-~]*)?", settings.WEBHOOK_URL):
        yield "TIEBREAK_WEBHOOK_URL must be an http:// or https:// address, with no spaces and no user name."
    if settings.SMTP_SECURITY not in settings.SMTP_PORTS:
        yield "TIEBREAK_SMTP_SECURITY must be starttls, tls or none."
    elif not settings.EMAIL_PORT.isdecimal() or int(settings.EMAIL_PORT) >= 2**16:
        yield "TIEBREAK_SMTP_PORT must be a port number, such as 587."
    if settings.EMAIL_HOST and "@" not in parseaddr(settings.DEFAULT_FROM_EMAIL)[1]:
        yield "Set TIEBREAK_EMAIL_FROM to the sender's address, such as tiebreak@example.com."
    if settings.ALERT_EMAILS and not settings.EMAIL_HOST:
        yield "TIEBREAK_ALERT_EMAILS needs a mail server. Set TIEBREAK_SMTP_HOST."
    if not all("@" in address for address in settings.ALERT_EMAILS):
        yield "TIEBREAK_ALERT_EMAILS must be e-mail addresses, separated by commas."
