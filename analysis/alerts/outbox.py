"""Alerts are written in the transaction of their cause, and a worker sends them afterwards."""

import logging
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts import audit
from analysis.alerts import channels
from analysis.models.alerts import Alert, Delivery
from ingest import leases

FIRST_RETRY = timedelta(seconds=30)
LAST_RETRY = timedelta(hours=1)
GIVE_UP_AFTER = timedelta(days=1)

logger = logging.getLogger(__name__)


@transaction.atomic
def put(kind: str, cause: str, *, quiet: bool = False, **fields: Any) -> None:
    """Does nothing if this cause is known. A `quiet` alert is remembered but not sent."""
    alert, is_new = Alert.objects.get_or_create(cause=f"{kind}:{cause}", defaults={"kind": kind, **fields})
    if is_new and not quiet:
        Delivery.objects.bulk_create(Delivery(alert=alert, channel=channel) for channel in channels.configured())


@transaction.atomic
def put_test(actor: audit.Actor) -> None:
    body = f"{audit.actor_name(actor)} sent this to check that alerts arrive."
    put(Alert.Kind.TEST, str(uuid4()), title="Test alert", body=body, path=reverse("analysis:alerts"))
    audit.record(actor, "alert.test", "alerts", {"channels": channels.configured()})


def deliver_due() -> None:
    with leases.hold("alerts") as lease:
        if lease is None:
            return
        overdue = Delivery.objects.filter(due_at__isnull=False, alert__created_at__lt=timezone.now() - GIVE_UP_AFTER)
        overdue.filter(attempts__gt=0).update(due_at=None)
        for channel in channels.configured():
            for delivery in Delivery.objects.filter(channel=channel, due_at__lte=timezone.now()).select_related(
                "alert"
            ):
                lease.confirm()
                # A receiver that is down costs one timeout a round, and the other channel then gets its turn.
                if not _attempt(delivery):
                    break


def _attempt(delivery: Delivery) -> bool:
    row = Delivery.objects.filter(pk=delivery.pk)
    wait = min(FIRST_RETRY * 2 ** min(delivery.attempts, 20), LAST_RETRY)
    row.update(attempts=delivery.attempts + 1, due_at=timezone.now() + wait)
    try:
        channels.send(delivery.alert, delivery.channel)
    except channels.Undelivered as error:
        logger.warning("%s failed. %s", delivery, error)
        row.update(error=str(error))
        return False
    row.update(sent_at=timezone.now(), due_at=None, error="")
    return True
