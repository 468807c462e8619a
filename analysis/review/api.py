from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from ninja import Router
from ninja import Status as Reply
from pydantic import BaseModel, ConfigDict, Field

from analysis.review import decisions, weeks
from analysis.review.shapes import Choice
from assignment.replies import find_experiment

router = Router(tags=["review"])


class DecisionIn(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=decisions.LONGEST_TEXT)

    choice: Choice
    snapshot: int | None = Field(ge=0, lt=2**63, description="The one that you read. Null if there is none.")
    variant: str = Field("", description="The one to ship.")
    why: str = Field("", description="Needed if the choice goes against the verdict.")
    takeaway: str = ""
    replaces: int = Field(0, ge=0, description="The number of the standing decision, if there is one.")
    action: decisions.Action | None = Field(None, description="Done in the same step, or nothing is recorded.")


@router.get("/review", response=dict[str, Any])
def get_review(request: HttpRequest, week: str = "") -> HttpResponse:
    """This week's review as it stands, or the frozen one of a past `week`: any of its days, or such as 2026-W10."""
    return HttpResponse(msgspec.json.encode(weeks.find(week)), content_type="application/json")


@router.get("/experiments/{key}/decisions", response=list[dict[str, Any]])
def list_decisions(request: HttpRequest, key: str) -> Any:
    """The standing decision, then those that it replaced."""
    return msgspec.to_builtins([decisions.describe(each) for each in find_experiment(key).decisions.all()])


@router.post("/experiments/{key}/decisions", response={201: dict[str, Any]})
def record_decision(request: Any, key: str, body: DecisionIn) -> Reply:
    """409 if there is a decision that `replaces` does not name."""
    experiment = find_experiment(key)
    snapshot = None if body.snapshot is None else experiment.snapshots.filter(pk=body.snapshot).first()
    if snapshot is None and (body.snapshot is not None or experiment.snapshots.exists()):
        raise ValidationError({"snapshot": f"Give the id of the snapshot of {key} that you read."})
    made = decisions.record(experiment, request.auth, snapshot=snapshot, **body.model_dump(exclude={"snapshot"}))
    return Reply(201, msgspec.to_builtins(decisions.describe(made)))
