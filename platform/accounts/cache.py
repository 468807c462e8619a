"""Values from the database that requests read from memory."""

import logging
import math
import os
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from django.conf import settings
from django.db import Error, connections

T = TypeVar("T")
# The longest that a request waits for a reload.
PATIENCE_SECONDS = 1.0
logger = logging.getLogger(__name__)


class Live(Generic[T]):
    """A per-process value that a background thread reloads. It keeps its last value while the database is down.

    With `revision`, which must be cheap, the thread loads again only when that has changed.
    """

    instances: WeakSet["Live[Any]"] = WeakSet()

    def __init__(self, load: Callable[[], T], revision: Callable[[], object] = object) -> None:
        self._load = load
        self._read_revision = revision
        self.reset()
        self.instances.add(self)

    def get(self) -> T:
        if self._checked_at <= self._invalid_at:
            self._catch_up(self._invalid_at)
        return self._value

    def invalidate(self) -> None:
        """Make this process's next read see what is committed now."""
        self._invalid_at = monotonic()

    def refresh(self) -> bool:
        """Catch up with the database while other readers go on, and say whether that worked."""
        now = monotonic()
        self._catch_up(now)
        return self._checked_at > now and not self._failing

    def reset(self) -> None:
        self._checks = threading.Condition()
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None
        self._revision: object = None
        self._failing = False
        # When the last finished check began, and when the one under way did.
        self._checked_at, self._busy_since = -math.inf, math.inf
        self.invalidate()

    def _catch_up(self, moment: float) -> None:
        with self._checks:
            if self._thread:
                # Only the thread queries, so that a database that hangs holds no request for long.
                self._wake.set()
                left = min(moment, self._busy_since) + PATIENCE_SECONDS - monotonic()
                self._checks.wait_for(lambda: self._checked_at > moment, left)
            elif self._checked_at <= moment:
                self._check()
                self._watch()

    def _check(self) -> None:
        began = self._busy_since = monotonic()
        try:
            # Read first, so that a change during the load asks for another.
            revision = self._read_revision()
            if revision != self._revision or self._checked_at <= self._invalid_at:
                self._value = self._load()
            self._revision, self._failing = revision, False
        except Exception as error:
            if self._checked_at == -math.inf:
                raise
            if not self._failing:
                logger.warning("Answering from memory, as a reload failed: %s", error, exc_info=_is_bug(error))
            self._revision, self._failing = object(), True
        self._checked_at, self._busy_since = began, math.inf

    def _watch(self) -> None:
        if settings.LIVE_RELOAD_SECONDS:
            self._thread = threading.Thread(target=self._keep_fresh, daemon=True)
            self._thread.start()

    def _keep_fresh(self) -> None:
        while True:
            self._wake.wait(settings.LIVE_RELOAD_SECONDS)
            if self._thread is not threading.current_thread():
                return
            self._wake.clear()
            self._check()
            with self._checks:
                self._checks.notify_all()
            if self._failing:
                connections.close_all()


def _is_bug(error: Exception) -> bool:
    return not isinstance(error, Error)


def reset_all() -> None:
    for live in Live.instances:
        live.reset()


# A child inherits neither the thread nor a usable lock.
os.register_at_fork(after_in_child=reset_all)
