"""When events last arrived. It comes from the inbox and the live sample, so it is never as old as the report."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Max, Min
from django.utils import timezone

from ingest.models import InboxBatch, SampledEvent
from ingest.sample import TYPE_FEEDS

STALLED_AFTER = timedelta(minutes=1)


@dataclass(frozen=True)
class Freshness:
    last_received: datetime | None
    # For each built-in type, and "other".
    last_stored: dict[str, datetime | None]
    waiting_batches: int
    waiting_since: datetime | None

    @property
    def stalled(self) -> bool:
        return bool(self.waiting_since and timezone.now() - self.waiting_since > STALLED_AFTER)


def freshness() -> Freshness:
    # The inbox is read first, so that a batch which moves meanwhile is seen twice rather than never.
    inbox = InboxBatch.objects.aggregate(batches=Count("id"), oldest=Min("received_at"), newest=Max("received_at"))
    feeds = dict(SampledEvent.objects.filter(feed__in=TYPE_FEEDS).values_list("feed").annotate(Max("received_at")))
    return Freshness(
        last_received=max(filter(None, [inbox["newest"], *feeds.values()]), default=None),
        last_stored={feed.partition(":")[2]: feeds.get(feed) for feed in TYPE_FEEDS},
        waiting_batches=inbox["batches"],
        waiting_since=inbox["oldest"],
    )
