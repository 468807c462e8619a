"""The SQL of analysts' metrics, whose sides are made of any events."""

from collections.abc import Sequence
from typing import Any

from analysis.cohort import FOREVER
from analysis.engine import Engine
from analysis.rules import bind, condition_sql
from analysis.searches import DAY, SECOND
from analysis.sums import HISTORY_DAYS
from assignment.metrics import EventSum, Metric

AGGREGATES = {"any": "least(count({}), 1)", "count": "count({})", "value": "sum({})"}


class EventSums:
    """Leaves the table `metric_events`: a row an event, and a column for each side of a metric that it counts for."""

    def __init__(self, engine: Engine, metrics: Sequence[Metric]) -> None:
        self._engine = engine
        self._sides = {
            (metric.key, name): (side, metric.window_hours)
            for metric in metrics
            for name, side in (("top", metric.top), ("bottom", metric.bottom))
            if side
        }
        self._columns = {key: f"side_{place}" for place, key in enumerate(self._sides)}
        if self._sides:
            self._collect()

    def column(self, metric: Metric, side: str) -> str | None:
        return self._columns.get((metric.key, side))

    def sums(self, triggered: bool) -> str:
        """A query of each user's sums since they entered the scope, and before that as `past_*`."""
        entry = "trigger_ts" if triggered else "start_ts"
        before = f"ts < least({entry}, (SELECT history_ts FROM limits)) AND ts >= {entry} - {HISTORY_DAYS * DAY}"
        columns = [
            f"CAST({AGGREGATES[side.aggregate]} AS DOUBLE) AS {prefix}{self._columns[key]}".format(
                f"CASE WHEN {when} THEN {self._columns[key]} END"
            )
            for key, (side, _) in self._sides.items()
            for prefix, when in (("", f"ts >= {entry}"), ("past_", before))
        ]
        return f"SELECT usr, {', '.join(columns)} FROM metric_events GROUP BY usr"

    def values(self, metric: Metric, triggered: bool) -> str:
        """A query of the single values that a quantile is taken over."""
        entry = "trigger_ts" if triggered else "start_ts"
        return f"SELECT usr, arm, {self.column(metric, 'top')} AS x FROM metric_events WHERE ts >= {entry}"

    def _collect(self) -> None:
        values: dict[str, Any] = {"types": sorted({side.event for side, _ in self._sides.values()})}
        columns = [f"{_amount(*self._sides[key], values)} AS {column}" for key, column in self._columns.items()]
        self._engine.run(
            f"""
            CREATE OR REPLACE TABLE metric_events AS
            WITH once AS (
                SELECT usr, ts, type, value, query_text, attributes FROM keyed_events
                WHERE type IN (SELECT unnest($types))
                QUALIFY row_number() OVER (PARTITION BY copy_key ORDER BY ts, type, user_id, value, attributes) = 1
            )
            SELECT usr, arm, ts, start_ts, trigger_ts, {", ".join(columns)}
            FROM once JOIN users USING (usr)
            WHERE ts <= (SELECT until_ts FROM limits)
            """,
            values,
        )


def _amount(side: EventSum, window_hours: float | None, values: dict[str, Any]) -> str:
    window = FOREVER if window_hours is None else round(window_hours * 3600 * SECOND)
    counts = f"type = {bind(side.event, values)} AND ts - start_ts <= {bind(window, values)}"
    amount = "value" if side.aggregate == "value" else "1"
    return f"CASE WHEN {counts} AND {condition_sql(side.condition, values)} THEN {amount} END"
