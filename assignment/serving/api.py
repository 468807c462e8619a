from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import BaseModel, Field

from assignment.serving import interleave as interleaving
from assignment.serving.assign import AUTH, AssignIn, answer
from assignment.serving.published import published

router = Router(auth=AUTH, tags=["assignment"])


class AssignmentOut(BaseModel):
    variant: str
    bucket: int | None = Field(description="Null for an override or a rollout.")
    params: dict[str, Any]


class AssignOut(BaseModel):
    assignments: dict[str, AssignmentOut]
    logged: bool = Field(False, description="Only with `expose`: whether the exposures are known to be on disk.")


@router.post("/assign", response=AssignOut)
def assign(request: HttpRequest, body: AssignIn) -> HttpResponse:
    """The user's variant in each experiment that they are in."""
    return answer(body).response()


class InterleaveOut(BaseModel):
    results: list[str | int]
    teams: list[str | None] = Field(description="The ranker that owns each result, or null.")
    reason: str = Field(description="`split` when the list is merged, and otherwise why it is one ranker's own.")
    logged: bool = Field(description="False when an exposure was due and is not known to be on disk.")


@router.post("/interleave", response=InterleaveOut)
def interleave(request: HttpRequest, body: interleaving.InterleaveIn) -> HttpResponse:
    """The list to show: merged, with the exposure logged, or the incumbent's for a user outside the experiment."""
    return interleaving.answer(body).response()


@router.get("/definitions", response={200: dict[str, Any], 304: None})
def definitions(request: HttpRequest) -> HttpResponse:
    """What the SDK evaluates. Send the last reply's `ETag` as `If-None-Match` to get 304 while nothing has changed."""
    return published.get().for_sdk.reply(request.META).response()
