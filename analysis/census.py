"""Counts of users and events, and the per-user columns that the health checks compare."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from analysis.cohort import FOREVER
from analysis.engine import Engine
from analysis.gather import Sums
from analysis.result import DataCounts, Volume
from analysis.searches import DAY, EPOCH, SECOND, microseconds
from analysis.stats.moments import Moments
from assignment.metrics import BUILT_IN, DEFAULT_PRIMARY
from assignment.plan import Plan

CLEANING_STEPS = {
    "exposed": "true",
    "in one variant": "NOT several",
    "not bots": "NOT several AND NOT bot",
}
# The run starts no more than a day before this share of the users had been exposed.
STRAY_SHARE = 0.01
ORPHAN_CLICKS = """
    SELECT usr, count(*) AS orphan_clicks FROM orphans JOIN users USING (usr)
    WHERE is_click AND ts BETWEEN start_ts AND (SELECT until_ts FROM limits) GROUP BY usr
"""
ZERO_POSITIONS = """
    SELECT usr, count(*) AS zero_positions FROM keyed_events JOIN users USING (usr)
    WHERE at_zero AND kind = 1 AND ts BETWEEN start_ts AND (SELECT until_ts FROM limits) GROUP BY usr
"""


def users_by(engine: Engine, key: str, source: str, arms: int) -> dict[Any, list[int]]:
    counts: dict[Any, list[int]] = defaultdict(lambda: [0] * arms)
    for value, arm, users in engine.rows(f"SELECT {key}, arm, count(*) FROM {source} GROUP BY 1, 2 ORDER BY 1"):
        counts[value][arm] = users
    return dict(counts)


def users_where(engine: Engine, test: str, arms: int) -> list[int]:
    return users_by(engine, test, "candidates WHERE arm >= 0", arms).get(True, [0] * arms)


def expected_users(engine: Engine, plan: Plan) -> dict[str, float]:
    """Each variant's expected users, from the bucket counts in force at each user's first exposure."""
    expected, before = dict.fromkeys(plan.split, 0.0), 0
    for until, split in [*((microseconds(ramp.until), ramp.split) for ramp in plan.ramps), (FOREVER, plan.split)]:
        ((users,),) = engine.rows("SELECT count(*) FROM users WHERE exposed_ts < $until", {"until": until})
        for variant in expected:
            expected[variant] += (users - before) * split[variant] / sum(split[name] for name in expected)
        before = users
    return expected if before else plan.split


def time_span(engine: Engine) -> tuple[datetime | None, datetime | None]:
    """The first exposure, and the last exposure or search of any user who counts.

    A few users long before the rest have slow clocks, or are testers. They must not make a day pass for a week.
    """
    sql = """
        SELECT
            min(start_ts) FILTER (start_ts >= (SELECT quantile_disc(start_ts, $strays) FROM users) - $day),
            greatest(max(exposed_ts), (SELECT max(ts) FROM search_facts SEMI JOIN users USING (usr)))
        FROM users
    """
    ((first, last),) = engine.rows(sql, {"strays": STRAY_SHARE, "day": DAY})
    return (
        (None, None) if first is None else (EPOCH + timedelta(microseconds=first), EPOCH + timedelta(microseconds=last))
    )


def volumes(engine: Engine, plan: Plan, cutoff: datetime | None) -> dict[datetime, Volume]:
    """Before any cleaning, so that what users do later cannot change an hour's counts."""
    if not (cutoff and plan.planned_users):
        return {}
    rows = engine.rows(
        f"""
        SELECT ts // {3600 * SECOND} + 1, count(*), count_if(clicked), count_if(satisfied)
        FROM search_facts JOIN first_exposures USING (usr)
        WHERE ts BETWEEN start_ts AND $now GROUP BY 1
    """,
        {"now": microseconds(cutoff)},
    )
    return {EPOCH + timedelta(hours=hour): tuple(counts) for hour, *counts in rows}


def data_counts(engine: Engine, rejected: int) -> DataCounts:
    counts = engine.table("""
        SELECT
            events, duplicates,
            (SELECT count(*) FROM orphans WHERE is_click) AS orphan_clicks,
            (SELECT count(*) FROM orphans WHERE NOT is_click) AS orphan_dwells,
            (SELECT count(*) FROM candidates WHERE several) AS multi_variant_users,
            (SELECT count(*) FROM candidates WHERE arm = -1 AND NOT several) AS unknown_variant_users,
            (SELECT count(*) FROM candidates WHERE arm >= 0 AND NOT several AND bot) AS bots,
            (SELECT count(*) FROM overridden) AS overridden_users,
            (SELECT count(*) FROM open_sessions) AS open_sessions
        FROM event_counts
    """).to_pylist()[0]
    return DataCounts(rejected=rejected, **{name: int(count) for name, count in counts.items()})


def diagnostics(sums: Sums, triggered: bool) -> list[Moments]:
    """The columns are listed at `Evidence.diagnostics`."""

    def totals(scope: Any) -> str:
        sessions = sums.frame(BUILT_IN[DEFAULT_PRIMARY], scope if triggered else "all").sessions
        wanted = "true" if triggered or scope == "all" else "false"
        columns = "usr, sum(searches) AS searches, sum(satisfied) AS satisfied"
        return f"(SELECT {columns} FROM {sessions} WHERE {wanted} GROUP BY usr)"

    sql = f"""
        SELECT
            arm, 1 AS users, everything.searches, clicks, inferred_dwells, orphan_clicks, zero_positions,
            earlier_searches IS NOT NULL AS known, earlier_searches, earlier_satisfied,
            flagged_searches, hits.searches AS triggered_searches,
            since.searches - hits.searches AS later_searches, since.satisfied - hits.satisfied AS later_satisfied
        FROM users
        LEFT JOIN {totals("all")} AS everything USING (usr)
        LEFT JOIN {totals("user")} AS since USING (usr)
        LEFT JOIN {totals("search")} AS hits USING (usr)
        LEFT JOIN {sums.history(triggered=False, brief=triggered or sums.plan.plain)} USING (usr)
        LEFT JOIN ({ORPHAN_CLICKS}) USING (usr)
        LEFT JOIN ({ZERO_POSITIONS}) USING (usr)
    """
    return list(sums.engine.moments(sql, range(len(sums.plan.split))).values())
