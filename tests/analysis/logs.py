"""Small event logs for tests."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow.parquet as pq

from ingest.validation import check_records

CASES = Path(__file__).parents[1] / "cases"
START = datetime(2026, 12, 7, 10, tzinfo=UTC)


def worked_log():
    return [json.loads(line) for line in (CASES / "search-log.jsonl").read_text(encoding="utf-8").splitlines()]


def at(seconds):
    return START + timedelta(seconds=seconds)


def event(kind, user, seconds, **fields):
    return {"type": kind, "user_id": user, "timestamp": at(seconds).isoformat(), **fields}


def exposure(user, seconds=0, variant="control", **fields):
    return event("exposure", user, seconds, experiment="ranker-v2", variant=variant, **fields)


def search(user, seconds, search_id, query, **fields):
    return event("search", user, seconds, search_id=search_id, query=query, **fields)


def click(user, seconds, search_id, doc_id="d1", **fields):
    return event("click", user, seconds, search_id=search_id, doc_id=doc_id, **fields)


def as_files(events, folder):
    checked = check_records(events)
    assert not checked.rejected
    path = folder / f"{len(list(folder.glob('*.parquet')))}.parquet"
    pq.write_table(checked.events, path)
    return [str(path)]
