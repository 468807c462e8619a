"""The start of a file of any format: enough to choose its columns, or to suggest a mapping."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ingest import delimited, records, tabular
from ingest.mapping import Mapping, aliases, paths
from ingest.sources import Source

_ROWS = 500


@dataclass(frozen=True)
class Glance:
    name: str
    # A table's columns. JSON has none.
    header: list[str] | None
    records: list[dict[str, Any]]

    @cached_property
    def keys(self) -> list[str]:
        return self.header or list(dict.fromkeys(key for record in self.records for key in record))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return [paths.flattened(record) for record in self.records]

    @cached_property
    def columns(self) -> list[str]:
        """Nested ones as dotted paths."""
        return list(dict.fromkeys(key for row in self.rows for key in row)) or self.keys

    def values(self, *columns: str) -> list[Any]:
        """The filled ones."""
        found = (paths.first_filled(record, columns) for record in self.records)
        return [value for value in found if value not in (None, "")]


def header_names(mapping: Mapping) -> list[str]:
    """The names by which a header is told from a title above it."""
    return [*aliases.ALL, *(path for field in mapping.columns for path in mapping.paths(field))]


def glance(source: Source, name: str, mapping: Mapping) -> Glance:
    name = Path(name).name
    if records.is_json(source):
        return Glance(name, None, records.first_records(source, _ROWS))
    if source.is_parquet:
        return Glance(name, *tabular.first_parquet_rows(source, _ROWS))
    return Glance(name, *delimited.first_rows(source, header_names(mapping), _ROWS))
