"""Keeps the store quick under live traffic, which adds a file and a log entry every two seconds.

Merged files keep every value, `arrival` included. The files that they replace stay on disk for the analyses that are
reading them. An import's files are in a folder of their own, and are left alone so that it can be undone.
"""

import json
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from django.conf import settings

from ingest import leases, limits, store
from ingest.flushing import flush, flush_commit
from ingest.schema import STORED_SCHEMA

if TYPE_CHECKING:
    from deltalake import DeltaTable

# Tiny files are merged once they are many, and small ones once they fill a file, so few bytes are written often.
TINY_BYTES, TINY_FILES = limits.MB, 30
SMALL_BYTES, MERGED_BYTES = 16 * limits.MB, 32 * limits.MB
# The inbox waits for a merge.
MERGED_FILES = 1_000
REPLACED_FILES_STAY_HOURS = 6
_LOG = {"delta.logRetentionDuration": "interval 2 hours"}
_ROW_GROUP = 120_000


def tidy() -> None:
    """Makes at most one merge, and none while another writer is at work."""
    from deltalake import DeltaTable

    with leases.hold(store.WRITER_LEASE) as lease:
        if lease is None or store.current() is None:
            return
        table = DeltaTable(settings.EVENT_STORE)
        if files := _worth_merging(table):
            _merge(table, files)
            _clear_away(DeltaTable(settings.EVENT_STORE))


def _worth_merging(table: "DeltaTable") -> list[Path]:
    root = Path(settings.EVENT_STORE)
    live = [root / Path(file).name for file in table.file_uris() if Path(file).parent.name == root.name]
    found = sorted((file.stat().st_mtime_ns, file.stat().st_size, file) for file in live)
    tiny = {file: size for _, size, file in found if size < TINY_BYTES}
    small = {file: size for _, size, file in found if size < SMALL_BYTES}
    chosen = small if sum(small.values()) >= MERGED_BYTES else tiny if len(tiny) >= TINY_FILES else {}
    before = accumulate(chosen.values(), initial=0)
    return [file for file, size in zip(chosen, before, strict=False) if size < MERGED_BYTES][:MERGED_FILES]


def _merge(table: "DeltaTable", files: list[Path]) -> None:
    from deltalake import CommitProperties
    from deltalake.transaction import AddAction, RemoveAction

    merged = files[0].with_name(f"merged-{uuid4()}.parquet")
    try:
        stats = _write(merged, files)
    except BaseException:
        merged.unlink(missing_ok=True)
        raise
    now = time_ns() // 10**6
    actions: list[AddAction | RemoveAction] = [AddAction(merged.name, merged.stat().st_size, {}, now, False, stats)]
    actions += [RemoveAction(file.name, False, now) for file in files]
    version = table.version()
    once = CommitProperties(max_commit_retries=0)
    table.create_write_transaction(actions, "append", table.schema(), commit_properties=once)
    flush_commit(version + 1)


def _write(merged: Path, files: list[Path]) -> str:
    """Gives the file's statistics, by which a search for recent arrivals skips it."""
    rows, latest = 0, 0
    with pq.ParquetWriter(merged, STORED_SCHEMA, store_schema=False) as writer:
        for events in _row_groups(files):
            writer.write_table(events)
            rows, latest = rows + len(events), max(latest, events["arrival"].to_numpy().max())
    flush(merged, merged.parent)
    bounds = {"minValues": {"arrival": 0}, "maxValues": {"arrival": int(latest)}, "nullCount": {"arrival": 0}}
    return json.dumps({"numRecords": rows} | bounds)


def _row_groups(files: list[Path]) -> Iterator[pa.Table]:
    parts: list[pa.Table] = []
    for file in files:
        with pq.ParquetFile(file) as parquet:
            parts.append(parquet.read(use_threads=False).cast(STORED_SCHEMA))
        if sum(map(len, parts)) >= _ROW_GROUP or file == files[-1]:
            yield pa.concat_tables(parts)
            parts = []


def _clear_away(table: "DeltaTable") -> None:
    # Delta makes checkpoints and drops old log entries itself, but by default only after 30 days.
    if not table.metadata().configuration.items() >= _LOG.items():
        table.alter.set_table_properties(_LOG)
    table.vacuum(REPLACED_FILES_STAY_HOURS, dry_run=False, enforce_retention_duration=False)
