"""HTTP to the server. Redirects are not followed, so the key goes nowhere else."""

import re
from contextlib import closing, suppress
from datetime import UTC, datetime
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import NamedTuple
from urllib.parse import urlsplit

REQUEST_SECONDS = 10
MAX_RETRY_AFTER_SECONDS = 300

_HINTS = {401: ": the key is unknown or revoked", 403: ": the key needs the server role", 404: ": check the URL"}


class Reply(NamedTuple):
    # 0 when there was no answer.
    status: int
    headers: Message
    body: bytes
    # For logs. It quotes nothing that was sent or received, so it cannot hold the key.
    summary: str

    @property
    def retry_after(self) -> float:
        """The seconds that the server asks for, given as a number or a date; else 0."""
        text, seconds = self.headers.get("Retry-After", "").strip(), 0.0
        with suppress(ValueError, TypeError, OverflowError):
            seconds = int(text) if text.isdigit() else (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()
        return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)


class Transport:
    def __init__(self, url: str, key: str) -> None:
        parts = urlsplit(str(url).strip())
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("The URL must be the server's address, such as https://tiebreak.example.com.")
        if not isinstance(key, str) or not re.fullmatch(r"[!-~]+", key.strip()):
            raise ValueError("The key must be the text that `tiebreak keys create NAME --role server` prints.")
        self._connection = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        self._address = parts.hostname, parts.port or self._connection.default_port
        self._root = parts.path.rstrip("/").removesuffix("/api/v1") + "/api/v1/"
        self._headers = {"Authorization": f"Bearer {key.strip()}", "User-Agent": "tiebreak-sdk-python"}

    def request(self, method: str, path: str, headers: dict[str, str], body: bytes | None = None) -> Reply:
        try:
            with closing(self._connection(*self._address, timeout=REQUEST_SECONDS)) as connection:
                connection.request(method, self._root + path, body, self._headers | headers)
                with connection.getresponse() as response:
                    summary = f"HTTP {response.status}{_HINTS.get(response.status, '')}"
                    return Reply(response.status, response.headers, response.read(), summary)
        except (OSError, HTTPException, ValueError) as error:
            return Reply(0, Message(), b"", type(error).__name__)
