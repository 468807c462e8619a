"""An upload's life, from its preview to its import."""

import shutil
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from analysis import jobs
from analysis.models import Upload
from assignment.writes import Conflict
from ingest import mapping as mappings
from ingest.mapping import Mapping

TASK = "analysis.tasks.run_upload"
KEEP_FOR = timedelta(days=7)
# A folder with no row is still being received, or its web process was killed.
ORPHAN_AFTER = timedelta(hours=1)
_CHANGED = "This upload has changed since the page was loaded. Look at it again."


def create(upload: Upload) -> None:
    """Save an upload whose files have arrived, with the suggested mapping."""
    seen = mappings.preview(upload.paths)
    upload.mapping_json, upload.notes = seen.mapping.to_json(), [upload.without_paths(note) for note in seen.notes]
    if guess := seen.table:
        primary, *others = guess.metrics or [""]
        upload.table = {"variant": guess.variant, "user": guess.user or "", "primary": primary, "metrics": others}
    with transaction.atomic():
        upload.save()
        _ask(upload)


@transaction.atomic
def read_as(upload: Upload, mapping: Mapping, table: dict[str, Any] | None) -> None:
    _change(upload, mapping_json=mapping.to_json(), table=table, survey_json="", notes=[])


@transaction.atomic
def start_import(upload: Upload, definitions: list[dict[str, Any]], actor: Actor) -> None:
    _change(upload, stage=Upload.Stage.IMPORTING, definitions=definitions, owner=actor)


def save_mapping(name: str, mapping: Mapping, actor: Actor) -> None:
    path = mappings.save(name, mapping)
    audit.record(actor, "mapping.save", path.stem, {"mapping": mapping.to_json()})


def discard(upload: Upload) -> None:
    if not Upload.objects.filter(pk=upload.pk, stage=Upload.Stage.PREVIEW).delete()[0]:
        raise Conflict("The import has begun. Undo it once it has finished.")
    remove_files(upload)


def remove_files(upload: Upload) -> None:
    shutil.rmtree(upload.folder, ignore_errors=True)


def clear_away() -> None:
    """Forget abandoned previews, and delete the files that no upload needs."""
    now = timezone.now()
    Upload.objects.filter(stage=Upload.Stage.PREVIEW, created_at__lt=now - KEEP_FOR, done=F("asked")).delete()
    stages = Upload.objects.values_list("key", "stage")
    clear_folders(Upload.root(), lambda: {str(key): stage == Upload.Stage.DONE for key, stage in stages})


def clear_folders(root: Path, find_finished: Callable[[], dict[str, bool]]) -> None:
    """Delete the folders whose job has finished, and the old ones that have no job."""
    folders = list(root.glob("*-*"))
    finished = find_finished() if folders else {}
    for folder in folders:
        touched = max((path.stat().st_mtime for path in [folder, *folder.glob("*/*")] if path.exists()), default=0)
        if finished.get(folder.name, touched < (timezone.now() - ORPHAN_AFTER).timestamp()):
            shutil.rmtree(folder, ignore_errors=True)


def _change(upload: Upload, **columns: Any) -> None:
    as_seen = Upload.objects.filter(pk=upload.pk, stage=Upload.Stage.PREVIEW, asked=upload.asked)
    if not as_seen.update(problem="", **columns):
        raise Conflict(_CHANGED)
    _ask(upload)


def _ask(upload: Upload) -> None:
    jobs.ask(upload)
    jobs.wake(TASK, upload)
