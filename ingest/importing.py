"""Files go straight to the store, in one commit."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from ingest import inbox, leases, sample, store
from ingest.files import OnProgress, read_events
from ingest.sources import FilePath, opened
from ingest.validation import Checked

_EXAMPLE_ROWS = 5


@dataclass
class FileImport:
    path: str
    # Names the file's events in the store. It is a digest of the contents, so a renamed copy is known too.
    batch: str
    already_imported: bool = False
    accepted: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    first_rows: dict[str, list[int]] = field(default_factory=dict)

    def add(self, checked: Checked) -> None:
        self.accepted += len(checked.events)
        for row, reason in checked.rejected:
            self.reasons[reason] += 1
            if self.reasons[reason] <= _EXAMPLE_ROWS:
                self.first_rows.setdefault(reason, []).append(row)


@dataclass(frozen=True)
class Imported:
    files: list[FileImport]

    @property
    def accepted(self) -> int:
        return sum(file.accepted for file in self.files)

    @property
    def rejected(self) -> int:
        return sum(file.reasons.total() for file in self.files)


def import_files(paths: Sequence[FilePath], on_progress: OnProgress | None = None) -> Imported:
    """Store the good events of all the files, or nothing if one cannot be read. A file imported before is skipped."""
    if not paths:
        return Imported([])
    files = [FileImport(str(path), _digest(path)) for path in paths]
    with leases.hold(store.WRITER_LEASE, wait=True):
        writer = store.Writer()
        seen = writer.stored([file.batch for file in files])
        for file in files:
            file.already_imported = file.batch in seen
            seen.add(file.batch)
        if fresh := {file.path: file for file in files if not file.already_imported}:
            latest = sample.Sample()
            writer.append(_batches(fresh, latest, on_progress))
            latest.save()
    for file in fresh.values():
        inbox.count_rejected(file.batch, file.reasons)
    return Imported(files)


def _digest(path: FilePath) -> str:
    with opened(path) as source:
        source.file.seek(0)
        return f"file:{hashlib.file_digest(source.file, 'sha256').hexdigest()[:32]}"


def _batches(
    files: dict[str, FileImport], latest: sample.Sample, on_progress: OnProgress | None
) -> Iterator[tuple[str, pa.Table]]:
    for checked in read_events(list(files), on_progress):
        file = files[checked.source]
        file.add(checked)
        events = checked.events.append_column("batch_index", pa.array(checked.indexes))
        latest.add(sample.named(file.batch, events))
        yield file.batch, events
