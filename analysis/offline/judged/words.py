"""The checks, facts, charts and tables of a report on judged queries."""

from collections.abc import Iterator, Sequence

import numpy as np
from ir_measures import Measure

from analysis.offline.judged import measures, paired, unjudged
from analysis.offline.judged.collection import Collection, examples
from analysis.offline.judged.contest import Contest
from analysis.offline.report import Chart, Fact, Table
from analysis.presentation.numbers import MISSING, Format, count, share
from analysis.result import Check

LISTED_QUERIES = 5
MOST_BARS = 500
SCORE = Format(1, "", "", 3)


def checks(collection: Collection, measure: Measure, k: int) -> list[Check]:
    found = {
        "missing_queries": (_missing(collection), "Every run has every judged query."),
        "unjudged_queries": (_unjudged_queries(collection), "Every query in the runs is judged."),
        "relevant_documents": (_barren(collection, measure), "Every query has a relevant document."),
        "result_order": (_reordered(collection, k), f"Scores and ranks give the same top {k}."),
    }
    health = []
    for name, (faults, fine) in found.items():
        message = " ".join(faults)
        health.append(Check(name, not message, message or fine))
    if collection.from_clicks:
        message = (
            "These qrels are derived from clicks, not judged by people. They measure what attracts a click, and "
            "cover only results that were shown, which favours the ranker that made the log."
        )
        health.append(Check("derived_from_clicks", False, message))
    return health


def _missing(collection: Collection) -> Iterator[str]:
    for name in collection.runs:
        if missing := collection.missing(name):
            yield (
                f"{name} has no results for {len(missing):,} of the {len(collection.queries):,} judged queries "
                f"({examples(missing)}). Each missing query scores zero."
            )


def _unjudged_queries(collection: Collection) -> Iterator[str]:
    for name, run in collection.runs.items():
        if extra := (run.top(1).queries >= len(collection.queries)).sum():
            yield f"The qrels lack {extra:,} of the queries in {name}, which cannot be scored."


def _barren(collection: Collection, measure: Measure) -> Iterator[str]:
    qrels, lowest = collection.qrels, measures.lowest_relevant(measure)
    if len(barren := np.setdiff1d(qrels.queries, qrels.queries[qrels.values >= lowest])):
        listed = examples([collection.queries[at] for at in barren])
        yield f"No document has a grade of {lowest} or more for {len(barren):,} of the queries ({listed})."


def _reordered(collection: Collection, k: int) -> Iterator[str]:
    for name, run in collection.runs.items():
        if moved := paired.differing(run, collection.stated[name], k)[0]:
            yield (
                f"In {name}, scores and ranks give a different top {k} for {moved:,} of the queries. "
                "As in trec_eval, scores decide, and equal scores go by descending document id."
            )


def facts(collection: Collection, contests: Sequence[Contest], shares: dict[str, float], k: int) -> list[Fact]:
    source = "derived from clicks" if collection.from_clicks else ""
    sparse = "Few judgments are zeros, so the qrels are taken as a list of the relevant documents."
    return [
        Fact(
            "Judgments",
            f"{count(len(collection.qrels.keys))} {source}".strip(),
            "Grades of 1 or more are relevant, unless a measure says otherwise, as in AP(rel=2). nDCG uses the grades.",
        ),
        Fact(
            f"Unjudged, top {k}",
            "; ".join(f"{name} {share(part)}" for name, part in shares.items()),
            f"They count as not relevant. {sparse if unjudged.lists_only_relevant(collection) else ''}".strip(),
        ),
        *(fact for contest in contests for fact in _contest_facts(contest, named=len(contests) > 1)),
    ]


def _contest_facts(contest: Contest, named: bool) -> Iterator[Fact]:
    figures, run = contest.figures, f"{contest.name}: " if named else ""
    tally = ", ".join(f"{count(figures[key])} {word}" for key, word in (("wins", "won"), ("losses", "lost")))
    t = "" if figures["t"] is None else f" Paired t = {figures['t']:.4f}."
    yield Fact("Queries", f"{run}{tally}, {count(figures['ties'])} tied", f"On {contest.measure}.{t}")
    yield Fact(
        f"Top {contest.k} differ",
        f"{run}{share(figures['trigger_rate'])} of queries",
        f"The top document is the same for {count(figures['same_top_document'])} of {count(figures['queries'])}.",
    )
    correlation = MISSING if figures["correlation"] is None else SCORE.value(figures["correlation"])
    yield Fact("Correlation", run + correlation, f"Between the two runs' {contest.measure}, over the queries.")
    if command := figures["power_command"]:
        advice = "Set --mde to the effect worth finding. With no stored history, add a --baseline such as 0.4."
        yield Fact("Plan the test", run + command, advice)


def chart(contest: Contest) -> Chart:
    changes = np.sort(contest.changes)[::-1]
    places = np.linspace(0, len(changes) - 1, min(len(changes), MOST_BARS)).round().astype(int)
    return Chart(
        f"{contest.name} against {contest.control}, by query",
        "Queries, from the largest win to the largest loss",
        f"Change in {contest.measure}",
        (places + 1).tolist(),
        {contest.name: changes[places].tolist()},
        bars=True,
    )


def movers(contest: Contest) -> Iterator[Table]:
    for title, sign in (("wins", 1), ("losses", -1)):
        largest = np.argsort(-sign * contest.changes, kind="stable")[:LISTED_QUERIES]
        rows = [
            [
                contest.collection.queries[at],
                SCORE.value(contest.before[at]),
                SCORE.value(contest.after[at]),
                SCORE.delta(contest.changes[at]),
            ]
            for at in largest
            if sign * contest.changes[at] > 0
        ]
        if rows:
            columns = ["Query", contest.control, contest.name, "Change"]
            yield Table(f"Largest {title} of {contest.name} on {contest.measure}", columns, rows)
