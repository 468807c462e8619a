from typing import Any

from django.http import HttpRequest
from ninja import Body, Router
from ninja import Status as Reply
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from accounts.auth import KeyAuth
from assignment.allocation import buckets, layers, services
from assignment.allocation.explain import Question, explain
from assignment.models import Layer
from assignment.replies import ExperimentOut, describe, find_as_seen
from assignment.schema import Name, Strict, parse, request_body

router = Router(auth=KeyAuth("admin"), tags=["allocation"])


class Choice(Strict):
    variant: Name


class LayerOut(layers.LayerDefinition):
    seed: str
    experiments: dict[str, list[buckets.Range]] = Field(description="The buckets that each running experiment holds.")
    free: list[buckets.Range]
    free_traffic: float = Field(description="The percentage of all users that is free.")


class StepOut(BaseModel):
    name: str
    outcome: str
    bucket: int | None


class ExplanationOut(BaseModel):
    variant: str | None
    params: dict[str, Any]
    reason: str
    steps: list[StepOut] = Field(description="In order. The last one decided.")


class ExplainOut(BaseModel):
    experiments: dict[str, ExplanationOut]


@router.post("/experiments/{key}/pause", response=ExperimentOut)
def pause_experiment(request: Any, key: str) -> dict[str, Any]:
    """Nobody gets a variant until it resumes, and searches meanwhile do not count."""
    return describe(services.pause(find_as_seen(request, key), request.auth))


@router.post("/experiments/{key}/resume", response=ExperimentOut)
def resume_experiment(request: Any, key: str) -> dict[str, Any]:
    """Everyone gets the variant that they had."""
    return describe(services.resume(find_as_seen(request, key), request.auth))


@router.post("/experiments/{key}/drop", response=ExperimentOut, openapi_extra=request_body(Choice))
def drop_variant(request: Any, key: str, body: Body[dict[str, Any]]) -> dict[str, Any]:
    """Its users leave the experiment for good. Nobody else moves."""
    return describe(services.drop_variant(find_as_seen(request, key), parse(Choice, body).variant, request.auth))


@router.post("/experiments/{key}/rollout", response=ExperimentOut, openapi_extra=request_body(Choice))
def roll_out(request: Any, key: str, body: Body[dict[str, Any]]) -> dict[str, Any]:
    """Stops the experiment, and gives this variant to everyone who is targeted and not held out."""
    return describe(services.roll_out(find_as_seen(request, key), parse(Choice, body).variant, request.auth))


@router.post("/experiments/{key}/rollback", response=ExperimentOut)
def roll_back(request: Any, key: str) -> dict[str, Any]:
    """Ends a rollout. The experiment stays stopped."""
    return describe(services.roll_back(find_as_seen(request, key), request.auth))


@router.put("/experiments/{key}/overrides/{path:user_id}", response=ExperimentOut, openapi_extra=request_body(Choice))
def set_override(request: Any, key: str, user_id: str, body: Body[dict[str, Any]]) -> dict[str, Any]:
    """Gives this user this variant, even in a draft, and leaves them out of the analysis."""
    return describe(
        services.set_override(find_as_seen(request, key), user_id, parse(Choice, body).variant, request.auth)
    )


@router.delete("/experiments/{key}/overrides/{path:user_id}", response=ExperimentOut)
def remove_override(request: Any, key: str, user_id: str) -> dict[str, Any]:
    """The user stays out of the analysis."""
    return describe(services.remove_override(find_as_seen(request, key), user_id, request.auth))


@router.post("/explain", auth=KeyAuth("server"), response=ExplainOut, openapi_extra=request_body(Question))
def explain_user(request: HttpRequest, body: Body[dict[str, Any]]) -> dict[str, Any]:
    """Why this user gets each variant now, step by step. It logs no exposure."""
    return {"experiments": {key: found._asdict() for key, found in explain(body).items()}}


@router.get("/layers", response=list[LayerOut])
def list_layers(request: HttpRequest) -> list[dict[str, Any]]:
    return [_describe(layer) for layer in Layer.objects.all()]


@router.post("/layers", response={201: LayerOut}, openapi_extra=request_body(layers.LayerDefinition))
def create_layer(request: Any, body: Body[dict[str, Any]]) -> Reply:
    """Experiments that name this layer share no user."""
    return Reply(201, _describe(layers.create_layer(body, request.auth)))


@router.get("/layers/{key}", response=LayerOut)
def get_layer(request: HttpRequest, key: str) -> dict[str, Any]:
    return _describe(_find_layer(key))


@router.delete("/layers/{key}", response={204: None})
def delete_layer(request: Any, key: str) -> Reply:
    """Only one that no experiment names."""
    layers.delete_layer(_find_layer(key), request.auth)
    return Reply(204, None)


def _find_layer(key: str) -> Layer:
    try:
        return Layer.objects.get(key=key)
    except Layer.DoesNotExist:
        raise HttpError(404, f"There is no layer “{key}”.") from None


def _describe(layer: Layer) -> dict[str, Any]:
    free = buckets.runs(sorted(layers.free_buckets(layer)))
    return {
        "key": layer.key,
        "description": layer.description,
        "seed": layer.seed,
        "experiments": {holder.key: sorted(holder.layer_ranges) for holder in layer.holders()},
        "free": free,
        "free_traffic": buckets.as_traffic(buckets.size(free)),
    }
