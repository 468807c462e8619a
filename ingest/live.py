"""Whether an experiment's integration works, as far as the sample of recent events shows."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import F, Max, Sum
from django.utils import timezone

from ingest import sample
from ingest.models import RejectedEvents, SampledEvent

SHOWN_EVENTS = 15
SHOWN_REASONS = 5
# What an exposure must carry for each kind of trigger, and its name in an event.
_TRIGGER_FIELDS = {"rankings": ("rankings_differ_at", "both variants' rankings"), "flag": ("triggered", "triggered")}

Event = dict[str, Any]


class Check(NamedTuple):
    name: str
    # "good", "warn", or "" while there is nothing to judge.
    tone: str
    status: str
    detail: str


@dataclass(frozen=True)
class Live:
    checks: list[Check]
    events: list[Event]
    rejections: list[dict[str, Any]]


def look(experiment: str, variants: Collection[str], trigger: str | None) -> Live:
    feed = sample.feed_of(experiment)
    rows = SampledEvent.objects.filter(feed__in=[feed, *sample.TYPE_FEEDS]).order_by("-id")
    exposed = {row.user_id for row in rows if row.feed == feed or _exposes(row.fields, experiment)}
    events = [
        row.fields | {"user_id": row.user_id, "received_at": row.received_at, "exposed": row.user_id in exposed}
        for row in sorted(
            {row.source: row for row in rows}.values(), key=attrgetter("received_at", "place"), reverse=True
        )
        if row.fields["type"] != "exposure" or row.fields["experiment"] == experiment
    ]
    exposures = [event for event in events if _exposes(event, experiment)]
    checks = [_exposures(exposures, variants), _searches(events), *_actions(events)]
    if trigger in _TRIGGER_FIELDS:
        checks.insert(2, _trigger(exposures, events, *_TRIGGER_FIELDS[trigger]))
    return Live(checks, _worth_showing(events), _rejections())


def _exposes(event: Event, experiment: str) -> bool:
    return event.get("experiment") == experiment and ("variant" in event or event["type"] == "exposure")


def _worth_showing(events: list[Event]) -> list[Event]:
    """The latest, but with other users' traffic never crowding out the experiment's own."""
    own = [event for event in events if event["exposed"]][:SHOWN_EVENTS]
    others = [event for event in events if not event["exposed"]][: max(SHOWN_EVENTS - len(own), SHOWN_EVENTS // 3)]
    chosen = {id(event) for event in own + others}
    return [event for event in events if id(event) in chosen]


def _exposures(exposures: list[Event], variants: Collection[str]) -> Check:
    if not exposures:
        return Check("Exposures", "", "None yet", "Nothing has named this experiment.")
    seen = {event["variant"] for event in exposures if "variant" in event}
    if unknown := sorted(seen.difference(variants)):
        return Check("Exposures", "warn", "Unknown variant", f"Not in the plan, so left out: {', '.join(unknown)}.")
    return Check("Exposures", "good", "Arriving", f"Seen: {', '.join(sorted(seen)) or 'interleaved lists'}.")


def _searches(events: list[Event]) -> Check:
    joins = [event["exposed"] for event in events if event["type"] == "search"]
    return _joined("Searches", joins, "by exposed users", "Give them the same user_id as the exposures.")


def _actions(events: list[Event]) -> list[Check]:
    known = _searches_in(events)
    return [
        _joined(
            name,
            [(event["user_id"], event["search_id"]) in known for event in events if event["type"] == kind],
            "joined to a search",
            "Give them their search's search_id and user_id.",
        )
        for name, kind in (("Clicks", "click"), ("Dwell", "dwell"))
    ]


def _trigger(exposures: list[Event], events: list[Event], field: str, name: str) -> Check:
    known = _searches_in(events)
    joins = [field in event and (event["user_id"], event.get("search_id")) in known for event in exposures]
    advice = f"Log an exposure for each search, with its search_id and {name}."
    return _joined("Trigger", joins, f"with a search and {name}", advice)


def _searches_in(events: list[Event]) -> set[tuple[str, str]]:
    return {(event["user_id"], event["search_id"]) for event in events if event["type"] == "search"}


def _joined(name: str, joins: list[bool], how: str, advice: str) -> Check:
    # An event's partner may just not be in the sample, so a share would mislead. Only none at all is a sign.
    if not joins:
        return Check(name, "", "None yet", "")
    if any(joins):
        return Check(name, "good", "Arriving", f"{sum(joins)} sampled {how}.")
    return Check(name, "warn", "Not joined", f"None sampled {how}. {advice}")


def _rejections() -> list[dict[str, Any]]:
    recent = RejectedEvents.objects.filter(day__gte=timezone.now().date() - timedelta(days=1), count__gt=F("mended"))
    reasons = recent.values("reason").annotate(events=Sum(F("count") - F("mended")), last=Max("last_at"))
    return [dict(row) for row in reasons.order_by("-last")[:SHOWN_REASONS]]
