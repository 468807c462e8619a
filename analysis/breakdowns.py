"""The primary and headline metrics by day, by segment and by time since exposure, and clicks by position."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from typing import TypeVar

from analysis.engine import Engine
from analysis.gather import Sums
from analysis.observing import Sides
from analysis.result import LAST_POSITION, Scope
from analysis.searches import DAY, EPOCH, SECOND
from analysis.stats.moments import Moments
from analysis.sums import SCOPE_SEARCHES, SEARCH_SUMS, SESSION_SUMS, Frame
from assignment.metrics import HEADLINE

K = TypeVar("K")
Segment = tuple[str, str]

EARLY_DAYS = 3
MOST_AGES = 28
MOST_ATTRIBUTES = 10
MOST_VALUES = 12
OTHER = "(other or not set)"
ADDITIVE = (*SEARCH_SUMS, *SESSION_SUMS)


def day_of(number: int) -> date:
    return EPOCH.date() + timedelta(days=number)


def find_segments(engine: Engine, experiment: str) -> dict[int, Segment]:
    """Leave the table `user_segments`, and name its segments."""
    limits = {"attributes": MOST_ATTRIBUTES, "values": MOST_VALUES, "just_before": 1800 * SECOND}
    engine.run_script("experiment/segments", {"experiment": experiment, **limits})
    rows = engine.rows("SELECT segment, attribute, value FROM segment_values SEMI JOIN user_segments USING (segment)")
    return {number: (attribute, OTHER if value is None else value) for number, attribute, value in sorted(rows)}


def by_segment(sums: Sums, scope: Scope, segments: dict[int, Segment]) -> dict[str, dict[Segment, list[Moments]]]:
    found: dict[str, dict[Segment, list[Moments]]] = {}
    arms = len(sums.plan.split)
    for frame, metrics in _followed(sums, scope) if segments else ():
        sql = f"""
            SELECT segment * {arms} + arm, {", ".join(_names(metrics))}
            FROM ({sums.sums(frame, metrics.values())}) JOIN user_segments USING (usr, arm)
        """
        moments = sums.engine.moments(sql, [number * arms + arm for number in segments for arm in range(arms)])
        parts = {name: [moments[number * arms + arm] for arm in range(arms)] for number, name in segments.items()}
        found |= _per_metric(parts, metrics)
    return found


def by_day(sums: Sums, scope: Scope) -> dict[str, dict[date, list[Moments]]]:
    """All up to the end of each day, in time that grows with the days on which users were active."""
    found: dict[str, dict[date, list[Moments]]] = {}
    for frame, metrics in _followed(sums, scope, additive=True):
        found |= _per_metric(_running_moments(sums.engine, frame, _names(metrics), len(sums.plan.split)), metrics)
    return found


def by_age(sums: Sums, scope: Scope) -> dict[str, dict[int, list[Moments]]]:
    """Each day since exposure alone. A metric per user has none: those who did not come back that day have no row."""
    found: dict[str, dict[int, list[Moments]]] = {}
    arms = len(sums.plan.split)
    for frame, followed in _followed(sums, scope, additive=True):
        if not (metrics := {key: sides for key, sides in followed.items() if sides.denominator in ADDITIVE}):
            continue
        names = _names(metrics)
        moments = sums.engine.moments(f"""
            SELECT greatest(session_ts - start_ts, 0) // {DAY} * {arms} + arm AS part,
                {", ".join(f"sum({name}) AS {name}" for name in names)}
            FROM {frame.sessions} JOIN {frame.users} USING (usr)
            WHERE session_ts < start_ts + {MOST_AGES * DAY} GROUP BY usr, part
        """)
        ages, nobody = sorted({part // arms for part in moments}), Moments.empty(names)
        parts = {age: [moments.get(age * arms + arm, nobody) for arm in range(arms)] for age in ages}
        found |= _per_metric(parts, metrics)
    return found


def by_position(sums: Sums, scope: Scope) -> list[Moments]:
    columns = (f"sum(clicked_positions >> {at} & 1) AS at_{at}" for at in range(1, LAST_POSITION + 1))
    sql = f"""
        SELECT arm, count(*) AS searches, {", ".join(columns)}
        FROM counted_searches WHERE {SCOPE_SEARCHES[scope]} GROUP BY usr, arm
    """
    return list(sums.engine.moments(sql, range(len(sums.plan.split))).values())


def early_and_late(sums: Sums, scope: Scope) -> dict[str, list[Moments]]:
    """The primary metric in each user's first days, and after them."""
    key, early = sums.plan.primary_metric, f"session_ts < start_ts + {EARLY_DAYS * DAY}"
    for frame, metrics in _followed(sums, scope, additive=True):
        if key not in metrics or metrics[key].denominator == "users":
            continue
        columns = [
            f"sum(CASE WHEN {test} THEN {name} END) AS {age}_{side}"
            for age, test in (("early", early), ("late", f"NOT {early}"))
            for side, name in zip(("numerator", "denominator"), metrics[key], strict=False)
        ]
        sql = f"""
            SELECT arm, {", ".join(columns)} FROM {frame.users} LEFT JOIN {frame.sessions} USING (usr)
            WHERE start_ts + {EARLY_DAYS * DAY} < (SELECT end_ts FROM limits) GROUP BY usr, arm
        """
        return {key: list(sums.engine.moments(sql, range(len(sums.plan.split))).values())}
    return {}


