"""Small events to build cases from."""

from datetime import UTC, datetime

AT = datetime(2026, 12, 7, 10, tzinfo=UTC)
# From `date -u -d 2026-12-07T10:00:00Z +%s`.
EPOCH = 1796637600


def event(type="purchase", **fields):
    return {"type": type, "user_id": "u1", "timestamp": "2026-12-07T10:00:00Z"} | fields


def search(**fields):
    return event("search", search_id="s1", query="shoes") | fields


def stored():
    import pyarrow.parquet as pq

    from ingest import store

    version = store.current()
    return [row for file in (version.files if version else []) for row in pq.read_table(file).to_pylist()]
