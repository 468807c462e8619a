"""Group commit: while one thread works, the others' items gather, and the next thread does them all at once."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

LINGER_SECONDS = 0.003


class Grouped(Generic[Item, Result]):
    """`work` gives a result for each item. A group's sizes add up to at most `limit`, unless it is one item.

    A lone caller never waits. After a busy turn, the next waits a moment for as many callers to come back.
    """

    def __init__(self, work: Callable[[list[Item]], list[Result]], limit: int) -> None:
        self._work, self._limit = work, limit
        self._waiting: deque[tuple[Item, int, Future[Result]]] = deque()
        self._changed = threading.Condition()
        self._busy = False
        self._expected = 1
        self._all_here = threading.Event()

    def __call__(self, item: Item, size: int) -> Result:
        outcome: Future[Result] = Future()
        self._waiting.append((item, size, outcome))
        if len(self._waiting) >= self._expected:
            self._all_here.set()
        while group := self._next_group(outcome):
            try:
                for future, result in zip(group, self._work(list(group.values())), strict=True):
                    future.set_result(result)
            except BaseException as error:
                for future in group:
                    future.set_exception(error)
            finally:
                with self._changed:
                    self._busy, self._expected = False, len(group) + len(self._waiting)
                    self._all_here.clear()
                    self._changed.notify_all()
        return outcome.result()

    def _next_group(self, own: Future[Result]) -> dict[Future[Result], Item]:
        """Waits for a turn to work; empty once the caller's own item is done."""
        group: dict[Future[Result], Item] = {}
        with self._changed:
            self._changed.wait_for(lambda: own.done() or not self._busy)
            if own.done():
                return group
            self._busy, room = True, self._limit
        if len(self._waiting) < self._expected:
            self._all_here.wait(LINGER_SECONDS)
        while self._waiting and (not group or self._waiting[0][1] <= room):
            item, size, future = self._waiting.popleft()
            group[future], room = item, room - size
        return group
