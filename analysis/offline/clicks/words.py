"""A fitted click model as a report."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from analysis.health.losses import LARGE_SHARE, LOST_EVENTS
from analysis.offline.clicks.counts import Counts
from analysis.offline.clicks.log import DEEPEST_RANK
from analysis.offline.clicks.models import Fitted, rank_only_log_likelihood
from analysis.offline.clicks.position import Curve
from analysis.offline.clicks.qrels import FEWEST_LOOKS, FEWEST_USERS, Written
from analysis.offline.report import Chart, Fact, Report, Table
from analysis.presentation.numbers import MISSING, count, counted, share
from analysis.result import Check

NAMES = {"pbm": "Position-based click model", "sdbn": "Simplified DBN click model"}
MOST_UNMATCHED = 0.1
REMEDY = "Fit a log with an A/B test or interleaving in it, or swap neighbouring results for some users."


class Totals(NamedTuple):
    searches: int
    users: int
    clicks: int


def is_separable(curve: Curve) -> bool:
    return bool(curve.is_known[1:].any())


def can_grade(model: str, fitted: Fitted) -> bool:
    """The cascade takes what was read from the last click, so it needs no results that moved."""
    return model == "sdbn" or is_separable(fitted.curve)


def describe(model: str, fitted: Fitted, totals: Totals, written: Written | None) -> Report:
    counts, curve = fitted.log.everyone, fitted.curve
    examination = curve._replace(examination=fitted.examination).known()
    rates = _click_rates(counts)
    own, baseline = _held_out(fitted)
    searches = f"{count(totals.searches)}, by {counted(totals.users, 'user{s}')}"
    checks = [_separation(model, curve), _matching(counts, totals)]
    return Report(
        kind="clicks",
        title=NAMES[model],
        health=[*checks, _export(model, fitted, written)] if written else checks,
        facts=[
            Fact("Searches", searches, "Those that list their results, without bots."),
            Fact("Pairs of a query and a result", count(len(fitted.log.pairs))),
            _likelihood(own, baseline),
        ],
        charts=[_chart(examination, rates, is_separable(curve))],
        tables=[_table(model, fitted, examination, rates)],
        extra={
            "model": model,
            "examination": examination,
            "click_rate": rates,
            "separable": is_separable(curve),
            "searches": totals.searches,
            "log_likelihood": own,
            "baseline_log_likelihood": baseline,
            **({"qrels": written._asdict()} if written else {}),
        },
    )


def rejections(rejected: Counter[str], kept: Counter[str]) -> Check:
    """Both are counts by type."""
    searches, clicks = rejected["search"], rejected["click"]
    few = all(rejected[kind] <= LARGE_SHARE * (rejected[kind] + kept[kind]) for kind in ("search", "click"))
    message = (
        f"Rows rejected: {count(rejected.total())}. Searches among them: {count(searches)}; clicks: {count(clicks)}."
    )
    return Check(LOST_EVENTS, few, message if few else f"{message} The rest may be biased, so mend those rows.")


def _click_rates(counts: Counts) -> list[float | None]:
    ranks = zip(counts.by_rank(counts["clicks"]), counts.by_rank(counts["shown"]), strict=True)
    return [float(clicks / shown) if shown else None for clicks, shown in ranks]


def _held_out(fitted: Fitted) -> tuple[float | None, float | None]:
    results = float(fitted.log.held_out["shown"].sum())
    if not 0 < results < fitted.log.everyone["shown"].sum():
        return None, None
    return fitted.log_likelihood / results, rank_only_log_likelihood(fitted.log) / results


def _likelihood(own: float | None, baseline: float | None) -> Fact:
    label = "Held-out log-likelihood"
    if own is None or baseline is None:
        return Fact(label, MISSING, "There are too few users to hold some out.")
    return Fact(
        label,
        f"{own:.4f}, against {baseline:.4f} for rank alone".replace("-", "−"),
        "The mean for a result shown to a fifth of the users, when fitted to the rest. Nearer to 0 is better: "
        f"the model predicts {'better' if round(own, 4) > round(baseline, 4) else 'no better'} than rank does.",
    )


def _separation(model: str, curve: Curve) -> Check:
    unknown = np.flatnonzero(~curve.is_known) + 1
    if not is_separable(curve):
        moved = "Too few results were" if np.isfinite(curve.log_error[1:]).any() else "No result was"
        message = (
            f"This log cannot separate position from relevance, so no curve is given. {moved} shown for one query "
            f"both first and lower down, with clicks to compare, as happens with one fixed ranker. {REMEDY}"
        )
        if model == "sdbn":
            message += " Attractiveness rests on the assumption that users read down to their last click."
    elif len(unknown):
        message = (
            f"This log cannot separate position from relevance at rank{'s' * (len(unknown) > 1)} {_spans(unknown)}, "
            "so the curve has no value there. Too few clicked results moved between there and the other ranks."
        )
    else:
        message = "Results that were shown at several ranks separate position from relevance at every rank."
    return Check("separation", is_separable(curve) and not len(unknown), message)


def _spans(numbers: np.ndarray) -> str:
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _matching(counts: Counts, totals: Totals) -> Check:
    unmatched = 1 - float(counts["clicks"].sum()) / totals.clicks
    message = "Every click on a search is on a result that it lists."
    if unmatched:
        message = (
            f"{share(unmatched)} of the clicks are left out: their doc_id is not among the first {DEEPEST_RANK} "
            "results that their search lists."
        )
    return Check("clicks_matched", unmatched <= MOST_UNMATCHED, message)


def _export(model: str, fitted: Fitted, written: Written) -> Check:
    rule = f"looked at {FEWEST_LOOKS} times or more, for a query that at least {FEWEST_USERS} users typed"
    if written.judgments:
        message = (
            f"The qrels grade {counted(written.judgments, 'result{s}')}, each {rule}. "
            "They are derived from clicks, and no person judged them."
        )
    elif can_grade(model, fitted):
        message = f"No qrels were written, as no result was {rule}."
    else:
        message = "No qrels were written, as their grades could not tell a good result from a high position."
    return Check("qrels", written.judgments > 0, message)


def _chart(examination: list[float | None], rates: list[float | None], separable: bool) -> Chart:
    ranks: list[float] = list(range(1, len(rates) + 1))
    if not (separable and rates[0]):
        return Chart("Click rate by rank", "Rank", "Clicks for each time shown", ranks, {"Raw click rate": rates})
    relative = [None if rate is None else rate / rates[0] for rate in rates]
    series = {"Examination": examination, "Raw click rate": relative}
    return Chart("Position bias", "Rank", "Relative to rank 1", ranks, series)


def _table(model: str, fitted: Fitted, examination: list[float | None], rates: list[float | None]) -> Table:
    counts = fitted.log.everyone
    columns = {
        "Rank": [str(rank + 1) for rank in range(len(rates))],
        "Shown": list(map(count, counts.by_rank(counts["shown"]))),
        "Click rate": [MISSING if rate is None else share(rate) for rate in rates],
    }
    note = "The click rate mixes position with relevance, as better results are put higher."
    if is_separable(fitted.curve):
        columns["Examination"] = [MISSING if value is None else f"{value:.3f}" for value in examination]
        if model == "pbm":
            columns["95% interval"] = [
                "{:.3f} to {:.3f}".format(*fitted.curve.interval(rank)) if rank and value else ""
                for rank, value in enumerate(examination)
            ]
            note += " Examination is how often a rank is looked at, relative to the first."
        else:
            note += " Examination is the share of searches that this model takes to be read as far as that rank."
    return Table("By rank", list(columns), list(map(list, zip(*columns.values(), strict=True))), note)
