from typing import Any

import msgspec
from django.http import HttpRequest
from ninja import Router
from ninja import Status as Reply
from pydantic import BaseModel, ConfigDict, Field

from accounts.auth import KeyAuth
from analysis.models import Profiling, State
from analysis.planning import services
from analysis.planning.forecast import forecast
from analysis.planning.interleaving import outlook
from analysis.planning.question import Question
from assignment.forms import NEW, NEW_INTERLEAVING

router = Router(auth=KeyAuth("admin"), tags=["planning"])


class PowerIn(Question):
    """A question, beside any fields of an experiment: mde, variants, traffic, primary_metric, guardrails, trigger."""

    model_config = ConfigDict(extra="allow")


class ProfilingOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    state: State
    progress: float
    step: str
    error: str = Field(description="Why the last try failed. It is tried again, ever less often.")


@router.post("/power", response={200: dict[str, Any], 202: ProfilingOut})
def plan_power(request: HttpRequest, body: PowerIn) -> Reply:
    """The fields of `tiebreak power --json`. While the reply is 202 the history is being measured: ask again."""
    given = body.model_extra or {}
    defaults = NEW_INTERLEAVING if given.get("kind") == "interleaving" else NEW
    model = services.model_of(services.draft(defaults | given), body)
    if isinstance(model, Profiling):
        return Reply(202, model)
    return Reply(200, msgspec.to_builtins(outlook(model) if model.plan.interleaving else forecast(model)))
