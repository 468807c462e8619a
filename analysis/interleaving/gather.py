"""From events to the evidence of an interleaving experiment."""

from collections.abc import Sequence
from datetime import date, datetime
from itertools import combinations
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from analysis import census
from analysis.breakdowns import day_of
from analysis.cohort import select_exposed
from analysis.engine import Engine, connect
from analysis.evidence import Observed
from analysis.interleaving.evidence import (
    PAIRWISE,
    USER_COLUMNS,
    Duel,
    ListCounts,
    MergeEvidence,
    QueryTally,
    Slots,
    user_moments,
)
from analysis.queries.result import MOST_QUERIES
from analysis.searches import DAY, SHARD_SCRIPTS, Progress, attach_events, build_search_facts
from analysis.stats.moments import Moments
from assignment.plan import Interleaving, Plan

CLICKS = ("satisfied_click", "click")
# The one variant that every exposure with teams is given, so that the rules of A/B tests choose who counts.
EVERYONE = "interleaved"
# How long after a click an event that names only the document still belongs to it.
ATTRIBUTION = DAY
BALANCED_RANKS = 10
# A query that fewer users typed may identify one of them.
QUERY_USERS = 5


def gather_credit(
    files: Sequence[str], plan: Plan, cutoff: datetime | None, rejected: int, scratch: Path | None, report: Progress
) -> MergeEvidence:
    with connect(scratch) as engine:
        lists, method, credit = credit_rankers(engine, files, plan, cutoff, report)
        report(0.8, "Summing per user")
        traffic = _traffic(engine)
        first_exposure, last_event = census.time_span(engine)
        return MergeEvidence(
            users=census.users_where(engine, "NOT bot", 1),
            observed={"all": {plan.primary_metric: Observed([traffic], [traffic.count])}},
            data=census.data_counts(engine, rejected),
            cutoff=cutoff,
            first_exposure=first_exposure,
            last_event=last_event,
            volumes=census.volumes(engine, plan, cutoff),
            diagnostics=[_diagnostics(engine)],
            method=method,
            credit=credit,
            duels=[_duel(engine, a, b, plan.plain) for a, b in combinations(plan.split, 2)],
            lists=lists,
            unplaced=engine.rows("SELECT count(*) FROM earned ANTI JOIN placed USING (head, item)")[0][0],
            by_position=engine.rows("SELECT count(*) FROM placed WHERE by_position")[0][0],
            zero_positions=engine.rows(f"SELECT sum(zero_positions) FROM ({census.ZERO_POSITIONS})")[0][0] or 0,
        )


def credit_rankers(
    engine: Engine, files: Sequence[str], plan: Plan, cutoff: datetime | None, report: Progress
) -> tuple[ListCounts, str, str]:
    """Leave each impression's credit in the engine. Gives the lists' counts, the method, and what earned credit."""
    settings = plan.interleaving or Interleaving()
    credit = "click" if plan.plain and settings.credit in CLICKS else settings.credit
    _find_searches(engine, files, plan, cutoff, lambda done, step: report(0.5 * done, step))
    report(0.5, "Crediting the rankers")
    values = {"experiment": plan.experiment, "rankers": list(plan.split), "pairwise": settings.method == PAIRWISE}
    engine.run_script("interleaving/3_lists", values)
    lists = _list_counts(engine, settings.method)
    method = next(iter(lists.methods), settings.method)
    _credit(engine, credit, method == PAIRWISE, plan.plain)
    return lists, method, credit


def pair_up(engine: Engine, a: str, b: str) -> None:
    """Leave `duels`, one row for each impression that both rankers took part in, and its summaries."""
    limits = {"day": DAY, "query_users": QUERY_USERS, "most_queries": MOST_QUERIES, "ranks": BALANCED_RANKS}
    engine.run_script("interleaving/6_pair", {"a": a, "b": b, **limits})


def _find_searches(engine: Engine, files: Sequence[str], plan: Plan, cutoff: datetime | None, report: Progress) -> None:
    attach_events(engine, files, "logged_events")
    engine.run(f"""
        CREATE VIEW events AS
        SELECT * REPLACE (CASE WHEN teams IS NOT NULL THEN '{EVERYONE}' END AS variant) FROM logged_events
    """)
    engine.run_script("interleaving/1_tables")
    build_search_facts(engine, plan.thresholds, report, (*SHARD_SCRIPTS, "interleaving/2_keep"))
    select_exposed(engine, replace(plan, split={EVERYONE: 1}, dropped=(), trigger=None), cutoff)


def _list_counts(engine: Engine, planned: str) -> ListCounts:
    """The commonest method comes first. A list that names none was drafted in teams."""
    (counts,) = engine.table("""
        SELECT
            count(*) AS logged, count(*) FILTER (unknown_team) AS unknown_team,
            count(*) FILTER (unreadable) AS unreadable, count(*) FILTER (misfit) AS misfit,
            count(*) FILTER (misfit AND abs(surplus) <= 2) AS shifted,
            count(differ_at) AS compared, count(*) FILTER (differ_at BETWEEN 1 AND skipped + len(teams)) AS differing
        FROM all_impressions
    """).to_pylist()
    methods = engine.rows(
        "SELECT coalesce(method, $unnamed), count(*) FROM all_impressions GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        {"unnamed": "team_draft" if planned == PAIRWISE else planned},
    )
    return ListCounts(**counts, methods=dict(methods))


def _credit(engine: Engine, credit: str, pairwise: bool, plain: bool) -> None:
    values = {"credit": credit, "by_event": credit not in CLICKS, "pairwise": pairwise, "attribution": ATTRIBUTION}
    engine.run_script("interleaving/4_actions", values)
    engine.run_script("interleaving/5_pairwise" if pairwise else "interleaving/5_owners", {"plain": plain})


def _traffic(engine: Engine) -> Moments:
    sql = "SELECT 0, count(*) FILTER (satisfied) AS numerator, count(*) AS denominator FROM impressions GROUP BY usr"
    return engine.moments(sql, [0])[0]


def _diagnostics(engine: Engine) -> Moments:
    sql = f"""
        SELECT 0, 1 AS users, clicks, inferred_dwells, orphan_clicks
        FROM users LEFT JOIN ({census.ORPHAN_CLICKS}) USING (usr)
    """
    return engine.moments(sql, [0])[0]


def _duel(engine: Engine, a: str, b: str, plain: bool) -> Duel:
    pair_up(engine, a, b)
    return Duel(
        a,
        b,
        _user_moments(engine, "0", "next_day IS NULL", plain).get(0) or _nobody(),
        _by_day(engine, plain),
        [QueryTally(*row) for row in engine.rows("SELECT * FROM duel_queries")],
        {rank: Slots(*rest) for rank, *rest in engine.rows("SELECT * FROM duel_slots ORDER BY rank")},
    )


def _by_day(engine: Engine, plain: bool) -> dict[date, Moments]:
    entering = _user_moments(engine, "day", "true", plain)
    leaving = _user_moments(engine, "next_day", "next_day IS NOT NULL", plain)
    standing, days = _nobody(), {}
    for day in sorted(entering):
        days[day_of(day)] = standing = standing + entering[day] - leaving.get(day, _nobody())
    return days


def _user_moments(engine: Engine, key: str, test: str, plain: bool) -> dict[int, Moments]:
    sql = f"SELECT {key}, {', '.join(USER_COLUMNS)} FROM duel_days WHERE {test}"
    return {key: moments for key, (moments,) in engine.fold(sql, lambda users: [user_moments(users, plain)]).items()}


def _nobody() -> Moments:
    return user_moments(dict.fromkeys(USER_COLUMNS, np.empty(0)))
