"""The event store: a Delta table of STORED_SCHEMA.

deltalake does not survive a fork once a table is open, so nothing here may run at import.
"""

import json
import shutil
import time
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from django.conf import settings

from ingest.errors import InputError
from ingest.flushing import flush, flush_commit
from ingest.schema import STORED_SCHEMA

if TYPE_CHECKING:
    from deltalake import DeltaTable

FORMAT = "Tiebreak events, format 1"
WRITER_LEASE = "event-store"
_FILE_EVENTS = 2_000_000


@dataclass(frozen=True)
class StoreVersion:
    version: int
    files: list[str]


def current() -> StoreVersion | None:
    """The Parquet files of the latest version; None while there are no events."""
    table = _open()
    files = table.file_uris() if table else []
    return StoreVersion(table.version(), files) if table and files else None


def earliest_event_since(version: int) -> datetime | None:
    """The earliest time among the events that arrived after a version."""
    from deltalake.exceptions import DeltaError

    if (table := _open()) is None:
        return None
    # A staged file may be committed long after its `arrival`, so only the log tells whether it is new.
    appended = set(_within(Path(settings.EVENT_STORE).name, table))
    staged = set(table.file_uris()) - appended
    with suppress(DeltaError):  # The log no longer goes back so far, so any may be.
        table.load_as_version(version)
        staged -= set(table.file_uris())
    parts = chain(
        ds.dataset(sorted(appended), STORED_SCHEMA).to_batches(["timestamp"], pc.field("arrival") > version),
        ds.dataset(sorted(staged), STORED_SCHEMA).to_batches(["timestamp"]),
    )
    return min((pc.min(part["timestamp"]).as_py() for part in parts if len(part)), default=None)


def files_in(folder: str) -> list[str]:
    """The committed files that were staged in a folder."""
    return _within(folder, table) if (table := _open()) else []


def discard(folder: str) -> None:
    """Delete staged files that were never committed, or have been removed."""
    with suppress(FileNotFoundError):
        shutil.rmtree(Path(settings.EVENT_STORE, folder))


def _within(folder: str, table: "DeltaTable") -> list[str]:
    return [file for file in table.file_uris() if Path(file).parent.name == folder]


def _open() -> "DeltaTable | None":
    from deltalake import DeltaTable

    if not DeltaTable.is_deltatable(settings.EVENT_STORE):
        return None
    table = DeltaTable(settings.EVENT_STORE)
    if (found := table.metadata().description) != FORMAT:
        raise InputError(f'The store at {settings.EVENT_STORE} is "{found}", and this version reads "{FORMAT}".')
    return table


class Writer:
    """One append, on top of the version that it opened. It fails if anything else was committed meanwhile.

    Writers take turns through WRITER_LEASE. This is what stops one that stalled and lost the lease.
    """

    def __init__(self) -> None:
        from deltalake import DeltaTable

        self._table = _open() or DeltaTable.create(
            settings.EVENT_STORE, STORED_SCHEMA, mode="ignore", description=FORMAT
        )
        self.version = self._table.version()

    def stored(self, batches: Collection[str], after: int = 0) -> set[str]:
        """Those of the batches that arrived after the given version."""
        wanted = (pc.field("arrival") > after) & pc.field("batch").isin(list(batches))
        parts = self._table.to_pyarrow_dataset().to_batches(columns=["batch"], filter=wanted)
        return {batch for part in parts for batch in part["batch"].unique().to_pylist()}

    def append(self, events: pa.Table) -> None:
        """Commit all the events or none. They have EVENT_SCHEMA, batch and batch_index."""
        from deltalake import CommitProperties, write_deltalake

        once = CommitProperties(max_commit_retries=0)
        write_deltalake(self._table, _stamped(events, self.version + 1), mode="append", commit_properties=once)
        flush_commit(self.version + 1)

    def adopt(self, staging: "Staging") -> None:
        """Commit all the staged files or none."""
        from deltalake.transaction import AddAction

        self._commit(
            AddAction(f"{path.parent.name}/{path.name}", path.stat().st_size, {}, _now(), True, stats)
            for path, rows in staging.files.items()
            for stats in [json.dumps({"numRecords": rows})]
        )

    def remove(self, folder: str) -> int:
        """Commit the removal of the files that were staged in a folder, and give the version that lacks them."""
        from deltalake.transaction import RemoveAction

        if not (files := _within(folder, self._table)):
            return self.version
        self._commit(RemoveAction(f"{folder}/{Path(file).name}", True, _now()) for file in files)
        return self.version + 1

    def delete(self, batches: Collection[str]) -> None:
        """Commit the removal of batches that were appended, rewriting the files that they share with others."""
        from deltalake import CommitProperties

        # The predicate takes no bound values, so only what is a UUID goes into it.
        keys = ", ".join(f"'{UUID(batch)}'" for batch in batches)
        self._table.delete(f"batch IN ({keys})", commit_properties=CommitProperties(max_commit_retries=0))
        flush_commit(self._table.version())

    def _commit(self, actions: Iterable[Any]) -> None:
        from deltalake import CommitProperties

        once = CommitProperties(max_commit_retries=0)
        self._table.create_write_transaction(list(actions), "append", self._table.schema(), commit_properties=once)
        flush_commit(self.version + 1)


class Staging(ExitStack):
    """Files in a folder of their own, which are no part of the table until a writer adopts them. It needs no lease.

    Their `arrival` is the version after the one at the start, so other appends may come between it and their commit.
    """

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.files: dict[Path, int] = {}
        self._arrival = Writer().version + 1
        self._folder = Path(settings.EVENT_STORE, folder)
        self._room = 0

    def add(self, events: pa.Table) -> None:
        if not len(events):
            return
        if self._room <= 0:
            self._start_file()
        self._parquet.write_table(_stamped(events, self._arrival))
        self.files[self._path] += len(events)
        self._room -= len(events)

    def _start_file(self) -> None:
        self.close()
        self._folder.mkdir(exist_ok=True)
        self._path = self._folder / f"{len(self.files)}.parquet"
        self.files[self._path], self._room = 0, _FILE_EVENTS
        self.callback(flush, self._folder)
        self.callback(flush, self._path)
        self._parquet = self.enter_context(pq.ParquetWriter(self._path, STORED_SCHEMA, store_schema=False))


def _now() -> int:
    return round(time.time() * 1000)


def named(batch: str, events: pa.Table) -> pa.Table:
    return events.append_column("batch", pa.repeat(batch, len(events)))


def _stamped(events: pa.Table, arrival: int) -> pa.Table:
    events = events.append_column("arrival", pa.repeat(arrival, len(events)))
    return events.select(STORED_SCHEMA.names)
