"""From events to searches: runs the rules in `sql/searches`, which leave the table `search_facts`."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import pyarrow as pa

from analysis import arrow_files, shards, ubi
from analysis.engine import Engine, Values
from analysis.result import LAST_POSITION
from assignment.plan import Thresholds
from ingest.schema import EVENT_SCHEMA

Progress = Callable[[float, str], None]

SECOND = 1_000_000
DAY = 86_400 * SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

SHARD_SCRIPTS = ("searches/4_clicks", "searches/5_timeline", "searches/6_folding", "searches/7_facts")


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def attach_events(engine: Engine, files: Sequence[str], name: str = "events") -> None:
    """Leave a view of the events, in which `attributes` and `rankings` are lists of keys and values."""
    if not files:
        engine.attach_table("unlinked_events", for_scanning(EVENT_SCHEMA.empty_table()))
    elif files[0].endswith(arrow_files.SUFFIX):
        engine.attach_files("unlinked_events", files)
    else:
        engine.attach_files("stored_events", files)
        lists = "map_entries(attributes) AS attributes, map_entries(rankings) AS rankings"
        engine.run(f"CREATE VIEW unlinked_events AS SELECT * REPLACE ({lists}) FROM stored_events")
    ubi.link(engine, name)


def for_scanning(events: pa.Table) -> pa.Table:
    """DuckDB checks every map that it takes from Arrow, which costs ten times the scan. It does not check lists."""
    attributes = events["attributes"].cast(_entries(pa.string()))
    rankings = events["rankings"].cast(_entries(pa.list_(pa.string())))
    rest = events.drop_columns(["attributes", "rankings"])
    return rest.append_column("attributes", attributes).append_column("rankings", rankings)


def _entries(value: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct([("key", pa.string()), ("value", value)]))


def build_search_facts(
    engine: Engine, thresholds: Thresholds, on_progress: Progress, scripts: Sequence[str] = SHARD_SCRIPTS
) -> None:
    """Leave the tables `search_facts`, `exposures`, `treatments`, `queries`, `orphans` and `event_counts`."""
    on_progress(0, "Removing duplicates")
    with shards.workspace(engine) as folder:
        engine.run_script("searches/1_keys")
        ((events, ids),) = engine.rows("SELECT count(*), count(event_id) FROM events")
        # Where every event has an id, the many columns that make up its contents need not be read.
        key = "id_key" if ids == events else "copy_key"
        staged = f"(SELECT * EXCLUDE (id_key) REPLACE ({key} AS copy_key) FROM narrow_events)"
        files = shards.split(engine, staged, events, folder / "all")
        engine.attach_files("staged", files)
        engine.run_script("searches/2_copies")
        values = _values(thresholds) | {name: _count(engine, name) > 0 for name in ("contested", "unplaced")}
        engine.run_script("searches/3_winners", values)
        values["slots"] = 2 * len(files)
        for done in shards.run(engine, files, partial(_judge_shard, scripts, values | {"ranked": False})):
            on_progress(0.3 + 0.6 * done, "Judging each search")
        if _count(engine, "tied"):
            on_progress(0.9, "Ordering events with equal times")
            _judge_tied_users(engine, scripts, values, folder / "tied")
        engine.run_script("searches/8_counts", {"events": events})


def _judge_tied_users(engine: Engine, scripts: Sequence[str], values: Values, folder: Path) -> None:
    engine.run_script("searches/ties")
    rows = "staged SEMI JOIN tied USING (usr)"
    files = shards.split(engine, rows, _count(engine, rows), folder)
    list(shards.run(engine, files, partial(_judge_shard, scripts, {**values, "ranked": True})))


def _judge_shard(scripts: Sequence[str], values: Values, engine: Engine, shard: int, of: int) -> None:
    # Each shard of each round numbers its steps with its own remainder, so no two steps share a number.
    own = {"shard": shard, "shards": of, "slot": 2 * shard + values["ranked"]}
    for script in scripts:
        engine.run_script(script, {**values, **own})


def _count(engine: Engine, rows: str) -> int:
    return int(engine.rows(f"SELECT count(*) FROM {rows}")[0][0])


def _values(thresholds: Thresholds) -> dict[str, float]:
    return {
        "session_gap": round(thresholds.session_gap_seconds * SECOND),
        "typing": round(thresholds.typing_seconds * SECOND),
        "satisfied": round(thresholds.satisfied_seconds * SECOND),
        "satisfied_seconds": float(thresholds.satisfied_seconds),
        "reformulation": round(thresholds.reformulation_seconds * SECOND),
        "word_overlap": float(thresholds.word_overlap),
        "edit_share": float(thresholds.edit_share),
        "last_position": LAST_POSITION,
    }
