"""The SQL of the sums that built-in metrics are made of, and the searches that each scope sums over."""

from collections.abc import Iterable
from typing import NamedTuple

from analysis.engine import Engine
from analysis.result import Subset
from analysis.searches import DAY, SECOND
from assignment.metrics import Metric
from assignment.plan import Plan

HISTORY_DAYS = 28

# What one search adds; null adds nothing.
SEARCH_VALUES = {
    "searches": "1",
    "clicked": "clicked",
    "satisfied": "satisfied",
    "reformulated": "reformulated",
    "abandoned": "abandoned",
    "good_abandonments": "good_abandonment",
    "zero_results": "NOT found",
    "known_counts": "found IS NOT NULL",
    "results_shown": "results_shown",
    "results_clicked": "CASE WHEN results_shown > 0 THEN results_clicked END",
    "first_click_seconds": f"(first_click_ts - ts) / {SECOND}",
    "first_click_ranks": "first_click_position",
    "ranked_first_clicks": "first_click_position > 0",
    "reciprocal_ranks": "1 / best_position",
    "ranked_searches": "NOT clicked OR best_position IS NOT NULL",
    "timed_searches": "latency_ms IS NOT NULL",
}
SEARCH_SUMS = {name: f"sum(CAST({value} AS DOUBLE))" for name, value in SEARCH_VALUES.items()}
# Aggregates over one session's searches.
SESSION_SUMS = {
    "sessions": "1",
    "successful_sessions": "CAST(max(satisfied OR good_abandonment) AS INTEGER)",
    "satisfied_sessions": "CAST(max(satisfied) AS INTEGER)",
    "success_seconds": f"(min(satisfied_ts) - min(ts)) / {SECOND}",
}
# Aggregates over one user's sessions.
USER_SUMS = {name: f"sum({name})" for name in (*SEARCH_SUMS, *SESSION_SUMS)} | {
    "users": "1",
    "returned": "max(day) > min(day)",
}
SCOPE_SEARCHES: dict[Subset, str] = {
    "all": "true",
    "user": "since_trigger",
    "search": "triggered",
    "later": "since_trigger AND NOT triggered",
}


class Frame(NamedTuple):
    """The users that a metric is compared over, and the sessions that are summed for each."""

    triggered: bool
    sessions: str

    @property
    def users(self) -> str:
        return "(SELECT * FROM users WHERE trigger_head IS NOT NULL)" if self.triggered else "users"

    def sums(self, names: Iterable[str]) -> str:
        """A query with a row for every user, even one with no session: `usr`, `arm` and the named sums."""
        columns = ", ".join(f"coalesce(CAST({USER_SUMS[name]} AS DOUBLE), 0) AS {name}" for name in names)
        joined = f"(SELECT usr, arm FROM {self.users}) LEFT JOIN {self.sessions} USING (usr)"
        return f"SELECT usr, arm, {columns} FROM {joined} GROUP BY usr, arm"


def subsets_of(plan: Plan) -> list[Subset]:
    return ["all", "user", "search", "later"] if plan.trigger and not plan.plain else ["all"]


def metrics_in(plan: Plan, scope: Subset) -> list[Metric]:
    # An analyst's events are not tied to a search.
    metrics = [metric for metric in plan.metrics if scope in ("all", "user") or not metric.top]
    if scope == "later":
        return [metric for metric in metrics if metric.key == plan.primary_metric and metric.denominator in SEARCH_SUMS]
    return metrics


def frame_of(metric: Metric, scope: Subset) -> Frame:
    """In scope `search`, a metric of sessions or users takes whole those that have a triggered search."""
    if scope == "later":
        # It serves one metric, so it is not worth a table of every sum.
        sums = ", ".join(f"{SEARCH_SUMS[name]} AS {name}" for name in (metric.numerator, metric.denominator))
        return Frame(True, f"(SELECT usr, {sums} FROM counted_searches WHERE {SCOPE_SEARCHES[scope]} GROUP BY usr)")
    if scope != "search" or metric.denominator in SEARCH_SUMS:
        return Frame(scope != "all", f"sessions_{scope}")
    whole_sessions = metric.denominator in SESSION_SUMS
    return Frame(True, "(SELECT * FROM sessions_all WHERE triggered)" if whole_sessions else "sessions_all")


def build_sessions(engine: Engine, scope: Subset) -> None:
    sums = SEARCH_SUMS | ({} if scope == "search" else SESSION_SUMS)
    engine.run(f"""
        CREATE OR REPLACE TABLE sessions_{scope} AS
        SELECT
            usr, min(ts) AS session_ts, CAST(floor(min(ts) / {DAY}) AS INTEGER) AS day, max(triggered) AS triggered,
            {", ".join(f"{sql} AS {name}" for name, sql in sums.items())}
        FROM counted_searches WHERE {SCOPE_SEARCHES[scope]} GROUP BY usr, session
    """)


def history_table(triggered: bool, brief: bool) -> str:
    return ("before_trigger" if triggered else "before_exposure") + "_in_brief" * brief


def build_history(engine: Engine, triggered: bool, brief: bool, satisfied_seconds: float) -> None:
    """What each user did before the first exposure, or before the first triggered search.

    The session in progress then may still change with the treatment, since people go back to earlier results. So it
    gives only what had already happened, and a metric's own past (`past_*`) comes from finished sessions alone.
    """
    head, session, start = ("trigger_head", "trigger_session", "trigger_ts")
    if not triggered:
        head, session, start = "first_head", "first_session", "start_ts"
    finished = f"f.last_ts < u.{start} AND (u.{session} IS NULL OR f.session < u.{session})"
    past = (
        f"sum(CASE WHEN finished THEN CAST({sql} AS DOUBLE) END) AS past_{name}" for name, sql in SEARCH_VALUES.items()
    )
    rest = [
        "count(CASE WHEN first_click_ts < entry_ts THEN 1 END) AS earlier_clicked",
        "count(DISTINCT session) AS earlier_sessions",
        *past,
    ]
    engine.run(
        f"""
        CREATE OR REPLACE TABLE {history_table(triggered, brief)} AS
        SELECT
            usr,
            count(*) AS earlier_searches,
            count(CASE WHEN satisfied_ts + $satisfied <= entry_ts THEN 1 END) AS earlier_satisfied,
            {"" if brief else ", ".join(rest)}
        FROM (
            SELECT f.*, u.{start} AS entry_ts, {finished} AS finished
            FROM search_facts AS f JOIN users AS u ON f.usr = u.usr
            WHERE f.ts >= u.{start} - {HISTORY_DAYS * DAY} AND f.ts < u.{start} AND coalesce(f.head < u.{head}, true)
                AND f.ts < (SELECT history_ts FROM limits)
        )
        GROUP BY usr
        """,
        {"satisfied": round(satisfied_seconds * SECOND)},
    )
