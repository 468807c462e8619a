"""From events to a result: searches, per-user sums, moments, statistics."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from analysis import engine as engines
from analysis.engine import Engine
from analysis.evidence import Evidence
from analysis.judge import judge
from analysis.result import DataCounts, Result
from analysis.searches import SECOND, Progress, attach_events, build_search_facts, microseconds
from analysis.stats.estimates import Estimate
from analysis.stats.moments import Moments
from analysis.sums import SESSION_SUMS, USER_SUMS, build_user_sums
from analysis.trend import daily_moments
from assignment.metrics import HEADLINE, Metric
from assignment.plan import Plan

FOREVER = 2**62


def analyse_events(
    files: Sequence[str],
    plan: Plan,
    *,
    cutoff: datetime | None = None,
    rejected: int = 0,
    scratch: Path | None = None,
    on_progress: Progress | None = None,
) -> Result:
    """Analyse Parquet files of validated events. Without a `cutoff`, every session is closed."""
    report = on_progress or (lambda fraction, step: None)
    with engines.connect(scratch) as engine:
        _sum_per_user(engine, files, plan, cutoff, report)
        report(0.9, "Comparing the variants")
        return judge(_gather(engine, plan, rejected), plan)


def user_sums(files: Sequence[str], plan: Plan, cutoff: datetime | None = None) -> pa.Table:
    """One row for each user who counts: `user_id`, `variant` and the sums that the metrics are made of."""
    with engines.connect() as engine:
        _sum_per_user(engine, files, plan, cutoff, lambda fraction, step: None)
        return engine.table("""
            SELECT user_id, variant, s.* EXCLUDE (usr, arm)
            FROM user_sums AS s
            JOIN arms USING (arm)
            JOIN (SELECT DISTINCT user_id, hash(user_id) AS usr FROM events) USING (usr)
            ORDER BY user_id
        """)


def _sum_per_user(engine: Engine, files: Sequence[str], plan: Plan, cutoff: datetime | None, report: Progress) -> None:
    attach_events(engine, files)
    build_search_facts(engine, plan.thresholds, lambda fraction, step: report(0.7 * fraction, step))
    report(0.7, "Summing per user")
    engine.attach_table("arms", pa.table({"variant": list(plan.split), "arm": range(len(plan.split))}))
    gap = round(plan.thresholds.session_gap_seconds * SECOND)
    values = {
        "experiment": plan.experiment,
        # Tiebreak assigns nobody before the start, so an earlier exposure to its own experiment is a slow clock.
        "since": microseconds(plan.started_at) if plan.started_at and plan.assigned_elsewhere else -FOREVER,
        "until": microseconds(plan.stopped_at) if plan.stopped_at else FOREVER,
        "open_since": microseconds(cutoff) - gap if cutoff else FOREVER,
    }
    engine.run_script("experiment/users", values)
    build_user_sums(engine)


def _gather(engine: Engine, plan: Plan, rejected: int) -> Evidence:
    names, arms = [*SESSION_SUMS, *USER_SUMS], len(plan.split)
    moments = engine.moments(f"SELECT arm, {', '.join(names)} FROM user_sums")
    followed = [metric for metric in plan.metrics if metric.key in (plan.primary_metric, *HEADLINE)]
    sums = {name for metric in followed for name in (metric.numerator, metric.denominator)}
    return Evidence(
        moments=[moments.get(arm, Moments.empty(names)) for arm in range(arms)],
        quantiles={metric.key: _quantiles(engine, metric, arms) for metric in plan.metrics if metric.quantile},
        daily=daily_moments(engine, [name for name in SESSION_SUMS if name in sums], arms),
        data=_count_data(engine, rejected),
    )


def _quantiles(engine: Engine, metric: Metric, arms: int) -> list[Estimate | None]:
    sql = f"SELECT arm, quantile_cont({metric.numerator}, $p) FROM counted_searches GROUP BY arm"
    values = dict(engine.rows(sql, {"p": metric.quantile}))
    return [None if values.get(arm) is None else Estimate(values[arm], None, 0) for arm in range(arms)]


def _count_data(engine: Engine, rejected: int) -> DataCounts:
    counts = engine.table("""
        SELECT
            events, duplicates,
            (SELECT count(*) FROM orphans WHERE is_click) AS orphan_clicks,
            (SELECT count(*) FROM orphans WHERE NOT is_click) AS orphan_dwells,
            (SELECT count(*) FROM exposed WHERE several) AS multi_variant_users,
            (SELECT count(*) FROM exposed WHERE arm < 0 AND NOT several) AS unknown_variant_users,
            (SELECT count(*) FROM open_sessions) AS open_sessions
        FROM event_counts
    """).to_pylist()[0]
    return DataCounts(rejected=rejected, **{name: int(count) for name, count in counts.items()})
