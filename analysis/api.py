from datetime import datetime
from typing import Any

import msgspec
from django.http import HttpRequest
from ninja import Router
from ninja import Status as Reply
from ninja.errors import HttpError
from pydantic import BaseModel, ConfigDict, Field

from accounts.auth import KeyAuth
from analysis.data_health.api import router as data_health
from analysis.exports.api import router as exports
from analysis.models import State
from analysis.offline.pages.api import router as evaluations
from analysis.planning.api import router as planning
from analysis.refresh import refresh_of, request_refresh
from analysis.review.api import router as review
from analysis.uploads.api import router as uploads
from analysis.validation.api import router as validation
from assignment.replies import find_experiment

router = Router(auth=KeyAuth("admin"), tags=["results"])
router.add_router("", planning)
router.add_router("", validation)
router.add_router("", data_health)
router.add_router("", exports)
router.add_router("", uploads)
router.add_router("", review)
router.add_router("", evaluations)


class RefreshOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    request: int = Field(validation_alias="asked", description="The number of the latest request.")
    done: int = Field(description="The number of the latest request that has been served.")
    state: State
    progress: float = Field(description="From 0 to 1, while running.")
    step: str
    error: str = Field(description="Why the last try failed. It is tried again, ever less often.")


class SnapshotOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    request: int = Field(description="It serves every request for a refresh up to this number.")
    cutoff: datetime = Field(description="It covers the events acknowledged before this time.")
    created_at: datetime
    store_version: int | None
    code_version: str


class ResultsOut(BaseModel):
    """The fields of `tiebreak analyze --json`, and the snapshot that they come from."""

    model_config = ConfigDict(extra="allow")

    snapshot: SnapshotOut


@router.post("/experiments/{key}/refresh", response={202: RefreshOut})
def refresh_results(request: HttpRequest, key: str) -> Reply:
    """Asks for a snapshot that covers every event acknowledged before this call.

    It is ready when `snapshot.request` in the results is at least the `request` in this reply.
    """
    return Reply(202, request_refresh(find_experiment(key)))


@router.get("/experiments/{key}/refresh", response=RefreshOut)
def get_refresh(request: HttpRequest, key: str) -> Any:
    """The progress of the refresh, or the cause of its failure."""
    return refresh_of(find_experiment(key))


@router.get("/experiments/{key}/results", response=ResultsOut)
def get_results(request: HttpRequest, key: str, phase: int | None = None) -> dict[str, Any]:
    """The latest snapshot, or the last of an earlier `phase`. 404 before the first."""
    snapshots = find_experiment(key).snapshots.order_by("pk")
    snapshot = (snapshots if phase is None else snapshots.filter(phase=phase)).last()
    if snapshot is None:
        raise HttpError(404, f"“{key}” has no results yet. Once it has started, ask for a refresh.")
    return {**msgspec.json.decode(snapshot.result_json), "snapshot": snapshot}
