"""Runs the metric SQL on DuckDB. Only small aggregates and moments come back from it."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import add
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from analysis import arrow_files
from analysis.stats.moments import Floats, Moments

SQL = Path(__file__).parent / "sql"
# Past this DuckDB spills to the scratch folder, so the size of a log is bounded by the disk alone.
MEMORY_LIMIT = "1400MB"
BATCH_ROWS = 65_536

Values = Mapping[str, Any]
Columns = Mapping[str, Floats]
Summarise = Callable[[Columns], list[Any]]


class Engine:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._db = connection

    @contextmanager
    def branch(self) -> Iterator["Engine"]:
        """An engine for another thread. It sees the same tables, and has temporary ones of its own."""
        with self._db.cursor() as cursor:
            yield Engine(cursor)

    def attach_files(self, name: str, files: Sequence[str]) -> None:
        if files[0].endswith(arrow_files.SUFFIX):
            self._db.register(name, arrow_files.ArrowFiles(files))
        else:
            self._db.read_parquet(list(files), hive_partitioning=False).create_view(name)

    def attach_table(self, name: str, table: pa.Table) -> None:
        self._db.register(name, table)

    def run(self, sql: str, values: Values | None = None) -> None:
        """Run statements, binding each `$name` in them from `values`."""
        for statement in self._db.extract_statements(sql):
            self._db.execute(statement, _bound(statement, values))

    def run_script(self, name: str, values: Values | None = None) -> None:
        self.run(_script(name), values)

    def rows(self, sql: str, values: Values | None = None) -> list[tuple[Any, ...]]:
        return self._query(sql, values).fetchall()

    def table(self, sql: str, values: Values | None = None) -> pa.Table:
        return self._query(sql, values).to_arrow_table()

    def batches(self, sql: str, rows: int) -> pa.RecordBatchReader:
        return self._query(sql, None).to_arrow_reader(rows)

    def fold(self, sql: str, summarise: Summarise, expected: Iterable[int] = ()) -> dict[int, list[Any]]:
        """Summarise a query's rows a batch at a time, for each value of its first column, and add up the summaries.

        The other columns become floats, with null as 0. An `expected` group with no rows gets the summary of none.
        """
        batches = self.batches(sql, BATCH_ROWS)
        names = batches.schema.names[1:]
        totals = dict.fromkeys(expected, summarise(dict.fromkeys(names, np.empty(0))))
        for batch in batches:
            keys = batch.column(0).to_numpy()
            order = np.argsort(keys, kind="stable")
            columns = [
                column.cast(pa.float64(), safe=False).fill_null(0).to_numpy()[order] for column in batch.columns[1:]
            ]
            found, starts = np.unique(keys[order], return_index=True)
            for key, start, end in zip(found.tolist(), starts, [*starts[1:], len(keys)], strict=False):
                parts = summarise({name: column[start:end] for name, column in zip(names, columns, strict=True)})
                totals[key] = list(map(add, totals[key], parts)) if key in totals else parts
        return totals

    def moments(self, sql: str, expected: Iterable[int] = ()) -> dict[int, Moments]:
        """The moments of a query's columns, for each value of its first column."""
        folded = self.fold(sql, lambda columns: [Moments.from_columns(columns)], expected)
        return {key: moments for key, (moments,) in folded.items()}

    def _query(self, sql: str, values: Values | None) -> duckdb.DuckDBPyRelation:
        (statement,) = self._db.extract_statements(sql)
        return self._db.sql(statement, params=_bound(statement, values))


def _script(name: str) -> str:
    return (SQL / f"{name}.sql").read_text(encoding="utf-8")


def _bound(statement: duckdb.Statement, values: Values | None) -> dict[str, Any]:
    return {name: (values or {})[name] for name in statement.named_parameters}


@contextmanager
def connect(scratch: Path | None = None) -> Iterator[Engine]:
    if scratch:
        scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="tiebreak-", dir=scratch) as spill:
        config: dict[str, Any] = {
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": spill,
            "enable_external_file_cache": False,
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(config=config) as connection:
            # DuckDB would draw it on standard output, in the middle of any JSON.
            connection.execute("SET enable_progress_bar = false")
            yield Engine(connection)
