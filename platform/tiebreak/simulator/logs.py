"""Simulated events as the files and request bodies that Tiebreak reads, streamed a chunk of users at a time."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from tiebreak.simulator.events import RAW_SCHEMA


def records(events: pa.Table) -> list[dict[str, Any]]:
    """The events as a client would post them."""
    rows = events.to_pylist(maps_as_pydicts="strict")
    return [
        {name: value for name, value in row.items() if value is not None} | {"timestamp": row["timestamp"].isoformat()}
        for row in rows
    ]


def write_parquet(path: Path, chunks: Iterable[pa.Table]) -> None:
    with pq.ParquetWriter(path, RAW_SCHEMA) as writer:
        for events in chunks:
            writer.write_table(events)


def write_json_lines(path: Path, chunks: Iterable[pa.Table]) -> None:
    with path.open("wb") as file:
        for events in chunks:
            file.write(msgspec.json.Encoder().encode_lines(records(events)))
