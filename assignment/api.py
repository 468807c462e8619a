from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Body, Router, Schema
from ninja import Status as Reply

from accounts.auth import KeyAuth
from assignment import comments, sequels, services
from assignment.allocation.api import router as allocation_router
from assignment.custom.api import router as metrics_router
from assignment.definition import Definition
from assignment.models import Experiment, Status
from assignment.replies import ExperimentOut, describe, find_as_seen, find_experiment
from assignment.schema import Name, Strict, request_body

router = Router(auth=KeyAuth("admin"), tags=["experiments"])
router.add_router("", metrics_router)
router.add_router("", allocation_router)
_NO_CHANGES: Any = Body({})


class FollowUpIn(Strict):
    winner: Name


class CommentOut(Schema):
    id: int
    text: str
    author: str
    at: datetime


@router.get("/experiments", response=list[ExperimentOut])
def list_experiments(
    request: HttpRequest, status: Status | None = None, owner: str = "", tag: str = ""
) -> list[dict[str, Any]]:
    """Newest first."""
    experiments = Experiment.objects.select_related("owner", "layer", "holdout", "follows")
    return [
        describe(each)
        for each in (experiments.filter(status=status) if status else experiments)
        if (not tag or tag.lower() in each.tags) and (not owner or (each.owner and each.owner.username == owner))
    ]


@router.post("/experiments", response={201: ExperimentOut}, openapi_extra=request_body(Definition))
def create_experiment(request: Any, body: Body[dict[str, Any]]) -> Reply:
    """A draft or, with `started_at`, an experiment that is assigned elsewhere and has run since then."""
    return Reply(201, describe(services.create_experiment(body, request.auth)))


@router.get("/experiments/{key}", response=ExperimentOut)
def get_experiment(request: HttpRequest, response: HttpResponse, key: str) -> dict[str, Any]:
    experiment = find_experiment(key)
    response["ETag"] = f'"{experiment.revision}"'
    return describe(experiment)


@router.patch("/experiments/{key}", response=ExperimentOut)
def update_experiment(request: Any, key: str, body: Body[dict[str, Any]]) -> dict[str, Any]:
    """Replaces the definition's fields that are given.

    After the start, more `traffic` is a ramp and a weight of 0 drops a variant. Other weights, less traffic or new
    `targeting` start a phase, whose result begins afresh. The analysis plan is frozen.
    """
    return describe(services.update_experiment(find_as_seen(request, key), body, request.auth))


@router.delete("/experiments/{key}", response={204: None})
def delete_experiment(request: Any, key: str) -> Reply:
    """Drafts only."""
    services.delete_experiment(find_as_seen(request, key), request.auth)
    return Reply(204, None)


@router.post("/experiments/{key}/start", response=ExperimentOut)
def start_experiment(request: Any, key: str) -> dict[str, Any]:
    """Freezes the plan and begins to assign users."""
    return describe(services.start_experiment(find_as_seen(request, key), request.auth))


@router.post("/experiments/{key}/stop", response=ExperimentOut)
def stop_experiment(request: Any, key: str) -> dict[str, Any]:
    """Ends assignment for good. Later searches do not count."""
    return describe(services.stop_experiment(find_as_seen(request, key), request.auth))


@router.post("/experiments/{key}/clone", response={201: ExperimentOut})
def clone_experiment(request: Any, key: str, body: dict[str, Any] = _NO_CHANGES) -> Reply:
    """Drafts a copy with a new seed, and no dates, overrides or results. Fields in the body replace the copy's."""
    return Reply(201, describe(sequels.clone_experiment(find_as_seen(request, key), body, request.auth)))


@router.get("/experiments/{key}/comments", response=list[CommentOut])
def list_comments(request: HttpRequest, key: str) -> Any:
    """Oldest first."""
    return find_experiment(key).comments.all()


@router.post("/experiments/{key}/comments", response={201: CommentOut}, openapi_extra=request_body(comments.CommentIn))
def add_comment(request: Any, key: str, body: Body[dict[str, Any]]) -> Reply:
    return Reply(201, comments.add_comment(find_experiment(key), body, request.auth))


@router.post("/experiments/{key}/aa", response=ExperimentOut)
def start_aa_run(request: Any, key: str) -> dict[str, Any]:
    """Starts an interleaving experiment's A/A run, or gives the one that is going on."""
    return describe(sequels.start_aa_run(find_as_seen(request, key), request.auth))


@router.post("/experiments/{key}/follow-up", response=ExperimentOut)
def draft_follow_up(request: Any, key: str, body: FollowUpIn) -> dict[str, Any]:
    """Drafts the A/B test of an interleaved ranker against the incumbent, or gives the one that is open."""
    return describe(sequels.draft_follow_up(find_as_seen(request, key), body.winner, request.auth))
