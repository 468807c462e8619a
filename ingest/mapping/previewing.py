"""What a mapping makes of the first rows of some files."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from ingest import files as reading
from ingest import workbooks
from ingest.errors import InputError
from ingest.glance import Glance
from ingest.mapping import fitting
from ingest.mapping.linking import Searches
from ingest.mapping.model import Mapping
from ingest.mapping.suggesting import TableGuess, guess_table, suggest
from ingest.schema import EVENT_SCHEMA
from ingest.sources import FilePath, opened
from ingest.validation import Checked

_ROWS = 10
_DERIVED = EVENT_SCHEMA.names[EVENT_SCHEMA.names.index("query_text") :]


@dataclass
class FilePreview:
    path: str
    # The file's columns, nested ones as dotted paths, and its first rows as text.
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    # Why the file cannot be read with this mapping.
    error: str | None = None


@dataclass
class Preview:
    files: list[FilePreview]
    mapping: Mapping
    # The first events, without their empty fields. The counts cover only the start of each file.
    events: list[dict[str, Any]] = field(default_factory=list)
    accepted: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    # As the files spell them.
    event_names: Counter[str] = field(default_factory=Counter)
    # Guesses in a suggested mapping that someone should check, as sentences.
    notes: list[str] = field(default_factory=list)
    # If the files look like a per-user table rather than events: the likely columns.
    table: TableGuess | None = None

    @property
    def per_user(self) -> bool:
        return self.table is not None

    def add(self, checked: Checked) -> None:
        self.accepted += len(checked.events)
        self.rejected.update(reason for _, reason in checked.rejected)
        self.skipped.update(checked.skipped)
        for event in checked.events.drop_columns(_DERIVED)[:_ROWS].to_pylist(maps_as_pydicts="lossy"):
            self.events.append({name: value for name, value in event.items() if value is not None})


def preview(paths: Sequence[FilePath], mapping: Mapping | None = None, *, base: Mapping | None = None) -> Preview:
    """With no mapping one is suggested, starting from `base`, which may name an encoding, a sheet and so on."""
    shown = Preview([FilePreview(str(path)) for path in paths], mapping or base or Mapping())
    seen = [(file, start) for file in shown.files if (start := _look(file, shown.mapping))]
    starts = [start for _, start in seen]
    if seen and not shown.mapping.columns:
        shown.table = guess_table(starts[0])
    if shown.table or not seen:
        return shown
    if mapping is None and (own := [start for start in starts if not fitting.dialect_of(start, shown.mapping)]):
        shown.mapping, shown.notes = suggest(own, shown.mapping)
    searches = None
    if shown.mapping.derive_search_ids:
        searches = Searches(c.events for file, start in seen for c in _first_batch(file, start, shown.mapping, None))
    for file, start in seen:
        shown.event_names.update(map(_text, start.values(*shown.mapping.paths("type"), "type", "action_name")))
        for checked in _first_batch(file, start, shown.mapping, searches):
            shown.add(checked)
    try:
        fitting.check_columns_exist(starts, shown.mapping)
    except InputError as error:
        seen[0][0].error = str(error)
    return shown


def _look(file: FilePreview, mapping: Mapping) -> Glance | None:
    with suppress(InputError), opened(file.path) as source:
        file.sheets = workbooks.sheet_names(source) if source.is_workbook else []
    try:
        start = reading.glance_at(file.path, mapping)
    except InputError as error:
        file.error = str(error).removeprefix(f"{file.path}: ")
        return None
    file.columns = [_text(column) for column in start.columns]
    file.rows = [[_text(row.get(column)) for column in start.columns] for row in start.rows[:_ROWS]]
    return start


def _text(value: Any) -> str:
    return "" if value is None else str(value)[:200].encode(errors="replace").decode()


def _first_batch(file: FilePreview, start: Glance, mapping: Mapping, searches: Searches | None) -> list[Checked]:
    try:
        fitted = reading.fit(file.path, start, mapping)
        with closing(reading.read_file(file.path, start, fitted, searches)) as batches:
            for checked, _ in batches:
                return [checked]
    except InputError as error:
        file.error = str(error).removeprefix(f"{file.path}: ")
    return []
