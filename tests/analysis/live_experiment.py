"""An experiment that has run for ten days, and events for it."""

from datetime import timedelta

from django.utils import timezone

from analysis import tasks
from analysis.refresh import refresh_of, request_refresh
from assignment.services import create_experiment
from ingest import inbox


def ago(**span):
    return timezone.now() - timedelta(**span)


def started(key="ranker", **changes):
    variants = [{"key": "control", "weight": 1}, {"key": "bm25", "weight": 1}]
    return create_experiment({"key": key, "variants": variants, "started_at": ago(days=10), **changes}, None)


def send(users=range(40), *, key="ranker", when=None):
    """One search a user. Even users are in the control, and one user in three has a satisfied click."""
    for_all = {"timestamp": (when or ago(days=5)).isoformat()}
    events = []
    for user in users:
        ids = for_all | {"user_id": f"u{user}", "search_id": f"s{user}"}
        variant = "bm25" if user % 2 else "control"
        events.append(ids | {"type": "search", "query": "red shoes", "experiment": key, "variant": variant})
        if user % 3 == 0:
            events.append(ids | {"type": "click", "doc_id": "d", "position": 1, "dwell_seconds": 60})
    assert not inbox.accept(events).rejected


def refreshed(experiment):
    request_refresh(experiment)
    tasks.refresh_experiment(experiment.pk)
    return refresh_of(experiment)
