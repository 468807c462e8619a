"""The thread that keeps the definitions current."""

import json
import logging
import random
import threading
from collections.abc import Callable

from tiebreak_sdk.evaluation import Definitions
from tiebreak_sdk.transport import Transport

logger = logging.getLogger("tiebreak_sdk")


class Refresher:
    def __init__(self, transport: Transport, seconds: float, on_change: Callable[[Definitions], None]) -> None:
        self._transport, self._seconds, self._on_change = transport, seconds, on_change
        self._etag: str | None = None
        self._body: bytes | None = None
        self._problem: str | None = None
        self.tried, self.stopped = threading.Event(), threading.Event()
        threading.Thread(target=self._run, name="tiebreak-definitions", daemon=True).start()

    def _run(self) -> None:
        while True:
            reply = self._transport.request("GET", "definitions", {"If-None-Match": self._etag} if self._etag else {})
            if reply.status == 200:
                self._report(self._load(reply.body, reply.headers["ETag"]))
            else:
                self._report(None if reply.status == 304 else reply.summary)
            self.tried.set()
            # The jitter keeps workers that started together from asking together.
            if self.stopped.wait(max(self._seconds * random.uniform(0.8, 1), reply.retry_after)):
                return

    def _load(self, body: bytes, etag: str | None) -> str | None:
        """The problem, if there is one."""
        if body != self._body:  # A proxy may strip the ETag.
            try:
                definitions = Definitions(json.loads(body))
            except Exception:
                return "the answer is not a definitions document"
            self._on_change(definitions)
        self._body, self._etag = body, etag
        return None

    def _report(self, problem: str | None) -> None:
        if problem and problem != self._problem:
            logger.warning("Could not fetch definitions, so any fetched before stay in use: %s", problem)
        elif self._problem and not problem:
            logger.info("Definitions are current again")
        self._problem = problem
