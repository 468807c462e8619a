"""What the page and the API tell of rejected events."""

from datetime import date
from typing import Any

from django.db.models import Max, QuerySet, Sum
from django.db.models.functions import Left
from django.utils import timezone

from ingest.models import RejectedEvents
from ingest.rejections import replay
from ingest.rejections.keeping import KEEP_FOR

SHOWN_REASONS = 20
SAMPLES = 3
SAMPLE_LENGTH = 600


def counts(since: date | None = None) -> QuerySet[RejectedEvents]:
    """By default, of the days whose events are still kept."""
    return RejectedEvents.objects.filter(day__gte=since or timezone.now().date() - KEEP_FOR).order_by("-day", "id")


def summary() -> dict[str, Any]:
    sums = {"events": Sum("count", default=0), "events_mended": Sum("mended", default=0)}
    reasons = counts().values("source", "reason").annotate(**sums, last=Max("last_at")).order_by("-last")
    return counts().aggregate(**sums) | {
        "kept": replay.waiting().count(),
        "reasons": [_with_samples(dict(row)) for row in reasons[:SHOWN_REASONS]],
        "more_reasons": max(reasons.count() - SHOWN_REASONS, 0),
        "days": counts().values("day").annotate(**sums).order_by("-day"),
        "keep_days": KEEP_FOR.days,
    }


def _with_samples(row: dict[str, Any]) -> dict[str, Any]:
    kept = replay.waiting(row["source"], row["reason"])
    samples = kept.reverse().values("index", start=Left("text", SAMPLE_LENGTH + 1))[:SAMPLES]
    return row | {"kept": kept.count(), "samples": samples}
