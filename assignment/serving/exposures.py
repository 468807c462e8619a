"""Logging exposures for a caller that must get its answer whether or not the database does its part."""

import logging
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db import close_old_connections
from django.utils import timezone

from ingest import inbox
from tiebreak_sdk import Assignment

WAIT_SECONDS = 1
MAX_WAITING = 1000

logger = logging.getLogger(__name__)
_writers = ThreadPoolExecutor(max_workers=4, thread_name_prefix="exposures")
_room = threading.Semaphore(MAX_WAITING)


def log_assignments(user_id: str, attributes: Mapping[str, Any] | None, assignments: Mapping[str, Assignment]) -> bool:
    shared = {"type": "exposure", "user_id": user_id, "timestamp": timezone.now().isoformat(), "attributes": attributes}
    events = [shared | {"experiment": key, "variant": assigned.variant} for key, assigned in assignments.items()]
    return not events or log(events)


def log(events: list[dict[str, Any]]) -> bool:
    """Whether all the events are known to be on disk. A write that is too slow carries on after the answer."""
    if not _room.acquire(blocking=False):
        logger.warning("%d exposures were dropped: too many writes are waiting", len(events))
        return False
    try:
        _writers.submit(_accept, events).result(WAIT_SECONDS)
    except Exception as error:
        logger.warning("%d exposures were not confirmed as logged: %r", len(events), error)
        return False
    return True


def _accept(events: list[dict[str, Any]]) -> None:
    try:
        if rejected := inbox.accept(events).rejected:
            raise ValueError(rejected[0].reason)
    finally:
        _room.release()
        # No request ends on this thread, so nothing else would drop a broken connection.
        close_old_connections()
