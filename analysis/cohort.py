"""Which users and searches count. Each `select_*` leaves the views `users` and `counted_searches`."""

from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from analysis.engine import Engine
from analysis.rules import condition_sql
from analysis.searches import DAY, SECOND, microseconds
from assignment.plan import Plan, Trigger

FOREVER = 2**62
DROPPED = -2
# In one day, a bot makes more searches than this, and more than so many times the 90th percentile of users' days.
BOT_SEARCHES = 100
BOT_FACTOR = 10


def select_exposed(engine: Engine, plan: Plan, cutoff: datetime | None) -> None:
    """The experiment's own users. Without a `cutoff`, every session is closed."""
    # Tiebreak assigns nobody before the start, so an earlier exposure to its own experiment is a slow clock.
    start = plan.phase_started_at if plan.phase > 1 else plan.started_at if plan.assigned_elsewhere else None
    since = microseconds(start) if start else -FOREVER
    until = microseconds(plan.stopped_at) if plan.stopped_at else FOREVER
    now = microseconds(cutoff) if cutoff else FOREVER
    # What users did in an earlier phase may have been moved by their variant then, so it is no history.
    untouched = microseconds(plan.started_at) if plan.started_at and plan.phase > 1 else FOREVER
    _set_limits(engine, since, until, now, untouched)
    arms = {variant: arm for arm, variant in enumerate(plan.split)} | dict.fromkeys(plan.dropped, DROPPED)
    engine.attach_table("arms", pa.table({"variant": list(arms), "arm": list(arms.values())}))
    engine.attach_table("overrides", pa.table({"user_id": pa.array(plan.excluded_users, pa.string())}))
    engine.run_script("experiment/exposed", {"experiment": plan.experiment})
    _mark(engine, None if plan.plain else plan.trigger)
    _select_users(engine, plan, until, now - round(plan.thresholds.session_gap_seconds * SECOND))


def select_history(
    engine: Engine, plan: Plan, since: datetime, until: datetime, trigger_rate: float | None = None
) -> None:
    """Everyone who searched in a window, as arm 0. `trigger_rate` stands in for a trigger that was not logged then."""
    _set_limits(engine, microseconds(since), microseconds(until), FOREVER)
    engine.run_script("experiment/history")
    if trigger_rate is None:
        _mark(engine, plan.trigger if plan.trigger and plan.trigger.kind == "rule" else None)
    else:
        sql = "SELECT usr, head, hash(usr, session, item) % 1000000 < $rate * 1000000 AS triggered FROM search_facts"
        engine.run(f"CREATE OR REPLACE TABLE marks AS {sql}", {"rate": trigger_rate})
    _select_users(engine, plan, microseconds(until), FOREVER)


def _set_limits(engine: Engine, since: int, until: int, now: int, untouched: int = FOREVER) -> None:
    engine.run(
        """
        CREATE OR REPLACE TABLE limits AS
        SELECT $since AS since_ts, $until AS until_ts, least($until, $now, max(ts)) AS end_ts, $untouched AS history_ts
        FROM search_facts
        """,
        {"since": since, "until": until, "now": now, "untouched": untouched},
    )


def _mark(engine: Engine, trigger: Trigger | None) -> None:
    """Leave `marks`: each search whose trigger is known. A folded search takes its first row's."""
    values: dict[str, Any] = {}
    if trigger is None:
        sql = "SELECT usr, head, false AS triggered FROM search_facts LIMIT 0"
    elif trigger.kind == "rule":
        sql = f"""
            SELECT f.usr, f.head, bool_or({condition_sql(trigger.condition, values)}) AS triggered
            FROM keyed_events AS e JOIN search_facts AS f ON e.srch = f.srch AND e.ts = f.ts
            WHERE e.type = 'search' AND f.usr IN (SELECT usr FROM exposed)
            GROUP BY f.usr, f.head
        """
    else:
        values["k"] = trigger.k
        test = "triggered" if trigger.kind == "flag" else "differ_at BETWEEN 1 AND $k"
        sql = f"""
            SELECT usr, head, bool_or({test}) AS triggered FROM own_exposures
            WHERE is_head AND ({test}) IS NOT NULL GROUP BY usr, head
        """
    engine.run(f"CREATE OR REPLACE TABLE marks AS {sql}", values)


def _select_users(engine: Engine, plan: Plan, until: int, open_since: int) -> None:
    bots = {"bot_searches": FOREVER if plan.plain else BOT_SEARCHES, "bot_factor": BOT_FACTOR}
    pauses = np.array([[microseconds(time) if time else FOREVER for time in pause] for pause in plan.pauses], np.int64)
    engine.attach_table("pauses", pa.table(list(pauses.reshape(-1, 2).T), ["since_ts", "until_ts"]))
    limits = {"until": until, "open_since": open_since, "day": DAY, "paused": bool(plan.pauses)}
    engine.run_script("experiment/users", limits | bots)
