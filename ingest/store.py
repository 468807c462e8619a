"""The event store: a Delta table of STORED_SCHEMA.

deltalake does not survive a fork once a table is open, so nothing here may run at import.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
from django.conf import settings

from ingest.errors import InputError
from ingest.schema import STORED_SCHEMA

if TYPE_CHECKING:
    from deltalake import DeltaTable

FORMAT = "Tiebreak events, format 1"
WRITER_LEASE = "event-store"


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
    """The earliest time among the events that arrived after a version. Older files are not opened."""
    if (table := _open()) is None:
        return None
    parts = table.to_pyarrow_dataset().to_batches(columns=["timestamp"], filter=pc.field("arrival") > version)
    return min((pc.min(part["timestamp"]).as_py() for part in parts if len(part)), default=None)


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

    def append(self, batches: Iterable[tuple[str, pa.Table]]) -> None:
        """Commit all the named batches or none. Each has EVENT_SCHEMA and batch_index."""
        from deltalake import CommitProperties, write_deltalake

        failures: list[BaseException] = []

        def parts() -> Iterator[pa.RecordBatch]:
            try:
                for name, events in batches:
                    yield from self._stamped(name, events).to_batches()
            except BaseException as error:
                failures.append(error)
                raise

        try:
            reader = pa.RecordBatchReader.from_batches(STORED_SCHEMA, parts())
            write_deltalake(
                self._table, reader, mode="append", commit_properties=CommitProperties(max_commit_retries=0)
            )
        except Exception:
            # deltalake turns an error of the reader into text inside one of its own.
            if failures:
                raise failures[0] from None
            raise

    def _stamped(self, name: str, events: pa.Table) -> pa.Table:
        events = events.append_column("batch", pa.repeat(name, len(events)))
        events = events.append_column("arrival", pa.repeat(self.version + 1, len(events)))
        return events.select(STORED_SCHEMA.names)
