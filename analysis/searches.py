"""From events to searches: runs the rules in `sql/searches`, which leave the view `search_facts`."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

import pyarrow as pa

from analysis import arrow_files
from analysis.engine import Engine
from assignment.plan import Thresholds
from ingest.schema import EVENT_SCHEMA

Progress = Callable[[float, str], None]

SECOND = 1_000_000
DAY = 86_400 * SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

STEPS = {
    "1_keys": "Reading events",
    "2_duplicates": "Removing duplicates",
    "3_clicks": "Joining clicks to searches",
    "4_timeline": "Finding sessions and dwell",
    "5_folding": "Folding keystrokes and repeats",
    "6_facts": "Judging each search",
}


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def attach_events(engine: Engine, files: Sequence[str]) -> None:
    """Leave the view `events`, in which `attributes` is a list of keys and values, in order of key."""
    if not files:
        engine.attach_table("events", for_scanning(EVENT_SCHEMA.empty_table()))
    elif files[0].endswith(arrow_files.SUFFIX):
        engine.attach_files("events", files)
    else:
        engine.attach_files("stored_events", files)
        engine.run("CREATE VIEW events AS SELECT * REPLACE (map_entries(attributes) AS attributes) FROM stored_events")


def for_scanning(events: pa.Table) -> pa.Table:
    """DuckDB checks every map that it takes from Arrow, which costs ten times the scan. It does not check lists."""
    entries = events["attributes"].cast(pa.list_(pa.struct([("key", pa.string()), ("value", pa.string())])))
    return events.drop_columns(["attributes", "rankings"]).append_column("attributes", entries)


def build_search_facts(engine: Engine, thresholds: Thresholds, on_progress: Progress) -> None:
    """Leave the tables `search_facts`, `exposures`, `treatments`, `queries`, `orphans` and `event_counts`."""
    values = _values(thresholds)
    for done, (script, label) in enumerate(STEPS.items()):
        on_progress(done / len(STEPS), label)
        if script == "4_timeline":
            values |= {name: bool(engine.rows(f"SELECT 1 FROM {name} LIMIT 1")) for name in ("tied", "unplaced")}
        engine.run_script(f"searches/{script}", values)


def _values(thresholds: Thresholds) -> dict[str, float]:
    return {
        "session_gap": round(thresholds.session_gap_seconds * SECOND),
        "typing": round(thresholds.typing_seconds * SECOND),
        "satisfied": round(thresholds.satisfied_seconds * SECOND),
        "satisfied_seconds": float(thresholds.satisfied_seconds),
        "reformulation": round(thresholds.reformulation_seconds * SECOND),
        "word_overlap": float(thresholds.word_overlap),
        "edit_share": float(thresholds.edit_share),
    }
