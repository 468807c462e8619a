"""The per-user sums behind a result, from the very queries that its statistics read."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain, combinations
from pathlib import Path

import pyarrow as pa

from analysis.cohort import select_exposed
from analysis.engine import Engine, connect
from analysis.exports.formats import Format, write
from analysis.gather import EARLIER, Sums
from analysis.interleaving.evidence import USER_COLUMNS
from analysis.interleaving.gather import credit_rankers, pair_up
from analysis.interleaving.weights import user_weight
from analysis.observing import Sides
from analysis.pipeline import searches_of
from analysis.result import Subset
from analysis.searches import Progress
from analysis.sums import Frame, metrics_in, subsets_of
from assignment.plan import Plan

BATCH_ROWS = 32_768
READING_SHARE = 0.6
NAMES = "CREATE TABLE names AS SELECT DISTINCT usr, user_id FROM keyed_events SEMI JOIN users USING (usr)"


def write_user_sums(
    files: Sequence[str],
    plan: Plan,
    target: Path,
    format: Format,
    on_progress: Progress,
    cutoff: datetime | None = None,
    scratch: Path | None = None,
) -> None:
    def reading(done: float, step: str) -> None:
        on_progress(READING_SHARE * done, step)

    def save(engine: Engine, parts: Iterator[pa.RecordBatch]) -> None:
        on_progress(READING_SHARE, "Writing each user's sums")
        engine.run(NAMES)
        first = next(parts)
        write(
            pa.RecordBatchReader.from_batches(first.schema, _like(first.schema, chain([first], parts))), target, format
        )

    if plan.interleaving:
        with connect(scratch) as engine:
            credit_rankers(engine, files, plan, cutoff, reading)
            save(engine, _pairs(engine, plan))
    else:
        with searches_of(files, plan.thresholds, scratch, reading) as engine:
            select_exposed(engine, plan, cutoff)
            sums = Sums(engine, plan)
            save(engine, (batch for scope in subsets_of(plan) for batch in _scope(sums, scope)))


def _like(schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The first scope has every metric. One that a later scope lacks is null there."""
    for batch in batches:
        if len(batch):
            own = dict(zip(batch.schema.names, batch.columns, strict=True))
            yield pa.record_batch([own.get(field.name, pa.nulls(len(batch), field.type)) for field in schema], schema)


def _batches(engine: Engine, sql: str) -> Iterator[pa.RecordBatch]:
    """An empty one comes first, so that a file with no users still has its columns."""
    reader = engine.batches(sql, BATCH_ROWS)
    yield pa.RecordBatch.from_pylist([], reader.schema)
    yield from reader


def _scope(sums: Sums, scope: Subset) -> Iterator[pa.RecordBatch]:
    if not metrics_in(sums.plan, scope):
        return
    sources, columns = _sources(sums, scope)
    history = [] if sums.plan.plain else [*EARLIER, "days_left"]
    columns |= {name: f"part0.{name}" for name in history}
    # Metrics' keys are users' text, so they are put on after the query.
    values = ", ".join(f"coalesce(CAST({sql} AS DOUBLE), 0) AS value{at}" for at, sql in enumerate(columns.values()))
    users = Frame(scope != "all", "").users
    sql = f"""
        SELECT user_id, variant, '{scope}' AS scope, {values}
        FROM (SELECT usr, variant FROM {users} JOIN arms USING (arm)) JOIN names USING (usr)
        {" ".join(f"LEFT JOIN ({source}) AS part{at} USING (usr)" for at, source in enumerate(sources))}
        ORDER BY user_id
    """
    for batch in _batches(sums.engine, sql):
        batch = batch.rename_columns(["user_id", "variant", "scope", *columns])
        for name, covariate in sums.shared_covariates({name: batch[name].to_numpy() for name in history}).items():
            batch = batch.append_column(f"covariate.{name}", pa.array(covariate))
        yield batch


def _sources(sums: Sums, scope: Subset) -> tuple[list[str], dict[str, str]]:
    """Queries with a row a user, and where each column of the file is among them."""
    frames: dict[Frame, dict[str, Sides]] = {}
    metrics = metrics_in(sums.plan, scope)
    for metric in metrics:
        if not metric.quantile:
            frames.setdefault(sums.frame(metric, scope), {})[metric.key] = sums.sides(metric)
    sources = [sums.per_user(frame, sides.values(), "usr") for frame, sides in frames.items()]
    columns = {
        f"{key}.{side}": f"part{at}.{column}"
        for at, sides in enumerate(frames.values())
        for key, own in sides.items()
        for side, column in {"numerator": own.numerator, "denominator": own.denominator, **own.covariates}.items()
    }
    for metric in metrics:
        if metric.quantile:
            columns |= {f"{metric.key}.{side}": f"part{len(sources)}.{side}" for side in ("at_most", "measured")}
            sources.append(_around_quantile(sums.values(metric, scope), metric.quantile))
    return sources, columns


def _around_quantile(values: str, p: float) -> str:
    """A quantile is no sum. Its error comes from how many of each user's values are at most their variant's."""
    return f"""
        WITH singles AS ({values})
        SELECT usr, count(*) FILTER (x <= q) AS at_most, count(x) AS measured
        FROM singles JOIN (SELECT arm, quantile_cont(x, {float(p)}) AS q FROM singles GROUP BY arm) USING (arm)
        GROUP BY usr
    """


def _pairs(engine: Engine, plan: Plan) -> Iterator[pa.RecordBatch]:
    totals = ", ".join(f"CAST(sum({name}) AS DOUBLE) AS {name}" for name in USER_COLUMNS)
    sql = f"SELECT user_id, {totals} FROM duels JOIN names USING (usr) GROUP BY user_id ORDER BY user_id"
    for a, b in combinations(plan.split, 2):
        pair_up(engine, a, b)
        for batch in _batches(engine, sql):
            weight = user_weight(batch["impressions"].to_numpy())
            batch = batch.add_column(1, "a", pa.repeat(a, len(batch))).add_column(2, "b", pa.repeat(b, len(batch)))
            yield batch.append_column("weight", pa.repeat(1.0, len(batch)) if plan.plain else pa.array(weight))
