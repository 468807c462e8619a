"""Cumulative moments at the end of each day, in time that grows with the days on which users were active."""

from collections.abc import Sequence
from datetime import date, timedelta

from analysis.engine import Engine
from analysis.searches import DAY, EPOCH
from analysis.stats.moments import Moments


def daily_moments(engine: Engine, sums: Sequence[str], arms: int) -> dict[date, list[Moments]]:
    totals = ", ".join(f"sum(sum({name})) OVER so_far AS {name}" for name in sums)
    engine.run(f"""
        CREATE OR REPLACE TABLE user_days AS
        WITH activity AS (
            SELECT u.usr, u.arm, day, {", ".join(sums)} FROM session_sums AS s JOIN users AS u ON s.usr = u.usr
            UNION ALL
            SELECT usr, arm, CAST(floor(start_ts / {DAY}) AS INTEGER), {", ".join("0" for _ in sums)} FROM users
        )
        SELECT arm, day, lead(day) OVER so_far AS next_day, {totals}
        FROM activity GROUP BY usr, arm, day
        WINDOW so_far AS (PARTITION BY usr ORDER BY day ROWS UNBOUNDED PRECEDING)
    """)
    # A user's running totals stand from one active day to the next, when newer ones replace them.
    names = [*sums, "users"]
    select = f"* $arms + arm, {', '.join(sums)}, 1 AS users FROM user_days"
    entering = engine.moments(f"SELECT day {select}", {"arms": arms})
    leaving = engine.moments(f"SELECT next_day {select} WHERE next_day IS NOT NULL", {"arms": arms})
    nobody = Moments.empty(names)
    standing, days = [nobody] * arms, {}
    for day in sorted({key // arms for key in entering}):
        standing = [
            moments + entering.get(key, nobody) - leaving.get(key, nobody)
            for key, moments in enumerate(standing, day * arms)
        ]
        days[EPOCH.date() + timedelta(days=day)] = standing
    return days
