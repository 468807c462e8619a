"""Logging exposures for a caller that must get its answer whether or not the database does its part."""

import logging
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db import close_old_connections
from django.utils import timezone

from ingest import inbox

WAIT_SECONDS = 1
MAX_WAITING = 1000

logger = logging.getLogger(__name__)
_writers = ThreadPoolExecutor(max_workers=4, thread_name_prefix="exposures")
_room = threading.Semaphore(MAX_WAITING)
# Set from a write that was too slow until one succeeds. Callers that all waited would take every thread.
_stalled = threading.Event()


def log_pairs(
    user_id: str, attributes: Mapping[str, Any] | None, pairs: Iterable[tuple[str, str]], *more: dict[str, Any]
) -> bool:
    """Logs an exposure for each experiment and variant, and one with the fields of each of `more`."""
    shared = {"type": "exposure", "user_id": user_id, "timestamp": timezone.now().isoformat(), "attributes": attributes}
    events = [shared | {"experiment": key, "variant": variant} for key, variant in pairs]
    events += [shared | fields for fields in more]
    return not events or log(events)


def log(events: list[dict[str, Any]]) -> bool:
    """Whether all the events are known to be on disk. A write that is too slow carries on after the answer."""
    if not _room.acquire(blocking=False):
        logger.warning("%d exposures were dropped: too many writes are waiting", len(events))
        return False
    try:
        return _writers.submit(_accept, events).result(0 if _stalled.is_set() else WAIT_SECONDS)
    except TimeoutError:
        if not _stalled.is_set():
            logger.warning("Exposures are slow to reach the database, so replies no longer wait for them")
            _stalled.set()
        return False


def _accept(events: list[dict[str, Any]]) -> bool:
    try:
        rejected = inbox.accept(events, "Assignment").rejected
        _stalled.clear()
        if rejected:
            raise ValueError(rejected[0].reason)
        return True
    except Exception as error:
        logger.warning("%d exposures were not logged: %r", len(events), error)
        return False
    finally:
        _room.release()
        # No request ends on this thread, so nothing else would drop a broken connection.
        close_old_connections()
