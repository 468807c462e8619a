"""What a worker does with an evaluation. The tools are imported late, to keep DuckDB out of the web processes."""

import gzip
import re
import shutil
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
    return keeping(evaluation, report)


def keeping(evaluation: Evaluation, report: Report) -> jobs.Commit:
    from analysis.offline.clicks.qrels import queries_beside

    written = {"qrels": _qrels_path(evaluation), "queries": queries_beside(_qrels_path(evaluation))}
    files = {name: gzip.compress(path.read_bytes(), compresslevel=3) for name, path in written.items() if path.exists()}
    return partial(_finish, evaluation, report_json=_json(report), brief_json=_json(_brief(report)), **files)


def _judged(evaluation: Evaluation, progress: jobs.Progress) -> Report:
    from analysis.offline.clicks.qrels import queries_beside
    from analysis.offline.judged import evaluate

    progress(0.1, "Scoring the runs")
    runs = evaluation.paths("baseline") + evaluation.paths("candidates")
    metrics = [evaluation.options["metric"]] if evaluation.options.get("metric") else []
    (qrels,) = evaluation.paths("qrels")
    for texts in evaluation.paths("queries"):
        shutil.copyfile(texts, queries_beside(qrels))
    return evaluate(qrels, runs, metrics=metrics, k=evaluation.options["k"])


def _clicks(evaluation: Evaluation, progress: jobs.Progress) -> Report:
    from analysis.offline.clicks import fit

    evaluation.folder.mkdir(parents=True, exist_ok=True)
    return fit(_stored(progress), evaluation.options["model"], qrels=_qrels_path(evaluation), on_progress=progress)


def _rankings(evaluation: Evaluation, progress: jobs.Progress) -> Report:
    from analysis.offline.replay import rankings
    from analysis.offline.replay.ranking_report import RECIPROCAL

    topics = next(iter(evaluation.paths("topics")), None)
    (run,), assumed = evaluation.paths("run"), RECIPROCAL if evaluation.options["assume"] else None
    return rankings(_stored(progress), run, topics=topics, examination=assumed, on_progress=progress)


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
    planning = {"comparisons": report.extra.get("comparisons", {})}
    return msgspec.structs.replace(report, charts=[], tables=[], facts=[], extra=planning)


def _json(report: Report) -> str:
    return msgspec.json.encode(report).decode()


def _finish(evaluation: Evaluation, **columns: Any) -> None:
    Evaluation.objects.filter(pk=evaluation.pk).update(**columns)
    transaction.on_commit(partial(services.remove_files, evaluation))
