from datetime import datetime
from typing import Any

from django.http import FileResponse, HttpRequest
from ninja import Router
from ninja import Status as Reply
from ninja.errors import HttpError
from pydantic import BaseModel, ConfigDict, Field

from accounts.auth import KeyAuth
from analysis.exports.downloads import find_export, find_snapshot, results_file, users_file
from analysis.exports.formats import Format
from analysis.exports.services import request_export
from analysis.models import Export, State
from assignment.replies import find_experiment

router = Router(auth=KeyAuth("admin"), tags=["exports"])


class ExportOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    snapshot: int = Field(validation_alias="snapshot_id")
    format: Format
    ready: bool = Field(description="Whether the file can be fetched.")
    state: State
    progress: float
    step: str
    error: str
    size: int | None = Field(description="In bytes.")
    expires_at: datetime


@router.get("/experiments/{key}/results/file")
def get_results_file(
    request: HttpRequest, key: str, format: Format = "csv", snapshot: int | None = None
) -> FileResponse:
    """The latest result, or that of a `snapshot`, as a flat table."""
    return results_file(find_snapshot(find_experiment(key), snapshot), format)


@router.post("/experiments/{key}/exports", response={202: ExportOut})
def start_export(request: Any, key: str, format: Format = "csv", snapshot: int | None = None) -> Reply:
    """Asks for the per-user sums behind the latest result, or behind a `snapshot`."""
    return Reply(202, request_export(find_snapshot(find_experiment(key), snapshot), format, request.auth))


@router.get("/exports/{id}", response=ExportOut)
def get_export(request: HttpRequest, id: int) -> Export:
    """404 once it has expired."""
    return find_export(id)


@router.get("/exports/{id}/file")
def get_export_file(request: HttpRequest, id: int) -> FileResponse:
    """409 until it is ready."""
    if not (export := find_export(id)).ready:
        raise HttpError(409, export.error or "This export is not ready yet.")
    return users_file(export)
