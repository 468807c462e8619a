"""A small sample of the latest events, taken on their way to the store, since pages never scan that.

Each type of event has a feed of its latest few. Under real traffic those belong to different users and would never
join, so each experiment's feed follows a few of its newly exposed users, and gets what they do next.
"""

from collections import defaultdict
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils import timezone

from ingest.fields import REQUIRED
from ingest.models import SampledEvent

FEED_EVENTS = 100
ALL_EVENTS = 20_000
NEW_USERS_A_MINUTE = 10
FOLLOW_FOR = timedelta(minutes=10)
_LATEST_OF_A_TYPE = 10
_LATEST_OF_FOLLOWED = 50
_EXPERIMENTS = 200
_KEY_LENGTH = 100
_TEXT_LENGTH = 200

TYPE_FEEDS = [f"type:{name}" for name in (*REQUIRED, "other")]
_SHOWN = (
    *("type", "experiment", "variant", "triggered", "rankings_differ_at", "search_id", "query", "results_shown"),
    *("doc_id", "position", "dwell_seconds", "value"),
)
_COLUMNS = ["user_id", "batch", "batch_index", *_SHOWN]


def feed_of(experiment: str) -> str:
    return f"experiment:{experiment}"


def of_experiment(experiment: str) -> QuerySet[SampledEvent]:
    return SampledEvent.objects.filter(feed=feed_of(experiment))


class Sample:
    """Collects from one append's events. Save it once they are stored, and while the writer's lease is held."""

    def __init__(self) -> None:
        self._now = timezone.now()
        self._seen = 0
        self._picked: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._followed: dict[str, set[str]] = defaultdict(set)
        self._room: dict[str, int] = defaultdict(lambda: NEW_USERS_A_MINUTE)
        recent = SampledEvent.objects.filter(received_at__gt=self._now - FOLLOW_FOR).exclude(feed__in=TYPE_FEEDS)
        for feed, user, since in recent.values_list("feed", "user_id").annotate(since=Min("received_at")):
            experiment = feed.removeprefix(feed_of(""))
            self._followed[experiment].add(user)
            self._room[experiment] -= self._now - since < timedelta(minutes=1)

    def add(self, events: pa.Table) -> None:
        events = events.select(_COLUMNS).append_column(
            "place", pa.array(np.arange(self._seen, self._seen + len(events)))
        )
        self._seen += len(events)
        kinds = pc.index_in(events["type"], pa.array(list(REQUIRED))).fill_null(len(REQUIRED))
        for kind, feed in enumerate(TYPE_FEEDS):
            self._pick(feed, events, pc.equal(kinds, kind), _LATEST_OF_A_TYPE)
        self._follow_new_users(events)
        everyone = pa.array(set().union(*self._followed.values()), pa.string())
        theirs = events.filter(pc.is_in(events["user_id"], everyone))
        for experiment, users in self._followed.items() if len(theirs) else ():
            not_anothers = pc.or_(pc.not_equal(theirs["type"], "exposure"), _exposes(theirs, experiment))
            wanted = pc.and_(pc.is_in(theirs["user_id"], pa.array(users, pa.string())), not_anothers)
            self._pick(feed_of(experiment), theirs, wanted, _LATEST_OF_FOLLOWED)

    @transaction.atomic
    def save(self) -> None:
        picked = [(feed, event) for feed, events in self._picked.items() for event in events]
        SampledEvent.objects.bulk_create([self._row(*each) for each in picked], ignore_conflicts=True)
        for feed in self._picked:
            _trim(SampledEvent.objects.filter(feed=feed), FEED_EVENTS)
        _trim(SampledEvent.objects.all(), ALL_EVENTS)

    def _follow_new_users(self, events: pa.Table) -> None:
        for experiment in events["experiment"].unique().drop_null()[:_EXPERIMENTS].to_pylist():
            if self._room[experiment] > 0 and len(experiment) <= _KEY_LENGTH and experiment.isprintable():
                latest = _last(events.select(["user_id"]), _exposes(events, experiment), FEED_EVENTS)
                users = dict.fromkeys(event["user_id"] for event in reversed(latest))
                new = [user for user in users if user not in self._followed[experiment]][: self._room[experiment]]
                self._followed[experiment].update(new)
                self._room[experiment] -= len(new)

    def _pick(self, feed: str, events: pa.Table, wanted: pa.ChunkedArray, count: int) -> None:
        if latest := _last(events, wanted, count):
            self._picked[feed] = [*self._picked[feed], *latest][-count:]

    def _row(self, feed: str, event: dict[str, Any]) -> SampledEvent:
        return SampledEvent(
            feed=feed,
            source=f"{event['batch']}:{event['batch_index']}",
            user_id=_storable(event["user_id"]),
            fields={name: _short(event[name]) for name in _SHOWN if event[name] is not None},
            received_at=self._now,
            place=event["place"],
        )


def _exposes(events: pa.Table, experiment: str) -> pa.ChunkedArray:
    is_exposure = pc.or_(events["variant"].is_valid(), pc.equal(events["type"], "exposure"))
    return pc.and_(is_exposure, pc.equal(events["experiment"], experiment).fill_null(False))


def _last(events: pa.Table, wanted: pa.ChunkedArray, count: int) -> list[dict[str, Any]]:
    # Slices, because `take` first joins all of a table's chunks.
    rows = pc.indices_nonzero(wanted.combine_chunks())[-count:].to_pylist()
    return pa.concat_tables([events.slice(row, 1) for row in rows]).to_pylist() if rows else []


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd")  # PostgreSQL keeps no NUL.


def _short(value: object) -> object:
    return _storable(value[:_TEXT_LENGTH]) if isinstance(value, str) else value


def _trim(events: QuerySet[SampledEvent], keep: int) -> None:
    for newest_to_go in events.order_by("-id").values_list("id", flat=True)[keep : keep + 1]:
        events.filter(id__lte=newest_to_go).delete()
