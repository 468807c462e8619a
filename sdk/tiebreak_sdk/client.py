"""What an application holds: one client for the life of the process."""

import atexit
import multiprocessing.util
import os
from collections.abc import Iterable
from time import time
from typing import Any, Self

from tiebreak_sdk.encoding import encode, new_id
from tiebreak_sdk.evaluation import UNKNOWN, Assignment, Definitions
from tiebreak_sdk.hashing import user_key
from tiebreak_sdk.interleaving import Interleaved, Mismatch, alone, incumbent, serve
from tiebreak_sdk.merging import Rankings
from tiebreak_sdk.outbox import Outbox, Stats
from tiebreak_sdk.refresher import Refresher
from tiebreak_sdk.sender import Sender
from tiebreak_sdk.targeting import Attributes
from tiebreak_sdk.transport import Transport

Id = str | int


class Client:
    """Assigns users and logs events, and waits for the network in neither. Safe with threads and after a fork.

    `timeout` is the longest wait for the first definitions, and for the last events at exit.
    """

    def __init__(self, url: str, key: str, *, refresh_seconds: float = 2.0, timeout: float = 5.0) -> None:
        if not refresh_seconds > 0:
            raise ValueError("refresh_seconds must be more than 0.")
        self._transport = Transport(url, key)
        self._refresh_seconds, self._timeout = refresh_seconds, timeout
        self._definitions = Definitions({"experiments": []})
        # Whether definitions have ever arrived. Until they do, nobody is in any experiment.
        self.ready = False
        self._start()
        _open.add(self)
        self._refresher.tried.wait(timeout)

    def _start(self) -> None:
        self._outbox = Outbox()
        self._sender = Sender(self._transport, self._outbox)
        self._refresher = Refresher(self._transport, self._refresh_seconds, self._use)

    def _use(self, definitions: Definitions) -> None:
        self._definitions, self.ready = definitions, True
        # The change may have begun a phase, which counts only the exposures made during it.
        self._outbox.forget_exposures()

    def assign(self, experiment: str, user_id: Id, attributes: Attributes | None = None) -> Assignment:
        """The user's variant, with the exposure logged. Raises ValueError for a missing or empty user id."""
        user = user_key(user_id)
        compiled = self._definitions.experiments.get(experiment)
        assignment = compiled.assign(user, attributes) if compiled else UNKNOWN
        if exposures := assignment.exposures:
            self._outbox.expose(user, exposures, attributes)
        return assignment

    def peek(self, experiment: str, user_id: Id, attributes: Attributes | None = None) -> Assignment:
        """The same as `assign`, with nothing logged."""
        user = user_key(user_id)
        compiled = self._definitions.experiments.get(experiment)
        return compiled.assign(user, attributes) if compiled else UNKNOWN

    def interleave(
        self,
        experiment: str,
        user_id: Id,
        query: str,
        rankings: Rankings,
        k: int = 10,
        *,
        search_id: Id | None = None,
        attributes: Attributes | None = None,
    ) -> Interleaved:
        """The top `k` to show: merged, with the exposure logged, or the incumbent's for a user who is not in it."""
        user, search_id, definitions = user_key(user_id), _or_new(search_id), self._definitions
        try:
            served = serve(definitions, experiment, user, query or "", rankings, k, attributes)
        except Mismatch as mismatch:
            # Raising would let a click on Start break the search.
            self._outbox.drop(f"{experiment} was not interleaved. {mismatch.args[1]}")
            first = incumbent(definitions, experiment, rankings)
            given = [name for name in (first, *rankings) if rankings.get(name) is not None]
            if not given:
                raise ValueError(mismatch.args[1]) from None
            served = alone(rankings, given[0], k)
        if served.holdout:
            self._outbox.expose(user, served.holdout, attributes)
        if served.exposure:
            self._log("exposure", user, attributes, search_id=search_id, **served.exposure)
        return Interleaved(served.results, served.teams, search_id, served.reason)

    def log_search(
        self,
        user_id: Id,
        query: str,
        results: Iterable[Id] | None = None,
        *,
        search_id: Id | None = None,
        result_count: int | None = None,
        page: int | None = None,
        answered: bool | None = None,
        latency_ms: float | None = None,
        attributes: Attributes | None = None,
        assignment: Assignment | None = None,
        rankings: Rankings | None = None,
        triggered: bool | None = None,
    ) -> Id:
        """Returns the search's id, for its clicks. `assignment`, `rankings` and `triggered` go to `log_exposure`."""
        search_id = _or_new(search_id)
        if any(given is not None for given in (assignment, rankings, triggered)):
            self.log_exposure(
                user_id, search_id, assignment, rankings=rankings, triggered=triggered, attributes=attributes
            )
        page_fields = {"results": results, "result_count": result_count, "page": page, "answered": answered}
        self._log("search", user_id, attributes, search_id=search_id, query=query, latency_ms=latency_ms, **page_fields)
        return search_id

    def log_exposure(
        self,
        user_id: Id,
        search_id: Id,
        assignment: Assignment | None,
        *,
        rankings: Rankings | None = None,
        triggered: bool | None = None,
        attributes: Attributes | None = None,
    ) -> None:
        """Says whether the experiment could change one search: by each variant's ranking, or by a flag."""
        if not isinstance(assignment, Assignment):
            self._outbox.drop("an exposure needs the assignment that assign() or peek() returned")
            return
        if assignment.reason == "split":
            experiment, variant = assignment.exposures[-1]
            trigger = {"search_id": search_id, "rankings": rankings, "triggered": triggered}
            self._log("exposure", user_id, attributes, experiment=experiment, variant=variant, **trigger)
        # After a `peek`, nothing has yet logged the user's side of the holdout.
        holdout = assignment.exposures[:-1] if assignment.reason == "split" else assignment.exposures
        if holdout and (user := self._user(user_id)):
            self._outbox.expose(user, holdout, attributes)

    def log_click(
        self,
        user_id: Id,
        search_id: Id,
        doc_id: Id,
        *,
        position: int | None = None,
        dwell_seconds: float | None = None,
    ) -> None:
        """`position` counts from 1, across pages."""
        self._log("click", user_id, search_id=search_id, doc_id=doc_id, position=position, dwell_seconds=dwell_seconds)

    def log_dwell(self, user_id: Id, search_id: Id, doc_id: Id, dwell_seconds: float) -> None:
        """May be repeated as a heartbeat: the largest value counts."""
        self._log("dwell", user_id, search_id=search_id, doc_id=doc_id, dwell_seconds=dwell_seconds)

    def log_event(
        self,
        user_id: Id,
        name: str,
        *,
        value: float | None = None,
        search_id: Id | None = None,
        doc_id: Id | None = None,
        attributes: Attributes | None = None,
    ) -> None:
        """Any other event, such as a purchase."""
        self._log(name, user_id, attributes, value=value, search_id=search_id, doc_id=doc_id)

    def _log(self, kind: str, user_id: Id, attributes: Attributes | None = None, **fields: Any) -> None:
        if user := self._user(user_id):
            try:
                line = encode({"type": kind, "user_id": user, "timestamp": time(), "attributes": attributes, **fields})
            except Exception as error:  # The values are the caller's objects, and can raise anything.
                self._outbox.drop(f"a value cannot be written as JSON ({type(error).__name__})")
            else:
                self._outbox.put(line)

    def _user(self, user_id: Id) -> str | None:
        try:
            return user_key(user_id)
        except ValueError as error:
            self._outbox.drop(str(error))
            return None

    @property
    def stats(self) -> Stats:
        return self._outbox.stats()

    def flush(self, timeout: float | None = None) -> bool:
        """Sends what is queued. Returns whether the server answered for all of it in time."""
        return self._sender.flush(self._timeout if timeout is None else timeout)

    def close(self, timeout: float | None = None) -> None:
        """Flushes, and ends the threads. The client still assigns afterwards, but sends nothing."""
        if self in _open:
            _open.discard(self)
            self._refresher.stopped.set()
            self.flush(timeout)
            self._sender.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _or_new(search_id: Id | None) -> Id:
    return new_id() if search_id is None or (isinstance(search_id, str) and not search_id) else search_id


_open: set[Client] = set()


@atexit.register
def _close_all() -> None:
    for client in list(_open):
        client.close()


def _close_with_worker(_: object = None) -> None:
    """A worker of `multiprocessing` ends without running `atexit`."""
    multiprocessing.util.Finalize(None, _close_all, exitpriority=0)


def _restart_in_child() -> None:
    """Threads do not survive a fork. The child starts with an empty outbox, since the parent sends the old one."""
    for client in _open:
        client._start()


_close_with_worker()
multiprocessing.util.register_after_fork(Client, _close_with_worker)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart_in_child)
