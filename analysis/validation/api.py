from typing import Any

import msgspec
from django.http import HttpRequest
from ninja import Router
from ninja import Status as Reply
from pydantic import BaseModel, Field

from accounts.auth import KeyAuth
from analysis.models import State
from analysis.models.validation import MetricChecks
from analysis.validation.services import current_checks, request_checks

router = Router(auth=KeyAuth("admin"), tags=["metrics"])


class ChecksOut(BaseModel):
    state: State = Field(description="The report is the one last asked for once this is `idle`.")
    progress: float
    step: str
    error: str
    report: dict[str, Any] | None


@router.post("/metric-checks", response={202: ChecksOut})
def start_metric_checks(request: HttpRequest) -> Reply:
    """Runs A/A tests of every metric on the stored events, and compares the metrics with any ratings."""
    return Reply(202, _describe(request_checks()))


@router.get("/metric-checks", response=ChecksOut)
def get_metric_checks(request: HttpRequest) -> dict[str, Any]:
    return _describe(current_checks())


def _describe(job: MetricChecks) -> dict[str, Any]:
    fields = {name: getattr(job, name) for name in ("state", "progress", "step", "error")}
    return fields | {"report": msgspec.to_builtins(job.report())}
