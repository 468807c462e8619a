"""Each metric beside the ratings that users gave: by search, by session or by user, whichever it is a figure of."""

from typing import Literal

from analysis.engine import Engine
from analysis.gather import Sums
from analysis.stats.agreement import correlation, with_and_without
from analysis.stats.estimates import Unavailable
from analysis.sums import SEARCH_SUMS, SESSION_SUMS
from analysis.validation.report import Agreement
from assignment.metrics import Metric

Unit = Literal["searches", "sessions", "users"]


def collect(engine: Engine) -> int:
    """Leaves `rated`, the searches of sessions that have a rating, and counts those that have one themselves."""
    engine.run("""
        CREATE OR REPLACE TABLE rated AS
        WITH once AS (
            SELECT srch, ts, value FROM keyed_events
            WHERE lower(type) = 'rating' AND value IS NOT NULL AND srch IS NOT NULL
            QUALIFY row_number() OVER (PARTITION BY copy_key ORDER BY ts, srch, value) = 1
        ),
        -- Whoever rates a search again has changed their mind.
        latest AS (SELECT srch, arg_max(value, (ts, value)) AS rating FROM once GROUP BY srch)
        SELECT * FROM counted_searches LEFT JOIN latest USING (srch)
        QUALIFY count(rating) OVER (PARTITION BY usr, session) > 0
    """)
    return int(engine.rows("SELECT count(rating) FROM rated")[0][0])


def agreement(sums: Sums, metric: Metric) -> Agreement:
    unit, pairs = _pairs(sums, metric)
    sql = f"""
        SELECT 0, count(*) AS n, sum(x) AS x, sum(y) AS y, sum(x * x) AS xx, sum(y * y) AS yy, sum(x * y) AS xy
        FROM ({pairs}) WHERE isfinite(x) AND y IS NOT NULL GROUP BY usr
    """
    users = sums.engine.moments(sql, range(1))[0]
    count, found = round(users.total("n")), correlation(users)
    if isinstance(found, Unavailable):
        return Agreement(unit, count, unavailable=found.reason)
    means = with_and_without(users) if metric.unit == "rate" else None
    return Agreement(unit, count, found.value, found.interval, *(means or (None, None)))


def _pairs(sums: Sums, metric: Metric) -> tuple[Unit, str]:
    """A query of `usr`, the metric's value `x` and the mean rating `y`."""
    if metric.top or metric.denominator == "users":
        sides = sums.sides(metric)
        values = sums.sums(sums.frame(metric, "all"), [sides])
        return (
            "users",
            f"""
            SELECT usr, coalesce({sides.numerator}, 0) / {sides.denominator} AS x, y
            FROM ({values}) JOIN (SELECT usr, avg(rating) AS y FROM rated GROUP BY usr) USING (usr)
        """,
        )
    if metric.quantile:
        return "searches", f"SELECT usr, CAST({metric.numerator} AS DOUBLE) AS x, rating AS y FROM rated"
    by_search, sql = metric.denominator in SEARCH_SUMS, SEARCH_SUMS | SESSION_SUMS
    pairs = f"""
        SELECT usr, coalesce({sql[metric.numerator]}, 0) / ({sql[metric.denominator]}) AS x, avg(rating) AS y
        FROM rated GROUP BY usr, {"head" if by_search else "session"}
    """
    return "searches" if by_search else "sessions", pairs
