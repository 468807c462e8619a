from datetime import datetime
from typing import Any, Literal

import msgspec
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema
from ninja.errors import HttpError

from analysis.models import Evaluation, State, Tool
from analysis.offline.output import as_json
from analysis.offline.pages.downloads import download

router = Router(tags=["offline evaluations"])


class EvaluationOut(Schema):
    id: int
    tool: Tool
    title: str
    author: str
    created_at: datetime
    state: State
    progress: float
    step: str
    error: str = Field(description="Why the last try failed. It is tried again.")
    problem: str = Field(description="What is wrong with the input. There will be no report.")

    @staticmethod
    def resolve_title(evaluation: Evaluation) -> str:
        return str(evaluation)


@router.get("/evaluations", response=list[EvaluationOut])
def list_evaluations(request: HttpRequest) -> list[Evaluation]:
    """Newest first."""
    return list(Evaluation.objects.all())


@router.get("/evaluations/{int:id}", response=EvaluationOut)
def get_evaluation(request: HttpRequest, id: int) -> Evaluation:
    return get_object_or_404(Evaluation, pk=id)


@router.get("/evaluations/{int:id}/report", response=dict[str, Any])
def get_report(request: HttpRequest, id: int) -> Any:
    """What the command prints with `--json`. 409 while there is none."""
    evaluation = get_evaluation(request, id)
    if (report := evaluation.report()) is None:
        raise HttpError(409, evaluation.problem or evaluation.error or "This evaluation has not finished.")
    return msgspec.json.decode(as_json(report))


@router.get("/evaluations/{int:id}/file")
def get_report_file(request: HttpRequest, id: int, format: Literal["html", "qrels", "jsonl"] = "html") -> FileResponse:
    """The report as a page that stands alone, or a click model's qrels, or as `jsonl` the texts of their queries."""
    return download(get_evaluation(request, id), format)
