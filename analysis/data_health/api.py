from datetime import datetime
from typing import Any

import msgspec
from django.http import HttpRequest
from ninja import Router
from ninja import Status as Reply
from pydantic import BaseModel, Field

from accounts.auth import KeyAuth
from analysis.data_health.freshness import Freshness, freshness
from analysis.data_health.services import current_job, request_report
from analysis.models import DataHealth, State
from ingest import rejections

router = Router(auth=KeyAuth("admin"), tags=["data"])


class DataHealthOut(BaseModel):
    state: State = Field(description="The report is the one last asked for once this is `idle`.")
    progress: float
    step: str
    error: str
    freshness: Freshness = Field(description="As of this call.")
    rejected: int = Field(description="Events rejected so far, as of this call.")
    checked_at: datetime | None = Field(description="The report covers the events stored before this time.")
    report: dict[str, Any] | None


@router.post("/data-health", response={202: DataHealthOut})
def refresh_data_health(request: HttpRequest) -> Reply:
    """Asks for a report that covers every event acknowledged before this call."""
    return Reply(202, _describe(request_report()))


@router.get("/data-health", response=DataHealthOut)
def get_data_health(request: HttpRequest) -> dict[str, Any]:
    """Freshness, volume, what the rules set aside, and each metric's baseline."""
    return _describe(current_job())


def _describe(job: DataHealth) -> dict[str, Any]:
    fields = {name: getattr(job, name) for name in ("state", "progress", "step", "error", "checked_at")}
    live = {"freshness": freshness(), "rejected": rejections.count_between(None, None)}
    return fields | live | {"report": msgspec.to_builtins(job.report())}
