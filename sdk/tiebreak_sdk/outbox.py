"""Events waiting to be sent. Callers only ever append, within a bound, and count what does not fit."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Iterator
from time import time
from typing import Any, NamedTuple

from tiebreak_sdk.encoding import encode
from tiebreak_sdk.evaluation import Exposure

MAX_EXPOSURES = 100_000
MAX_BYTES = 32 * 1024 * 1024
MAX_REMEMBERED = 100_000
REMEMBER_SECONDS = 1800
BATCH_EVENTS = 1000
BATCH_BYTES = 1024 * 1024

_CLOSED = "the client is closed"

logger = logging.getLogger("tiebreak_sdk")


class Stats(NamedTuple):
    """Counts of events in this process."""

    queued: int
    sent: int
    # The server took the request, and refused these events in it.
    rejected: int
    dropped: int


class Outbox:
    """Exposures have a queue of their own: they are encoded later, to keep `assign` fast, and are never crowded out."""

    def __init__(self) -> None:
        self._closed = False
        self._unreported: Counter[str] = Counter()
        self._exposures: deque[tuple[float, str, Exposure, Any]] = deque()
        self._exposed_at: dict[tuple[str, Exposure], float] = {}
        self._lines: deque[bytes] = deque()
        self._bytes = self._taken = self._sent = self._rejected = self._dropped = 0
        self._lock = threading.RLock()

    def stats(self) -> Stats:
        with self._lock:
            queued = 0 if self._closed else len(self._exposures) + len(self._lines) + self._taken
            return Stats(queued, self._sent, self._rejected, self._dropped)

    def expose(self, user: str, exposures: tuple[Exposure, ...], attributes: Any) -> None:
        """Queues those that were not queued lately. It takes no lock: `setdefault` and `append` are atomic."""
        now, exposed_at = time(), self._exposed_at
        for exposure in exposures:
            last = exposed_at.setdefault((user, exposure), now)
            if last is not now:
                if now - last < REMEMBER_SECONDS:
                    continue
                exposed_at[user, exposure] = now
            if len(self._exposures) >= MAX_EXPOSURES or self._closed:
                exposed_at.pop((user, exposure), None)
                self._refuse()
                continue
            try:
                copy = {**attributes} if attributes else None
            except Exception:
                copy = None
            self._exposures.append((now, user, exposure, copy))
            if len(exposed_at) > MAX_REMEMBERED:
                self.forget_exposures()

    def forget_exposures(self) -> None:
        """Always safe: the analysis counts a user once, however often they were exposed."""
        self._exposed_at.clear()

    def put(self, line: bytes) -> None:
        with self._lock:
            if self._bytes + len(line) > MAX_BYTES or self._closed:
                self._refuse()
            else:
                self._lines.append(line)
                self._bytes += len(line)

    def _refuse(self) -> None:
        self.drop(_CLOSED if self._closed else "the queue is full")

    def drop(self, reason: str, count: int = 1) -> None:
        with self._lock:
            self._dropped += count
            self._unreported[reason] += count
            # No thread is left to report these, and the first says enough.
            first_since_closing = reason == _CLOSED and self._unreported[reason] == 1
        if first_since_closing:
            logger.warning("Events are being dropped: %s", reason)

    def report_drops(self) -> None:
        """One line a reason, from the sender, so that a flood of drops neither floods the log nor slows a search."""
        with self._lock:
            reasons, self._unreported = self._unreported, Counter()
        for reason, count in reasons.items():
            logger.warning("Dropped %d events: %s", count, reason)

    def close(self) -> None:
        with self._lock:
            if unsent := self.stats().queued:
                self.drop("the client closed before the server confirmed them", unsent)
            self._closed = True
        self.report_drops()

    def batches(self) -> Iterator[list[bytes]]:
        """What is queued now, and nothing that comes later, so that it ends under steady traffic. For one thread."""
        batch, size = [], 0
        for line in self._drain(len(self._exposures), len(self._lines)):
            batch.append(line)
            size += len(line)
            if len(batch) == BATCH_EVENTS or size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _drain(self, exposures: int, lines: int) -> Iterator[bytes]:
        for _ in range(exposures):
            self._taken += 1
            yield _exposure_line(*self._exposures.popleft())
        for _ in range(lines):
            with self._lock:
                self._taken += 1
                line = self._lines.popleft()
                self._bytes -= len(line)
            yield line

    def settle(self, count: int, accepted: int = 0, rejected: int = 0) -> None:
        """This many of the events taken are done with."""
        with self._lock:
            self._taken -= count
            self._sent += accepted
            self._rejected += rejected


def _exposure_line(at: float, user: str, exposure: Exposure, attributes: Any) -> bytes:
    event = {"type": "exposure", "user_id": user, "timestamp": at, "experiment": exposure[0], "variant": exposure[1]}
    try:
        return encode(event | {"attributes": attributes})
    except Exception:  # The exposure matters more than its attributes.
        return encode(event)
