"""Short claims on a piece of work, which lapse soon after their holder dies."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID, uuid4

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import QuerySet
from django.db.models.functions import Now

from ingest.models import Lease

DURATION = timedelta(seconds=12)
RENEW_SECONDS = 3.0


class LeaseLost(Exception):
    """The lease lapsed and another process took the work over."""


@dataclass(frozen=True)
class Held:
    name: str
    holder: UUID = field(default_factory=uuid4)

    def confirm(self) -> None:
        """Renew the lease. Inside a transaction this locks its row, so nobody can take over before the commit."""
        if not self._row().update(expires_at=Now() + DURATION):
            raise LeaseLost(self.name)

    def _row(self) -> QuerySet[Lease]:
        return Lease.objects.filter(name=self.name, holder=self.holder)


@contextmanager
def hold(name: str, *, wait: bool = False) -> Iterator[Held | None]:
    """Yields None if another holds the lease, unless told to wait for it."""
    lease = Held(name)
    while not _acquire(lease):
        if not wait:
            yield None
            return
        time.sleep(0.1)
    released = threading.Event()
    threading.Thread(target=_keep_renewing, args=(lease, released), name=f"lease {name}", daemon=True).start()
    try:
        yield lease
    finally:
        released.set()
        with suppress(DatabaseError):  # it lapses by itself
            lease._row().delete()


def _acquire(lease: Held) -> bool:
    # Times are the database's, so that the clocks of several machines need not agree.
    claim = {"holder": lease.holder, "expires_at": Now() + DURATION}
    _, created = Lease.objects.get_or_create(name=lease.name, defaults=claim)
    return created or bool(Lease.objects.filter(name=lease.name, expires_at__lt=Now()).update(**claim))


def _keep_renewing(lease: Held, released: threading.Event) -> None:
    while not released.wait(RENEW_SECONDS):
        try:
            with suppress(DatabaseError):  # the next turn may be in time
                lease.confirm()
        except LeaseLost:
            return
        finally:
            connection.close()
