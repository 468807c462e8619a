"""Analysis of a table whose rows are already users, or parts of users."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from analysis import engine as engines
from analysis.engine import Engine
from analysis.evidence import Evidence
from analysis.files.options import Options, choose_split, listed
from analysis.judge import judge
from analysis.result import Check, DataCounts, Result
from analysis.stats.moments import Moments
from assignment.metrics import Metric
from assignment.plan import Plan
from ingest.errors import InputError
from ingest.tables import read_table


@dataclass(frozen=True, kw_only=True)
class Columns:
    variant: str
    user: str | None
    # Each is a column, or two columns with a slash between them for a ratio.
    metrics: Sequence[str]


def analyse_table(paths: Sequence[Path], columns: Columns, options: Options) -> Result:
    keys = list(dict.fromkeys(columns.metrics))
    if options.primary and options.primary not in keys:
        raise InputError(f"--primary names {options.primary!r}, but the metrics are {listed(keys)}.")
    table = _read(paths, columns)
    rows = _identified_rows(table, columns)
    plan = Plan(
        experiment=options.experiment or paths[0].name.split(".")[0],
        split=choose_split(pc.unique(rows[columns.variant]).to_pylist(), options),
        primary_metric=options.primary or keys[0],
        guardrails=(),
        metrics=tuple(_metric(key, place, rows) for place, key in enumerate(keys)),
    )
    with engines.connect() as engine:
        moments, several = _sum_per_user(engine, rows, columns, plan)
    data = DataCounts(events=rows.num_rows, rejected=table.num_rows - rows.num_rows, multi_variant_users=several)
    return judge(Evidence(moments=moments, data=data, checks=_empty_cells(table)), plan)


def _parts(key: str) -> list[str]:
    parts = [part.strip() for part in key.split("/")]
    if len(parts) > 2 or not all(parts):
        raise InputError(f"--metric takes COLUMN or COLUMN/COLUMN, not {key!r}.")
    return parts


def _read(paths: Sequence[Path], columns: Columns) -> pa.Table:
    text = [name for name in (columns.variant, columns.user) if name]
    numbers = list(dict.fromkeys(part for key in columns.metrics for part in _parts(key)))
    if len({*text, *numbers}) < len(text) + len(numbers):
        raise InputError("--variant, --user and --metric must name different columns.")
    return pa.concat_tables(read_table(path, text=text, numbers=numbers) for path in paths)


def _identified_rows(table: pa.Table, columns: Columns) -> pa.Table:
    rows = table.filter(pc.field(columns.variant).is_valid() & pc.field(columns.user or columns.variant).is_valid())
    if not rows.num_rows:
        raise InputError(f"There is nothing to analyse: no row has a variant{' and a user' if columns.user else ''}.")
    return rows


def _metric(key: str, place: int, rows: pa.Table) -> Metric:
    top, *bottom = (rows[part] for part in _parts(key))
    within = pc.and_(pc.greater_equal(top, 0), pc.less_equal(top, bottom[0] if bottom else 1))
    is_rate = pc.all(pc.and_(within, pc.equal(top, pc.floor(top)))).as_py()
    description = "The total of {} over the total of {}." if bottom else "The mean of {} per user."
    unit = "rate" if is_rate else "number"
    return Metric(key, key, description.format(*_parts(key)), "higher", unit, f"top{place}", f"bottom{place}")  # type: ignore[arg-type]


def _sum_per_user(engine: Engine, rows: pa.Table, columns: Columns, plan: Plan) -> tuple[list[Moments], int]:
    """Users' column names never reach the SQL. A row with an empty cell is left out of that metric alone."""
    sums, totals = {}, []
    for metric in plan.metrics:
        top, *bottom = (rows[part] for part in _parts(metric.key))
        known = pc.and_(top.is_valid(), (bottom[0] if bottom else top).is_valid())
        sums[metric.numerator] = pc.if_else(known, top, 0.0)
        sums[metric.denominator] = pc.if_else(known, bottom[0] if bottom else 1.0, 0.0)
        totals += [f"sum({metric.numerator})", f"{'sum' if bottom else 'max'}({metric.denominator})"]
    arm = pc.index_in(rows[columns.variant], pa.array(list(plan.split)))
    if columns.user:
        engine.attach_table("parts", pa.table({"arm": arm, "user_id": rows[columns.user], **sums}))
        named = ", ".join(f"{total} AS {name}" for total, name in zip(totals, sums, strict=True))
        arm_sql = "CASE WHEN min(arm) = max(arm) THEN min(arm) ELSE -1 END"
        engine.run(f"CREATE VIEW user_sums AS SELECT {arm_sql} AS arm, {named} FROM parts GROUP BY user_id")
    else:
        engine.attach_table("user_sums", pa.table({"arm": arm, **sums}))
    moments, nobody = engine.moments("SELECT * FROM user_sums"), Moments.empty(list(sums))
    return [moments.get(arm, nobody) for arm in range(len(plan.split))], moments.get(-1, nobody).count


def _empty_cells(table: pa.Table) -> list[Check]:
    counts = [f"{table[name].null_count:,} in {name}" for name in table.column_names if table[name].null_count]
    message = (
        f"There are empty cells: {', '.join(counts)}. Those rows are left out wherever the cell is needed. "
        "If an empty cell means zero, write 0 in it."
    )
    return [Check("empty_cells", False, message)] if counts else []
