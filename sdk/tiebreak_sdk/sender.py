"""The thread that empties the outbox."""

import gzip
import json
import logging
import random
import threading
from collections import Counter, deque

from tiebreak_sdk.outbox import Outbox
from tiebreak_sdk.transport import Reply, Transport

SEND_EVERY_SECONDS = 1.0
FIRST_RETRY_SECONDS = 0.25
LAST_RETRY_SECONDS = 30.0

# These say that the request itself is at fault. Any other failure may pass, so the events are kept.
_HOPELESS = (400, 413, 415, 422)
_HEADERS = {"Content-Type": "application/x-ndjson", "Content-Encoding": "gzip"}

logger = logging.getLogger("tiebreak_sdk")


class Sender:
    def __init__(self, transport: Transport, outbox: Outbox) -> None:
        self._transport, self._outbox = transport, outbox
        self._wake, self._stopped = threading.Event(), threading.Event()
        self._flushes: deque[threading.Event] = deque(maxlen=1000)
        threading.Thread(target=self._run, name="tiebreak-events", daemon=True).start()

    def flush(self, timeout: float) -> bool:
        if self._stopped.is_set():
            return False
        self._flushes.append(done := threading.Event())
        self._wake.set()
        return done.wait(timeout)

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()
        self._outbox.close()

    def _run(self) -> None:
        while not self._stopped.is_set():
            flushes = [self._flushes.popleft() for _ in range(len(self._flushes))]
            for batch in self._outbox.batches():
                self._deliver(batch)
                if self._stopped.is_set():
                    return
            self._outbox.report_drops()
            for done in flushes:
                done.set()
            if not self._flushes:
                self._sleep(SEND_EVERY_SECONDS)

    def _sleep(self, seconds: float) -> bool:
        """Whether a flush or a stop cut it short."""
        woken = self._wake.wait(seconds)
        self._wake.clear()
        return woken

    def _deliver(self, batch: list[bytes]) -> None:
        reply = self._post(gzip.compress(b"\n".join(batch), compresslevel=1))
        if reply is None or self._stopped.is_set():
            return
        if reply.status == 202:
            self._read_receipt(reply, len(batch))
        elif reply.status == 413 and len(batch) > 1:
            self._deliver(batch[: len(batch) // 2])
            self._deliver(batch[len(batch) // 2 :])
        else:
            self._outbox.settle(len(batch))
            self._outbox.drop(f"the server answered {reply.summary}", len(batch))
            self._outbox.forget_exposures()

    def _post(self, body: bytes) -> Reply | None:
        """The server's final answer, or None after a stop. Each try has the same event ids, so none counts twice."""
        pause = FIRST_RETRY_SECONDS
        while not self._stopped.is_set():
            reply = self._transport.request("POST", "events", _HEADERS, body)
            if reply.status == 202 or reply.status in _HOPELESS:
                return reply
            logger.warning("Could not send events, and will try again: %s", reply.summary)
            self._outbox.report_drops()
            if not self._stopped.wait(reply.retry_after):
                hurried = self._sleep(pause * random.uniform(0.5, 1))
                pause = FIRST_RETRY_SECONDS if hurried else min(2 * pause, LAST_RETRY_SECONDS)
        return None

    def _read_receipt(self, reply: Reply, count: int) -> None:
        try:
            reasons = Counter(rejection["reason"] for rejection in json.loads(reply.body)["rejected"])
        except (ValueError, LookupError, TypeError):
            reasons = Counter()
        for reason, events in reasons.items():
            logger.warning("The server rejected %d events: %s", events, reason)
        self._outbox.settle(count, count - reasons.total(), reasons.total())
