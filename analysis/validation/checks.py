"""From stored events to the report, by a pretend experiment over their last two weeks."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from analysis.cohort import select_history
from analysis.engine import Engine
from analysis.gather import Sums
from analysis.pipeline import searches_of
from analysis.searches import SECOND, Progress, microseconds
from analysis.validation import ratings, resplit
from analysis.validation.report import AATests, MetricReport, Report
from assignment.metrics import Metric
from assignment.plan import Plan

WINDOW = timedelta(days=14)
# An even split hides skew, since the arms' errors cancel. An uneven one shows it.
TREATMENT_SHARES = (0.5, 0.1)
FEWEST_USERS = 100
# A quantile has no moments to merge, so every split reads its values, from a sample of users with about this many.
MOST_VALUES = 100_000
BUILDING_SHARE = 0.3

# From the treatment's share of the users.
Splitter = Callable[[float], AATests]


def check_metrics(
    files: Sequence[str], metrics: Sequence[Metric], on_progress: Progress, scratch: Path | None = None
) -> Report:
    plan, now = Plan(experiment="", split={"all": 1}, metrics=tuple(metrics)), datetime.now(UTC)
    with searches_of(
        files, plan.thresholds, scratch, lambda done, step: on_progress(BUILDING_SHARE * done, step)
    ) as engine:
        since, until = _window(engine, now)
        select_history(engine, plan, since, until)
        [(users,)] = engine.rows("SELECT count(*) FROM users")
        if users < FEWEST_USERS:
            reason = f"The checks need searches from {FEWEST_USERS} users within {WINDOW.days} days, and found {users}."
            return Report(now, users=users, unavailable=reason)
        on_progress(BUILDING_SHARE, "Summing per user")
        rated = ratings.collect(engine)
        return Report(now, since, until, users, rated, list(_reports(Sums(engine, plan), rated > 0, on_progress)))


def _window(engine: Engine, now: datetime) -> tuple[datetime, datetime]:
    """It ends with the last search, leaving out the few that a wrong clock has strayed."""
    sql = "SELECT min(ts), quantile_disc(ts, 0.999) FROM search_facts WHERE ts <= $now"
    [bounds] = engine.rows(sql, {"now": microseconds(now)})
    first, last = (datetime.fromtimestamp(bound / SECOND, UTC) if bound else now for bound in bounds)
    return max(first - timedelta(seconds=1), last - WINDOW), last + timedelta(seconds=1)


def _reports(sums: Sums, rated: bool, on_progress: Progress) -> Iterator[MetricReport]:
    metrics = sums.plan.metrics
    splitters = _splitters(sums)
    for place, metric in enumerate(metrics):
        on_progress(BUILDING_SHARE + (1 - BUILDING_SHARE) * place / len(metrics), f"Testing {metric.label}")
        tests = [splitters[metric.key](share) for share in TREATMENT_SHARES]
        agreement = ratings.agreement(sums, metric) if rated else None
        yield MetricReport(metric.key, metric.label, metric.better, metric.version, tests, agreement)


def _splitters(sums: Sums) -> dict[str, Splitter]:
    plan = sums.plan
    observed = sums.ratios("all", f"usr % {resplit.GROUPS}", resplit.GROUPS)
    return {
        metric.key: _quantile_splitter(sums, metric, metric.quantile)
        if metric.quantile
        else partial(resplit.check_ratio, observed[metric.key], metric.unit == "rate")
        for metric in plan.metrics
    }


def _quantile_splitter(sums: Sums, metric: Metric, p: float) -> Splitter:
    engine, values = sums.engine, sums.values(metric, "all")
    [(count,)] = engine.rows(f"SELECT count(x) FROM ({values})")
    sample = engine.table(
        f"""
        SELECT CAST(x AS DOUBLE) AS x, usr FROM ({values})
        WHERE x IS NOT NULL AND hash(usr) / pow(2, 64) <= $share ORDER BY x
        """,
        {"share": MOST_VALUES / max(count, 1)},
    )
    return partial(resplit.check_quantile, sample["x"].to_numpy(), sample["usr"].to_numpy(), p)
