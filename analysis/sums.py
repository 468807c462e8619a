"""The SQL of the sums that metrics are made of: over a session's searches, then over a user's sessions."""

from analysis.engine import Engine
from analysis.searches import DAY, SECOND

# Aggregates over the counted searches of one session.
SESSION_SUMS = {
    "searches": "count(*)",
    "clicked": "count(CASE WHEN clicked THEN 1 END)",
    "satisfied": "count(CASE WHEN satisfied THEN 1 END)",
    "reformulated": "count(CASE WHEN reformulated THEN 1 END)",
    "abandoned": "count(CASE WHEN abandoned THEN 1 END)",
    "good_abandonments": "count(CASE WHEN good_abandonment THEN 1 END)",
    "zero_results": "count(CASE WHEN NOT found THEN 1 END)",
    "known_counts": "count(found)",
    "results_shown": "sum(results_shown)",
    "results_clicked": "sum(CASE WHEN results_shown > 0 THEN results_clicked END)",
    "first_click_seconds": f"sum((first_click_ts - ts) / {SECOND})",
    "first_click_ranks": "sum(first_click_position)",
    "ranked_first_clicks": "count(CASE WHEN first_click_position > 0 THEN 1 END)",
    "reciprocal_ranks": "sum(1 / CAST(best_position AS DOUBLE))",
    "ranked_searches": "count(CASE WHEN NOT clicked OR best_position IS NOT NULL THEN 1 END)",
    "timed_searches": "count(latency_ms)",
    "sessions": "1",
    "successful_sessions": "max(satisfied OR good_abandonment)",
    "satisfied_sessions": "max(satisfied)",
    "success_seconds": f"(min(satisfied_ts) - min(ts)) / {SECOND}",
}
# Aggregates over one user's sessions that are no plain total.
USER_SUMS = {
    "users": "1",
    "returned": "max(day) > min(day)",
}


def build_user_sums(engine: Engine) -> None:
    """Leave the tables `session_sums` and `user_sums`. A user who never searched has a row of zeros."""
    engine.run(f"""
        CREATE OR REPLACE TABLE session_sums AS
        SELECT usr, CAST(floor(min(ts) / {DAY}) AS INTEGER) AS day, {_columns(SESSION_SUMS)}
        FROM counted_searches GROUP BY usr, session;

        CREATE OR REPLACE TABLE user_sums AS
        SELECT u.usr, u.arm, {_columns({name: f"sum({name})" for name in SESSION_SUMS} | USER_SUMS)}
        FROM users AS u LEFT JOIN session_sums AS s ON u.usr = s.usr
        GROUP BY u.usr, u.arm
    """)


def _columns(sums: dict[str, str]) -> str:
    return ", ".join(f"coalesce(CAST({sql} AS DOUBLE), 0) AS {name}" for name, sql in sums.items())
