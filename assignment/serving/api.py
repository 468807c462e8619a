from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import BaseModel, Field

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


@router.get("/definitions", response={200: dict[str, Any], 304: None})
def definitions(request: HttpRequest) -> HttpResponse:
    """What the SDK evaluates. Send the last reply's `ETag` as `If-None-Match` to get 304 while nothing has changed."""
    return published.get().for_sdk.reply(request.META).response()
