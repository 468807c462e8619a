"""Values from the database that requests read from memory."""

import logging
import os
import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from django.conf import settings
from django.db import Error, connections

T = TypeVar("T")
logger = logging.getLogger(__name__)


class Live(Generic[T]):
    """A per-process value that a background thread reloads. It keeps its last value while the database is down."""

    instances: WeakSet["Live[Any]"] = WeakSet()

    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self.reset()
        self.instances.add(self)

    def get(self) -> T:
        if self._loaded != self._wanted:
            with self._lock:
                if self._loaded != self._wanted:
                    self._reload()
                    self._watch()
        return self._value

    def invalidate(self) -> None:
        """Make this process's next read see what is committed now."""
        self._wanted = object()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._loaded: object = None
        self._failing = False
        self.invalidate()

    def _reload(self) -> None:
        # Read first, so that an invalidation during the load asks for another.
        wanted = self._wanted
        try:
            self._value = self._load()
            self._failing = False
        except Error as error:
            if self._loaded is None:
                raise
            if not self._failing:
                logger.warning("Answering from memory until the database is back: %s", error)
            self._failing = True
        self._loaded = wanted

    def _watch(self) -> None:
        if self._thread is None and settings.LIVE_RELOAD_SECONDS:
            self._thread = threading.Thread(target=self._keep_fresh, daemon=True)
            self._thread.start()

    def _keep_fresh(self) -> None:
        while True:
            time.sleep(settings.LIVE_RELOAD_SECONDS)
            with self._lock:
                if self._thread is not threading.current_thread():
                    return
                try:
                    self._reload()
                except Exception:
                    logger.exception("Could not reload a cached value")
            if self._failing:
                connections.close_all()


def reset_all() -> None:
    for live in Live.instances:
        live.reset()


# A child inherits neither the thread nor a usable lock.
os.register_at_fork(after_in_child=reset_all)
