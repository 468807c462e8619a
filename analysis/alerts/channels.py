"""Sending one alert by e-mail or to the webhook."""

import json
import re
import smtplib
import ssl
from collections.abc import Callable
from html import escape
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from django.conf import settings
from django.core.mail import EmailMessage

from accounts.users import site_url
from analysis.models.alerts import Alert, Delivery

# Slack splits a longer message.
LONGEST_CHAT_BODY = 3500
# The places where a chat would see a mention, an address, a domain name or a Markdown link.
_ACTIVE = re.compile(r"(?<=[@#~])(?=\w)|(?<=:)(?=\S)|(?<=\w\.)(?=[^\W\d])|(?<=\])(?=\()")


class Undelivered(Exception):
    """Its message is safe to log and to show."""


def configured() -> list[str]:
    on = {
        Delivery.Channel.EMAIL: settings.EMAIL_HOST and settings.ALERT_EMAILS,
        Delivery.Channel.WEBHOOK: settings.WEBHOOK_URL,
    }
    return [channel for channel, is_on in on.items() if is_on]


def send(alert: Alert, channel: str) -> None:
    sender: Callable[[Alert], None] = _mail if channel == Delivery.Channel.EMAIL else _post
    try:
        sender(alert)
    except (OSError, HTTPException, ValueError) as error:
        raise Undelivered(_cause(error)) from None


def _mail(alert: Alert) -> None:
    subject = " ".join(f"[Tiebreak] {alert.title}".split())
    body = f"{alert.body}\n\n{site_url()}{alert.path}\n"
    EmailMessage(subject, body, to=settings.ALERT_EMAILS, headers={"Auto-Submitted": "auto-generated"}).send()


class _NoRedirects(HTTPRedirectHandler):
    """A redirected POST loses its body, and would then pass for delivered."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def _post(alert: Alert) -> None:
    body = alert.body if len(alert.body) <= LONGEST_CHAT_BODY else f"{alert.body[:LONGEST_CHAT_BODY]}…"
    text = f"{_inert(alert.title)}\n{_inert(body)}\n{site_url()}{alert.path}"
    message = json.dumps({"text": text, "mrkdwn": False, "unfurl_links": False}).encode()
    request = Request(settings.WEBHOOK_URL, message, {"Content-Type": "application/json", "User-Agent": "Tiebreak"})
    build_opener(_NoRedirects).open(request, timeout=settings.WEBHOOK_TIMEOUT).close()


def _inert(text: str) -> str:
    # Escaping stops Slack's <...> forms. Chats also link bare names, which a zero-width space breaks up.
    return escape(_ACTIVE.sub("\u200b", text), quote=False)


def _cause(error: object) -> str:
    """Never the error's own text, which may quote the webhook's address."""
    match error:
        case HTTPError():
            return f"The receiver answered HTTP {error.code}."
        case URLError():
            return _cause(error.reason)
        case TimeoutError():
            return "The receiver did not answer in time."
        case ssl.SSLError() | smtplib.SMTPNotSupportedError():
            return "No secure connection could be made. Check the receiver's certificate and its kind of TLS."
        case smtplib.SMTPAuthenticationError():
            return "The mail server refused the user name or password."
        case smtplib.SMTPResponseException():
            return f"The mail server answered {error.smtp_code}."
        case smtplib.SMTPRecipientsRefused():
            return "The mail server refused every recipient."
    return f"The receiver could not be reached ({type(error).__name__})."
