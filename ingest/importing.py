"""Files go straight to the store, in one commit.

They are first written beside the store's own files, where no reader looks, so the inbox waits only for that commit.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pyarrow as pa
from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from ingest import inbox, leases, rejections, sample, store
from ingest.errors import InputError
from ingest.files import OnProgress, read_events
from ingest.mapping import Mapping
from ingest.models import Import, ReplayedBatch, SampledEvent
from ingest.sources import FilePath
from ingest.tally import FileImport

# Imports take turns, so that two of one file cannot both find it new.
LEASE = "importing"


@dataclass(frozen=True)
class Imported:
    files: list[FileImport]
    # The new import or, if every file was known, the earlier one that holds the first.
    record: Import | None = None

    @property
    def accepted(self) -> int:
        return sum(file.accepted for file in self.files)

    @property
    def rejected(self) -> int:
        return sum(file.rejected for file in self.files)


def import_files(
    paths: Sequence[FilePath],
    on_progress: OnProgress | None = None,
    mapping: Mapping | None = None,
    actor: Actor = None,
) -> Imported:
    """Store the good events of all the files, or nothing if one cannot be read. A file imported before is skipped."""
    if not paths:
        return Imported([])
    files = [FileImport(str(path), digest(path, mapping)) for path in paths]
    with leases.hold(LEASE, wait=True) as lease:
        assert lease
        _settle()
        known = known_files(mapping)
        for place, file in enumerate(files):
            file.already_imported = file.batch in known or file.batch in (each.batch for each in files[:place])
        if all(file.already_imported for file in files):
            return Imported(files, known[files[0].batch])
        record = _begin(files, mapping, actor)
        try:
            fresh = {file.path: file for file in files if not file.already_imported}
            _load(record, files, lease, _batches(record, fresh, on_progress, mapping))
        finally:
            _conclude(record)
    return Imported(files, record)


def record_table(files: list[FileImport], mapping: Mapping, actor: Actor) -> Import:
    """List a per-user table among the imports, though it adds no events. Call this in a transaction."""
    record = _begin(files, mapping, actor)
    _finish(record)
    return record


def digest(path: FilePath, mapping: Mapping | None) -> str:
    try:
        with Path(path).open("rb") as file:
            contents = hashlib.file_digest(file, "sha256")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    contents.update(((mapping and mapping.sheet) or "").encode())
    return f"file:{contents.hexdigest()[:32]}"


def known_files(mapping: Mapping | None) -> dict[str, Import]:
    """By digest. A file that gave no events is worth another try, with another mapping."""
    same = (mapping or Mapping()).to_json()
    return {
        file.batch: record
        for record in Import.objects.filter(status=Import.Status.DONE)
        for file in record.files
        if not (file.already_imported or file.is_table) and (file.accepted or record.mapping_json == same)
    }


def settle() -> None:
    """Finish or clear away the import of a process that was killed."""
    if Import.objects.filter(status=Import.Status.READING).exists():
        with leases.hold(LEASE) as lease:
            if lease:
                _settle()


def replayed_batches(record: Import) -> list[str]:
    """The batches that hold its mended rows. All are in the store when this returns."""
    batches = ReplayedBatch.objects.filter(group__source__startswith=f"{record}: ")
    if keys := [str(key) for key in batches.values_list("key", flat=True)]:
        inbox.drain()
    return keys


def remove_events(record: Import) -> int | None:
    """Take an import's events out of the store, and give the first version without them. It can be repeated."""
    replayed = replayed_batches(record)
    if record.version is None and not replayed:
        return None
    with leases.hold(store.WRITER_LEASE, wait=True):
        if replayed:
            store.Writer().delete(replayed)
        version = store.Writer().remove(record.folder)
    store.discard(record.folder)
    return version


def mark_undone(record: Import, actor: str) -> None:
    """Call this in a transaction, after `remove_events`."""
    _forget(record)
    Import.objects.filter(pk=record.pk).update(status=Import.Status.UNDONE)
    _audit(record, "import.undo", actor)


def _begin(files: list[FileImport], mapping: Mapping | None, actor: Actor) -> Import:
    return Import.objects.create(
        actor=audit.actor_name(actor), files_json=_encoded(files), mapping_json=(mapping or Mapping()).to_json()
    )


def _encoded(files: list[FileImport]) -> str:
    # A file's name need not be valid Unicode.
    plain = [msgspec.to_builtins(file) | {"path": file.name.encode(errors="replace").decode()} for file in files]
    return msgspec.json.encode(plain).decode()


def _batches(
    record: Import, files: dict[str, FileImport], on_progress: OnProgress | None, mapping: Mapping | None
) -> Iterator[pa.Table]:
    for checked in read_events(list(files), on_progress, mapping):
        file = files[checked.source]
        file.add(checked)
        rejections.keep(record.source(file), checked, mapping)
        yield store.named(file.batch, checked.events.append_column("batch_index", pa.array(checked.indexes)))


def _load(record: Import, files: list[FileImport], lease: leases.Held, batches: Iterator[pa.Table]) -> None:
    latest = sample.Sample()
    with store.Staging(record.folder) as staging:
        for events in batches:
            staging.add(events)
            latest.add(events)
    with leases.hold(store.WRITER_LEASE, wait=True):
        writer = store.Writer()
        lease.confirm()
        # Saved first, so that an import which dies just after its commit can be finished by another process.
        record.files_json, record.version = _encoded(files), writer.version + 1 if staging.files else None
        record.save(update_fields=["files_json", "version"])
        if staging.files:
            writer.adopt(staging)
        with transaction.atomic():
            latest.save()
            _finish(record)


def _settle() -> None:
    for record in Import.objects.filter(status=Import.Status.READING):
        _conclude(record)


def _conclude(record: Import) -> None:
    """The store's commit decides whether an import that was cut short happened."""
    if Import.objects.filter(pk=record.pk, status=Import.Status.DONE).exists():
        return
    with leases.hold(store.WRITER_LEASE, wait=True):
        committed = bool(store.files_in(record.folder))
        if not committed:
            store.discard(record.folder)
    with transaction.atomic():
        if committed:
            _finish(record)
        else:
            _forget(record)
            Import.objects.filter(pk=record.pk).delete()


def _finish(record: Import) -> None:
    record.status = Import.Status.DONE
    record.save(update_fields=["status"])
    _audit(record, "import.create", record.actor)


def _forget(record: Import) -> None:
    for file in record.files:
        rejections.forget(record.source(file))
        if file.accepted:
            SampledEvent.objects.filter(source__startswith=f"{file.batch}:").delete()


def _audit(record: Import, action: str, actor: str) -> None:
    snapshot = {"files": msgspec.to_builtins(record.files), "mapping": msgspec.json.decode(record.mapping_json)}
    audit.record(actor, action, str(record.pk), snapshot)
