from datetime import datetime
from typing import Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router, Schema
from ninja import Status as Reply

from analysis.uploads.undoing import request_undo, state_of
from ingest.models import Import

router = Router(tags=["imports"])


class FileOut(Schema):
    name: str
    already_imported: bool
    is_table: bool
    accepted: int
    rejections: dict[str, int]
    skips: dict[str, int]


class ImportOut(Schema):
    id: int
    state: Literal["reading", "done", "undoing", "undone"]
    actor: str
    created_at: datetime
    accepted: int
    rejected: int
    files: list[FileOut]

    @staticmethod
    def resolve_state(record: Import) -> str:
        return state_of(record)


@router.get("/imports", response=list[ImportOut])
def list_imports(request: HttpRequest) -> list[Import]:
    """Imports from the browser and the command line, newest first."""
    return list(Import.objects.select_related("undo"))


@router.get("/imports/{int:id}", response=ImportOut)
def get_import(request: HttpRequest, id: int) -> Import:
    return get_object_or_404(Import, pk=id)


@router.post("/imports/{int:id}/undo", response={202: ImportOut})
def undo_import(request: HttpRequest, id: int) -> Reply:
    """Removes the import's events, and refreshes the results that it touched. It is over when `state` is `undone`."""
    request_undo(get_import(request, id), request.auth)  # type: ignore[attr-defined]
    return Reply(202, get_import(request, id))
