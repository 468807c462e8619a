"""What a worker does with an evaluation. The tools are imported late, to keep DuckDB out of the web processes."""

import gzip
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from django.db import transaction

from analysis import jobs
from analysis.models import Evaluation, Tool
from analysis.offline.pages import services
from analysis.offline.report import Report
from ingest import inbox, store
from ingest.errors import InputError

NO_EVENTS = "There are no stored events yet. Send or import searches with their results and clicks first."


def run(evaluation: Evaluation, progress: jobs.Progress) -> jobs.Commit:
    try:
        report = _TOOLS[evaluation.tool](evaluation, progress)
    except InputError as error:
        problem = re.sub(re.escape(f"{evaluation.folder}/") + r"\d+/", "", str(error))
        return partial(_finish, evaluation, problem=problem.replace("\0", "\ufffd"))
    written = _qrels_path(evaluation)
    qrels = gzip.compress(written.read_bytes(), compresslevel=3) if written.exists() else b""
    return partial(_finish, evaluation, report_json=_json(report), brief_json=_json(_brief(report)), qrels=qrels)


def _judged(evaluation: Evaluation, progress: jobs.Progress) -> Report:
    from analysis.offline.judged import evaluate

    progress(0.1, "Scoring the runs")
    runs = evaluation.paths("baseline") + evaluation.paths("candidates")
    metrics = [evaluation.options["metric"]] if evaluation.options.get("metric") else []
    return evaluate(evaluation.paths("qrels")[0], runs, metrics=metrics, k=evaluation.options["k"])


def _clicks(evaluation: Evaluation, progress: jobs.Progress) -> Report:
    from analysis.offline.clicks import fit

    evaluation.folder.mkdir(parents=True, exist_ok=True)
    return fit(_stored(progress), evaluation.options["model"], qrels=_qrels_path(evaluation), on_progress=progress)


def _rankings(evaluation: Evaluation, progress: jobs.Progress) -> Report:
    from analysis.offline.replay import rankings

    topics = next(iter(evaluation.paths("topics")), None)
    return rankings(_stored(progress), evaluation.paths("run")[0], topics=topics, on_progress=progress)


def _choices(evaluation: Evaluation, progress: jobs.Progress) -> Report:
    from analysis.offline.replay import Columns, choices

    progress(0.1, "Replaying the log")
    named = {role: column for role, column in evaluation.options.items() if column}
    return choices(evaluation.paths("log")[0], Columns(**named))


_TOOLS: dict[str, Callable[[Evaluation, jobs.Progress], Report]] = {
    Tool.JUDGED: _judged,
    Tool.CLICKS: _clicks,
    Tool.RANKINGS: _rankings,
    Tool.CHOICES: _choices,
}


def _stored(progress: jobs.Progress) -> Sequence[str]:
    progress(0, "Storing the newest events")
    inbox.drain()
    if not ((stored := store.current()) and stored.files):
        raise InputError(NO_EVENTS)
    return stored.files


def _qrels_path(evaluation: Evaluation) -> Path:
    return evaluation.folder / "clicks.qrels"


def _brief(report: Report) -> Report:
    numbers = {name: value for name, value in report.extra.items() if not isinstance(value, list)}
    return msgspec.structs.replace(report, charts=[], tables=[], facts=[], extra=numbers)


def _json(report: Report) -> str:
    return msgspec.json.encode(report).decode()


def _finish(evaluation: Evaluation, **columns: Any) -> None:
    Evaluation.objects.filter(pk=evaluation.pk).update(**columns)
    transaction.on_commit(partial(services.remove_files, evaluation))
