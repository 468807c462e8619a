"""Sums the metric by query in the engine, and fetches the result lists of the few queries that will be shown."""

import pyarrow as pa
from msgspec.structs import replace

from analysis.engine import Engine
from analysis.queries.evidence import FEWEST_USERS, Candidates, Group, QueryEvidence, shown_per_side
from analysis.queries.result import MOST_QUERIES, Lists
from analysis.queries.screening import screen
from analysis.result import Scope
from analysis.searches import SECOND
from analysis.sums import SCOPE_SEARCHES, SEARCH_VALUES
from assignment.metrics import BUILT_IN, DEFAULT_PRIMARY, Metric
from assignment.plan import Plan

GROUPS = ("head", "torso", "tail")
LIST_DEPTH = 10
# For each query and arm.
SAMPLED_SEARCHES = 20
# An exposure may be logged before the search that it names.
JUST_BEFORE = 1800 * SECOND

# One row for each query and variant: the control's tallies, then the variant's.
PAIRS = """
    SELECT query_text, v.arm, CAST(c.searches + v.searches AS BIGINT) AS searches,
        c.users AS control_users, c.hits AS control_hits, c.numerator / c.denominator AS control_value,
        v.users, v.hits, v.numerator / v.denominator AS value
    FROM query_tallies AS c JOIN query_tallies AS v USING (item) JOIN common_queries USING (item)
    WHERE c.arm = 0 AND v.arm > 0 AND c.users + v.users >= $fewest_users
    ORDER BY v.arm, query_text
"""


def gather_queries(engine: Engine, plan: Plan, scope: Scope) -> QueryEvidence | None:
    """Nothing where no search in the scope has a query."""
    metric = query_metric(plan)
    engine.run(f"""
        CREATE OR REPLACE TABLE query_searches AS
        SELECT
            usr, arm, item, srch, ts,
            coalesce(CAST({SEARCH_VALUES[metric.numerator]} AS DOUBLE), 0) AS numerator,
            coalesce(CAST({SEARCH_VALUES[metric.denominator]} AS INTEGER), 0) AS denominator
        FROM counted_searches WHERE {SCOPE_SEARCHES[scope]}
    """)
    values = {"fewest_users": FEWEST_USERS, "most_queries": MOST_QUERIES, "is_rate": metric.unit == "rate"}
    engine.run_script("queries/volumes", values)
    groups = _groups(engine, len(plan.split))
    candidates = _with_lists(engine, plan, screen(engine.table(PAIRS, values), list(plan.split), metric))
    engine.run("DROP TABLE query_searches")
    return QueryEvidence(metric, scope, candidates, groups) if groups else None


def query_metric(plan: Plan) -> Metric:
    """The primary metric, if each search has its own value of it."""
    primary = next(metric for metric in plan.metrics if metric.key == plan.primary_metric)
    per_search = primary.numerator in SEARCH_VALUES and primary.denominator in SEARCH_VALUES and not primary.quantile
    return primary if per_search else BUILT_IN[DEFAULT_PRIMARY]


def _groups(engine: Engine, arms: int) -> dict[str, Group]:
    banded = "LEFT JOIN (SELECT item, band FROM common_queries WHERE band < 2) USING (item)"
    sizes = engine.rows(f"""
        SELECT coalesce(band, 2) AS band, count(*), sum(searches) / sum(sum(searches)) OVER ()
        FROM query_volumes {banded} GROUP BY coalesce(band, 2) ORDER BY 1
    """)
    per_user = f"""
        SELECT coalesce(band, 2) * {arms} + arm AS cell, sum(numerator) AS numerator,
            CAST(sum(denominator) AS DOUBLE) AS denominator
        FROM query_searches {banded} GROUP BY usr, cell
    """
    moments = engine.moments(per_user, range(len(GROUPS) * arms))
    return {
        GROUPS[band]: Group(queries, share, [moments[band * arms + arm] for arm in range(arms)])
        for band, queries, share in sizes
    }


def _with_lists(engine: Engine, plan: Plan, found: dict[str, Candidates]) -> dict[str, Candidates]:
    shown = [
        {"query_text": move.query, "variant": variant}
        for variant, each in found.items()
        for side in (each.gains, each.losses)
        for move in side[: shown_per_side(len(found))]
    ]
    if not shown:
        return found
    engine.attach_table("shown_queries", pa.Table.from_pylist(shown))
    limits = {"sample": SAMPLED_SEARCHES, "depth": LIST_DEPTH, "just_before": JUST_BEFORE}
    engine.run_script("queries/lists", {"experiment": plan.experiment, "control": plan.control, **limits})
    lists = {(query, variant): Lists(*rest) for query, variant, *rest in engine.rows("SELECT * FROM query_lists")}
    return {
        variant: Candidates(
            tested, *([replace(move, lists=lists.get((move.query, variant))) for move in side] for side in sides)
        )
        for variant, (tested, *sides) in found.items()
    }
