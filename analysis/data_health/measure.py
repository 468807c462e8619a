"""From events to the report, by the same rules and sums as an experiment's result."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path

import pyarrow as pa

from analysis.breakdowns import day_of
from analysis.cohort import select_history
from analysis.data_health.report import COUNTS, Baseline, EventType, Grain, Report, Span
from analysis.engine import Engine, connect
from analysis.searches import EPOCH, SHARD_SCRIPTS, Progress, attach_events, build_search_facts
from analysis.sums import USER_SUMS, build_sessions
from assignment.metrics import BUILT_IN
from assignment.plan import Plan

# The most days that each grain covers. Months cover everything.
SPAN_DAYS: dict[Grain, int] = {"day": 60, "week": 364}
DRAWN_TYPES = 5
DAILY_TYPES = 25
LISTED_TYPES = 200
RULES_SHARE = 0.7
WHOLE = -1


def measure(files: Sequence[str], on_progress: Progress, scratch: Path | None = None) -> Report:
    """`files` hold at least one event."""
    plan = Plan(experiment="", split={})
    with connect(scratch) as engine:
        attach_events(engine, files)
        engine.run_script("data_health/1_tables")
        scripts = (*SHARD_SCRIPTS, "data_health/2_shard")
        build_search_facts(engine, plan.thresholds, lambda done, step: on_progress(RULES_SHARE * done, step), scripts)
        on_progress(RULES_SHARE, "Summing by day")
        engine.run_script("data_health/3_days")
        ((events, first, last, newest),) = engine.rows("SELECT sum(n), min(day), max(day), max(last_ts) FROM volume")
        select_history(engine, plan, EPOCH, _moment(newest))
        build_sessions(engine, "all")
        return Report(
            events=events,
            newest=_moment(newest),
            bots=engine.rows("SELECT count(*) FROM candidates WHERE bot")[0][0],
            spans=[_span(engine, grain, range(since, last + 1)) for grain, since in _starts(first, last)],
            daily_volume=_daily_volume(engine),
        )


def _moment(ts: int) -> datetime:
    return EPOCH + timedelta(microseconds=ts)


def _starts(first: int, last: int) -> Iterator[tuple[Grain, int]]:
    for grain, days in SPAN_DAYS.items():
        since = (_period(day_of(last - days + 1), grain) - EPOCH.date()).days
        yield grain, max(since, first)
        if since <= first:
            return
    yield "month", first


def _period(day: date, grain: Grain) -> date:
    return {"day": day, "week": day - timedelta(day.weekday()), "month": day.replace(day=1)}[grain]


def _span(engine: Engine, grain: Grain, days: range) -> Span:
    starts = [_period(day_of(day), grain) for day in days]
    places = {start: place for place, start in enumerate(dict.fromkeys(starts))}
    engine.attach_table("calendar", pa.table({"day": list(days), "period": [places[start] for start in starts]}))
    types = engine.rows(f"""
        SELECT type, sum(n), max(last_ts), count(*) OVER () FROM volume JOIN calendar USING (day)
        GROUP BY type ORDER BY 2 DESC, type LIMIT {LISTED_TYPES}
    """)
    return Span(
        grain=grain,
        since=day_of(days[0]),
        periods=list(places),
        types=[EventType(name, events, _moment(newest)) for name, events, newest, _ in types],
        type_count=types[0][-1],
        volume=_series(engine, "volume", "type", [name for name, *_ in types[:DRAWN_TYPES]], len(places)),
        counts=_series(engine, "tallies", "name", COUNTS, len(places)),
        baselines=_baselines(engine, grain, len(places)),
    )


def _series(engine: Engine, table: str, key: str, names: Sequence[str], periods: int) -> dict[str, list[int]]:
    series = {name: [0] * periods for name in names}
    sql = f"""
        SELECT {key}, period, sum(n) FROM {table} JOIN calendar USING (day)
        WHERE {key} IN (SELECT unnest($names)) GROUP BY ALL
    """
    for name, period, count in engine.rows(sql, {"names": list(names)}):
        series[name][period] = count
    return series


def _baselines(engine: Engine, grain: Grain, periods: int) -> dict[str, Baseline]:
    values = _metrics_by(engine, "period") | _metrics_by(engine, str(WHOLE))
    found = {
        key: Baseline(values.get(WHOLE, {}).get(key), [values.get(period, {}).get(key) for period in range(periods)])
        for key in BUILT_IN
    }
    if grain == "day":  # Nobody can come back on a later day within one day.
        found["return_rate"] = Baseline(found["return_rate"].overall, [None] * periods)
    return found


def _metrics_by(engine: Engine, period: str) -> dict[int, dict[str, float | None]]:
    """Each period as if it were an experiment of its own, on the sessions that began in it."""
    sums = ", ".join(f"coalesce(CAST({sql} AS DOUBLE), 0) AS {name}" for name, sql in USER_SUMS.items())
    ratios, quantiles = [], []
    for key, metric in BUILT_IN.items():
        if metric.quantile:
            quantiles.append(f"quantile_cont({metric.numerator}, {metric.quantile}) AS {key}")
        else:
            ratios.append(f"sum({metric.numerator}) / nullif(sum({metric.denominator}), 0) AS {key}")
    rows = engine.table(f"""
        WITH by_user AS (SELECT {period} AS grp, {sums} FROM sessions_all JOIN calendar USING (day) GROUP BY grp, usr)
        SELECT * FROM (SELECT grp, {", ".join(ratios)} FROM by_user GROUP BY grp)
        LEFT JOIN (
            SELECT {period} AS grp, {", ".join(quantiles)}
            FROM counted_searches JOIN calendar ON day_of(ts) = day GROUP BY grp
        ) USING (grp)
    """)
    return {row["grp"]: row for row in rows.to_pylist()}


def _daily_volume(engine: Engine) -> dict[str, dict[date, int]]:
    rows = engine.rows(f"""
        SELECT type, list((day, n) ORDER BY day) FROM volume
        GROUP BY type ORDER BY sum(n) DESC, type LIMIT {DAILY_TYPES}
    """)
    return {name: {day_of(day): count for day, count in days} for name, days in rows}
