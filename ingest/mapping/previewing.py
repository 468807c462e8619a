"""What a mapping makes of the first rows of some files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ingest.files import read_events
from ingest.mapping.model import Mapping
from ingest.sources import FilePath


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
    table: "TableGuess | None" = None

    @property
    def per_user(self) -> bool:
        return self.table is not None


@dataclass(frozen=True)
class TableGuess:
    variant: str
    user: str | None
    metrics: list[str]


def preview(paths: Sequence[FilePath], mapping: Mapping | None = None) -> Preview:
    first = next(read_events(paths, mapping=mapping))
    return Preview([FilePreview(str(path)) for path in paths], mapping or Mapping(), first.events[:20].to_pylist())
