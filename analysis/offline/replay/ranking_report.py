"""Rankings: a candidate's run against the logged clicks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from analysis.offline.clicks.log import DEEPEST_RANK
from analysis.offline.replay import findings
from analysis.offline.replay.ranking_log import build_log, read_candidate
from analysis.offline.replay.reranking import Curves, Log, Reranking, fit_curves
from analysis.offline.report import Chart, Fact, Report
from analysis.pipeline import searches_of
from analysis.presentation.numbers import count, counted, share
from analysis.result import Check, MetricRow
from analysis.searches import Progress
from assignment.metrics import Metric
from assignment.plan import Thresholds
from ingest.errors import InputError

RECIPROCAL = tuple(1 / rank for rank in range(1, DEEPEST_RANK + 1))
LEAST_COVERAGE = 0.2
READING_SHARE = 0.6
CLICKS = Metric(
    "ips",
    "Clicks a search",
    "Each logged click, times examination at its new rank over examination at its logged rank.",
    "higher",
    "number",
    "results_clicked",
    "searches",
)
_SOURCES = {
    "fitted": ("Fitted to this log", "Its error is part of the intervals."),
    "assumed": ("Assumed, as given", "The intervals hold only if people look down the page like this."),
    "guessed": ("1 / rank, as a guess", "The log cannot tell it, and none was given."),
}


def rankings(
    files: Sequence[str],
    run: Path,
    *,
    name: str | None = None,
    topics: Path | None = None,
    examination: Sequence[float] | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """`files` hold validated events. Without `examination`, by rank, it is fitted to them."""
    advance = on_progress or (lambda fraction, step: None)
    candidate = read_candidate(run, topics)
    if not files:
        raise InputError("There are no events yet. Send or import some searches and clicks first.")
    with searches_of(files, Thresholds(), None, lambda done, step: advance(READING_SHARE * done, step)) as engine:
        advance(READING_SHARE, "Matching the run to the log")
        log = build_log(engine, candidate)
    advance(0.8, "Weighting the clicks")
    return judge_ranking(log, name or run.stem, examination)


def judge_ranking(log: Log, name: str, examination: Sequence[float] | None) -> Report:
    curves, source = _curves(log, examination)
    reranking = Reranking(log, curves)
    logged, candidate = reranking.estimates()
    (results_worth, users_worth, clicks_worth), (unshown, most) = reranking.effective_sizes(), reranking.unshown()
    coverage, depth = float(reranking.covered.mean()), reranking.depth
    checks = [_position(source), _coverage(coverage), findings.size_check(users_worth, clicks_worth, "clicks")]
    row = findings.compare(CLICKS.key, name, "primary", logged, candidate, checks)
    known = len(curves.examination)
    where = f" in the top {known}, where examination is known" if known < log.searches.length.max() else ""
    checks.append(_support(row, unshown, most, where))
    row = replace(row, significant=row.significant and checks[-1].passed)
    scope = f", in the top {depth} of the {share(coverage)} of searches that the run covers"
    scope += ", if examination is as assumed" if source == "assumed" else ""
    values, metrics = {findings.LOGGED: logged, CLICKS.key: candidate}, {CLICKS.key: CLICKS}
    searches, curve = int(reranking.covered.sum()), curves.examination[:depth].tolist()
    return Report(
        kind="replay",
        title=f"Replay of {name} against the logged ranking",
        control=findings.LOGGED,
        verdicts={name: findings.verdict(row, CLICKS, checks, scope)},
        metrics=[row],
        definitions=metrics,
        health=checks,
        facts=[
            Fact("Searches covered", f"{share(coverage)}: {count(searches)}, by {counted(reranking.users, 'user{s}')}"),
            Fact("Ranks compared", f"The top {depth}", "As deep as the pages, the run and the examination all go."),
            Fact("Never shown", f"{share(unshown)} of the candidate's results{where}", _headroom(most)),
            Fact(
                "Effective sample size",
                f"{count(results_worth)} results shown, {count(clicks_worth)} clicks, {count(users_worth)} users",
                "The numbers of equal weight that would be as precise.",
            ),
            Fact("Examination", *_SOURCES[source]),
        ],
        charts=[
            Chart("Examination", "Rank", "Relative to rank 1", [*range(1, depth + 1)], {_SOURCES[source][0]: curve})
        ],
        tables=[findings.values_table(values, {CLICKS.key: replace(CLICKS, label=name)}, CLICKS.key)],
        extra={
            "searches": searches,
            "users": reranking.users,
            "coverage": coverage,
            "unshown_share": unshown,
            "unshown_bound": most,
            "effective_sample_size": results_worth,
            "effective_users": users_worth,
            "effective_clicks": clicks_worth,
            "examination": curve,
            "examination_source": source,
            "values": findings.exact(values),
        },
    )


def _curves(log: Log, examination: Sequence[float] | None) -> tuple[Curves, str]:
    if examination:
        return Curves(np.array(examination) / examination[0]), "assumed"
    fitted = fit_curves(log)
    if len(fitted.examination):
        return fitted, "fitted"
    return Curves(np.array(RECIPROCAL)), "guessed"


def _position(source: str) -> Check:
    if source != "guessed":
        return Check("examination", True, ". ".join(_SOURCES[source]))
    message = (
        "The log cannot separate position from relevance, as too few results were clicked at more than one rank. "
        "Use a log with an A/B or interleaving test in it, or state the examination to assume."
    )
    return Check("examination", False, message)


def _coverage(coverage: float) -> Check:
    message = f"The run has lists for {share(coverage)} of the searches; a verdict needs {LEAST_COVERAGE:.0%}."
    return Check("coverage", coverage >= LEAST_COVERAGE, message)


def _support(row: MetricRow, unshown: float, most: float, where: str) -> Check:
    """Unshown results count as never clicked. A gain stands whatever they are worth, and other findings may not."""
    low, high = row.ci or (row.delta or 0, row.delta or 0)
    passed = not most or low > 0 or high + most < 0 or (high >= 0 and low + most <= 0)
    ending = "They cannot overturn the finding." if passed else "That could overturn the finding: interleave to see."
    message = f"{share(unshown)} of the candidate's results were never shown for their query{where}."
    return Check("support", passed, f"{message} {_headroom(most)} {ending}" if most else message)


def _headroom(most: float) -> str:
    return f"They count as never clicked, and could add up to {most:.2g} clicks a search." if most else ""
