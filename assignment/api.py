from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Body, Router
from ninja import Status as Reply
from ninja.errors import HttpError
from pydantic import Field

from accounts.auth import KeyAuth
from assignment import services
from assignment.custom.api import router as metrics_router
from assignment.definition import Definition
from assignment.models import Experiment, Status
from assignment.schema import request_body

router = Router(auth=KeyAuth("admin"), tags=["experiments"])
router.add_router("", metrics_router)


class ExperimentOut(Definition):
    status: Status
    owner: str | None
    assigned_elsewhere: bool
    seed: str
    buckets: dict[str, tuple[int, int]] = Field(description="Each variant's buckets, as [start, end).")
    metric_versions: dict[str, int] = Field(description="The versions of your own metrics that the start pinned.")
    created_at: datetime


@router.get("/experiments", response=list[ExperimentOut])
def list_experiments(request: HttpRequest, status: Status | None = None) -> list[dict[str, Any]]:
    """Newest first."""
    experiments = Experiment.objects.select_related("owner")
    return [_describe(experiment) for experiment in (experiments.filter(status=status) if status else experiments)]


@router.post("/experiments", response={201: ExperimentOut}, openapi_extra=request_body(Definition))
def create_experiment(request: Any, body: Body[dict[str, Any]]) -> Reply:
    """A draft or, with `started_at`, an experiment that is assigned elsewhere and has run since then."""
    return Reply(201, _describe(services.create_experiment(body, request.auth)))


@router.get("/experiments/{key}", response=ExperimentOut)
def get_experiment(request: HttpRequest, key: str) -> dict[str, Any]:
    return _describe(find_experiment(key))


@router.patch("/experiments/{key}", response=ExperimentOut)
def update_experiment(request: Any, key: str, body: Body[dict[str, Any]]) -> dict[str, Any]:
    """Replaces the definition's fields that are given. After the start, only the hypothesis can change."""
    return _describe(services.update_experiment(find_experiment(key), body, request.auth))


@router.delete("/experiments/{key}", response={204: None})
def delete_experiment(request: Any, key: str) -> Reply:
    """Drafts only."""
    services.delete_experiment(find_experiment(key), request.auth)
    return Reply(204, None)


@router.post("/experiments/{key}/start", response=ExperimentOut)
def start_experiment(request: Any, key: str) -> dict[str, Any]:
    """Freezes the plan and begins to assign users."""
    return _describe(services.start_experiment(find_experiment(key), request.auth))


@router.post("/experiments/{key}/stop", response=ExperimentOut)
def stop_experiment(request: Any, key: str) -> dict[str, Any]:
    """Ends assignment for good. Later searches do not count."""
    return _describe(services.stop_experiment(find_experiment(key), request.auth))


def find_experiment(key: str) -> Experiment:
    try:
        return Experiment.objects.get(key=key)
    except Experiment.DoesNotExist:
        raise HttpError(404, f"There is no experiment “{key}”.") from None


def _describe(experiment: Experiment) -> dict[str, Any]:
    keys = [variant["key"] for variant in experiment.design["variants"]]
    columns = ("status", "assigned_elsewhere", "seed", "created_at", "started_at", "stopped_at")
    return {
        **experiment.definition(),
        **{name: getattr(experiment, name) for name in columns},
        "owner": experiment.owner.get_username() if experiment.owner else None,
        "metric_versions": experiment.metric_versions(),
        "buckets": dict(zip(keys, experiment.ranges, strict=False)),
    }
