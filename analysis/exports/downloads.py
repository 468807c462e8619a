"""The replies that pages and the API share."""

from io import BytesIO
from typing import IO, cast

from django.http import FileResponse, Http404
from django.utils.text import slugify

from analysis.exports.formats import MEDIA_TYPES, Format, write
from analysis.exports.results import result_table
from analysis.exports.services import unexpired
from analysis.models import Export, Snapshot
from assignment.models import Experiment


def find_snapshot(experiment: Experiment, pk: int | None) -> Snapshot:
    """The latest, unless one is named."""
    snapshots = experiment.snapshots.order_by("pk")
    if snapshot := (snapshots if pk is None else snapshots.filter(pk=pk)).last():
        return snapshot
    raise Http404(f"“{experiment.key}” has no {'results yet' if pk is None else f'snapshot {pk}'}.")


def find_export(pk: int) -> Export:
    if export := unexpired().filter(pk=pk).first():
        return export
    raise Http404("There is no such export, or it has expired. Ask for it again.")


def results_file(snapshot: Snapshot, format: Format) -> FileResponse:
    write(result_table(snapshot.result()), content := BytesIO(), format)
    content.seek(0)
    return _attachment(content, snapshot, "results", format)


def users_file(export: Export) -> FileResponse:
    if not export.ready:
        raise Http404("This export has no file yet.")
    return _attachment(export.path.open("rb"), export.snapshot, "users", cast(Format, export.format))


def _attachment(content: IO[bytes], snapshot: Snapshot, what: str, format: Format) -> FileResponse:
    name = slugify(f"{snapshot.experiment.key}-{snapshot.pk}-{what}")
    return FileResponse(
        content,
        as_attachment=True,
        filename=f"{name}.{format}",
        content_type=MEDIA_TYPES[format],
        headers={"Cache-Control": "private, no-store"},
    )
