from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Body, Router
from ninja import Status as Reply
from ninja.errors import HttpError
from pydantic import BaseModel, ConfigDict, Field

from accounts.auth import KeyAuth
from assignment.custom import services
from assignment.custom.definition import MetricDefinition
from assignment.custom.listing import Entry, Use, entries
from assignment.metrics import BUILT_IN, Better, Unit
from assignment.models import CustomMetric
from assignment.replies import if_match
from assignment.schema import request_body

router = Router(auth=KeyAuth("admin"), tags=["metrics"])


class MetricOut(BaseModel):
    key: str
    label: str
    description: str
    better: Better
    unit: Unit
    built_in: bool
    archived: bool
    version: int | None
    definition: MetricDefinition | None = Field(description="The body that would create it, unless it is built in.")
    used_in: list[Use]


class VersionOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    version: int = Field(validation_alias="number")
    definition: MetricDefinition
    author: str
    created_at: datetime


@router.get("/metrics", response=list[MetricOut])
def list_metrics(request: HttpRequest) -> list[dict[str, Any]]:
    """Your own, archived ones included, and then the built-in."""
    return [_describe(entry) for entry in entries().values()]


@router.post("/metrics", response={201: MetricOut}, openapi_extra=request_body(MetricDefinition))
def create_metric(request: Any, body: Body[dict[str, Any]]) -> Reply:
    return Reply(201, _describe(_entry(services.create_metric(body, request.auth).key)))


@router.get("/metrics/{key}", response=MetricOut)
def get_metric(request: HttpRequest, response: HttpResponse, key: str) -> dict[str, Any]:
    entry = _entry(key)
    if entry.current:
        response["ETag"] = f'"{entry.current.number}"'
    return _describe(entry)


@router.patch("/metrics/{key}", response=MetricOut)
def update_metric(request: Any, key: str, body: Body[dict[str, Any]]) -> dict[str, Any]:
    """Replaces the fields that are given, as a new version. Experiments that have started keep theirs."""
    with if_match(request) as seen:
        services.update_metric(_custom(key), body, request.auth, seen)
    return _describe(_entry(key))


@router.get("/metrics/{key}/versions", response=list[VersionOut])
def list_metric_versions(request: HttpRequest, key: str) -> Any:
    """Newest first."""
    return _entry(key).versions()


@router.post("/metrics/{key}/archive", response=MetricOut)
def archive_metric(request: Any, key: str) -> dict[str, Any]:
    """No experiment can then start with it. Those that have started go on reporting it."""
    services.set_archived(_custom(key), True, request.auth)
    return _describe(_entry(key))


@router.post("/metrics/{key}/restore", response=MetricOut)
def restore_metric(request: Any, key: str) -> dict[str, Any]:
    services.set_archived(_custom(key), False, request.auth)
    return _describe(_entry(key))


def _entry(key: str) -> Entry:
    if entry := entries().get(key):
        return entry
    raise HttpError(404, f"There is no metric “{key}”.")


def _custom(key: str) -> CustomMetric:
    if current := _entry(key).current:
        return current.custom
    raise services.Conflict(f"{key} is built in, so it cannot be changed.")


def _describe(entry: Entry) -> dict[str, Any]:
    return {
        **{name: getattr(entry.metric, name) for name in ("key", "label", "description", "better", "unit", "version")},
        "built_in": entry.metric.key in BUILT_IN,
        "archived": entry.archived,
        "definition": entry.current.definition if entry.current else None,
        "used_in": entry.used_in,
    }