def _followed(sums: Sums, scope: Scope, additive: bool = False) -> Iterator[tuple[Frame, dict[str, Sides]]]:
    by_frame: dict[Frame, dict[str, Sides]] = defaultdict(dict)
    for metric in sums.plan.metrics:
        wanted = metric.key in (sums.plan.primary_metric, *HEADLINE) and not metric.quantile
        wanted = wanted and not (metric.top and scope == "search")
        if wanted and (metric.numerator in ADDITIVE or not additive):
            by_frame[sums.frame(metric, scope)][metric.key] = sums.sides(metric)
    yield from by_frame.items()


def _names(metrics: dict[str, Sides]) -> list[str]:
    return list(dict.fromkeys(name for sides in metrics.values() for name in sides[:2]))


def _per_metric(parts: dict[K, list[Moments]], metrics: dict[str, Sides]) -> dict[str, dict[K, list[Moments]]]:
    return {
        key: {
            part: [arm.select(numerator=sides.numerator, denominator=sides.denominator) for arm in arms]
            for part, arms in parts.items()
        }
        for key, sides in metrics.items()
    }


def _running_moments(engine: Engine, frame: Frame, names: list[str], arms: int) -> dict[date, list[Moments]]:
    sums = [name for name in names if name != "users"]
    entry = "trigger_ts" if frame.triggered else "start_ts"
    engine.run(f"""
        CREATE OR REPLACE TABLE user_days AS
        WITH activity AS (
            SELECT usr, arm, day, {", ".join(sums)}
            FROM {frame.sessions} JOIN (SELECT usr, arm FROM {frame.users}) USING (usr)
            UNION ALL
            SELECT usr, arm, CAST(floor({entry} / {DAY}) AS INTEGER), {", ".join("0" for _ in sums)} FROM {frame.users}
        )
        SELECT
            arm, day, lead(day) OVER so_far AS next_day, 1 AS users,
            {", ".join(f"sum(sum({name})) OVER so_far AS {name}" for name in sums)}
        FROM activity GROUP BY usr, arm, day
        WINDOW so_far AS (PARTITION BY usr ORDER BY day ROWS UNBOUNDED PRECEDING)
    """)
    # A user's running totals stand from one active day to the next, when newer ones replace them.
    select = f"* {arms} + arm, {', '.join(names)} FROM user_days"
    entering = engine.moments(f"SELECT day {select}")
    leaving = engine.moments(f"SELECT next_day {select} WHERE next_day IS NOT NULL")
    nobody = Moments.empty(names)
    standing, days = [nobody] * arms, {}
    for day in sorted({key // arms for key in entering}):
        standing = [
            moments + entering.get(key, nobody) - leaving.get(key, nobody)
            for key, moments in enumerate(standing, day * arms)
        ]
        days[day_of(day)] = standing
    return days
