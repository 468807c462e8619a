"""Analysis of a table whose rows are already users, or parts of users."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from analysis import engine as engines
from analysis.engine import Engine
from analysis.evidence import Evidence, Observed
from analysis.files.options import Options, choose_split, listed, noting_guess
from analysis.health.losses import lost_events
from analysis.health.records import REPEATED_USERS
from analysis.judge import judge
from analysis.observing import Sides, observe_metrics
from analysis.result import Check, DataCounts, Result
from analysis.stats.estimates import Effect, difference, ratio
from analysis.stats.moments import Moments
from analysis.verdicts import with_checks
from assignment.metrics import Better, Metric
from assignment.plan import Plan
from ingest.errors import InputError
from ingest.tables import read_table

MOVED_P = 0.001
USER_COLUMNS = ("user_id", "user", "visitor_id", "client_id", "customer_id")
# A few repeated ids, as from a double export, barely change a variance.
ROWS_PER_USER = 1.05


@dataclass(frozen=True, kw_only=True)
class Columns:
    variant: str
    user: str | None
    # Each is a column, or two columns with a slash between them for a ratio.
    metrics: Sequence[str]
    covariates: Sequence[str] = ()


def analyse_table(paths: Sequence[Path], columns: Columns, options: Options) -> Result:
    keys = list(dict.fromkeys(columns.metrics))
    primary = options.primary or keys[0]
    if primary not in keys:
        raise InputError(f"--primary names {primary!r}, but the metrics are {listed(keys)}.")
    table = _read(paths, columns, options)
    rows = _identified_rows(table, columns)
    plan = Plan(
        experiment=options.experiment or paths[0].name.split(".")[0],
        split=choose_split(pc.unique(rows[columns.variant]).to_pylist(), options),
        primary_metric=primary,
        guardrails=(),
        metrics=tuple(_metric(key, place, rows, key == primary) for place, key in enumerate(keys)),
        plain=options.plain,
    )
    with engines.connect() as engine:
        _sum_per_user(engine, rows, columns, plan)
        moved = _moved_covariates(engine, columns, plan)
        observed = _observe(engine, plan, [at for at, name in enumerate(columns.covariates) if name not in moved])
        users = dict(engine.rows("SELECT arm, count(*) FROM user_sums GROUP BY arm"))
    evidence = Evidence(
        users=[users.get(arm, 0) for arm in range(len(plan.split))],
        observed={"all": observed},
        data=DataCounts(events=len(rows), rejected=len(table) - len(rows), multi_variant_users=users.get(-1, 0)),
        checks=[*_empty_cells(table.drop_columns(list(columns.covariates))), *moved.values()],
    )
    lost = lost_events(Counter({"": evidence.data.rejected}), Counter({"": len(rows)}), plan)
    return noting_guess(with_checks(judge(evidence, plan), [lost, _repeated_users(paths, columns, options)]), options)


def _parts(key: str) -> list[str]:
    parts = [part.strip() for part in key.split("/")]
    if len(parts) > 2 or not all(parts):
        raise InputError(f"--metric takes COLUMN or COLUMN/COLUMN, not {key!r}.")
    return parts


def _read(paths: Sequence[Path], columns: Columns, options: Options) -> pa.Table:
    text = [name for name in (columns.variant, columns.user) if name]
    numbers = list(dict.fromkeys(part for key in columns.metrics for part in _parts(key)))
    numbers += columns.covariates
    if len({*text, *numbers}) < len(text) + len(numbers):
        raise InputError("--variant, --user, --metric and --covariate must name different columns.")
    return pa.concat_tables(read_table(path, text=text, numbers=numbers, mapping=options.mapping) for path in paths)


def _identified_rows(table: pa.Table, columns: Columns) -> pa.Table:
    rows = table.filter(pc.field(columns.variant).is_valid() & pc.field(columns.user or columns.variant).is_valid())
    if not rows.num_rows:
        raise InputError(f"There is nothing to analyse: no row has a variant{' and a user' if columns.user else ''}.")
    return rows


def _repeated_users(paths: Sequence[Path], columns: Columns, options: Options) -> Check | None:
    """Taking one user's rows for independent users would make chance look like an effect."""
    for name in () if columns.user else USER_COLUMNS:
        try:
            ids = pa.concat_tables(read_table(path, text=[name], numbers=[], mapping=options.mapping) for path in paths)
        except InputError:
            continue
        rows, users = pc.count(ids[name]).as_py(), pc.count_distinct(ids[name]).as_py()
        message = (
            f"Each row was taken as a user, but the {rows:,} rows have only {users:,} values of {name}, "
            f"so the intervals are too narrow. Name the user's column, as in --user {name}."
        )
        return Check(REPEATED_USERS, False, message) if rows > ROWS_PER_USER * users else None
    return None


def _metric(key: str, place: int, rows: pa.Table, primary: bool) -> Metric:
    top, *bottom = (rows[part] for part in _parts(key))
    within = pc.and_(pc.greater_equal(top, 0), pc.less_equal(top, bottom[0] if bottom else 1))
    is_rate = pc.all(pc.and_(within, pc.equal(top, pc.floor(top)))).as_py()
    description = ("The total of {} over the total of {}." if bottom else "The mean of {} per user.").format(
        *_parts(key)
    )
    # Only of the primary metric has anyone said that more is better.
    better: Better = "higher" if primary else "neither"
    return Metric(key, key, description, better, "rate" if is_rate else "number", f"top{place}", f"bottom{place}")


def _sum_per_user(engine: Engine, rows: pa.Table, columns: Columns, plan: Plan) -> None:
    """Users' column names never reach the SQL. A row with an empty cell is left out of that metric alone."""
    sums = {}
    for metric in plan.metrics:
        top, *bottom = (rows[part] for part in _parts(metric.key))
        known = pc.and_(top.is_valid(), (bottom[0] if bottom else top).is_valid())
        sums[metric.numerator] = "sum", pc.if_else(known, top, 0.0)
        sums[metric.denominator] = "sum" if bottom else "max", pc.if_else(known, bottom[0] if bottom else 1.0, 0.0)
    for place, name in enumerate(columns.covariates):
        # A user with no history stays in, with a level of their own.
        sums[f"covariate{place}"] = "sum", rows[name]
        sums[f"known{place}"] = "max", rows[name].is_valid().cast(pa.float64())
    parts = {name: values for name, (_, values) in sums.items()}
    arm = pc.index_in(rows[columns.variant], pa.array(list(plan.split)))
    if columns.user:
        engine.attach_table("parts", pa.table({"arm": arm, "user_id": rows[columns.user], **parts}))
        totals = ", ".join(f"{total}({name}) AS {name}" for name, (total, _) in sums.items())
        one_arm = "CASE WHEN min(arm) = max(arm) THEN min(arm) ELSE -1 END"
        engine.run(f"CREATE TABLE user_sums AS SELECT {one_arm} AS arm, {totals} FROM parts GROUP BY user_id")
    else:
        engine.attach_table("user_sums", pa.table({"arm": arm, **parts}))


def _moved_covariates(engine: Engine, columns: Columns, plan: Plan) -> dict[str, Check]:
    """A covariate that differs between the arms was measured too late, and adjusting by it would hide the effect."""
    moved = {}
    for place, name in enumerate(() if plan.plain else columns.covariates):
        sql = f"SELECT arm, covariate{place} AS x, known{place} AS known, 1 AS users FROM user_sums WHERE arm >= 0"
        control, *others = engine.moments(sql, range(len(plan.split))).values()
        if any(_differs(control, other, column) for other in others for column in ("x", "known")):
            message = (
                f"The covariate {name} differs between the variants, so it was not used. "
                "Check that it was measured before the experiment, and that users were assigned at random."
            )
            moved[name] = Check("covariate", False, message)
    return moved


def _differs(control: Moments, other: Moments, column: str) -> bool:
    first, second = ratio(control, column, "users"), ratio(other, column, "users")
    effect = difference(first, second) if first and second else None
    return isinstance(effect, Effect) and effect.p_value < MOVED_P


def _observe(engine: Engine, plan: Plan, covariates: list[int]) -> dict[str, Observed]:
    names = [] if plan.plain else [f"{kind}{place}" for place in covariates for kind in ("covariate", "known")]
    sides = {
        metric.key: Sides(
            metric.numerator,
            metric.denominator,
            {name: name for name in names},
            cappable=not plan.plain and metric.unit != "rate" and len(_parts(metric.key)) == 1,
        )
        for metric in plan.metrics
    }
    return observe_metrics(engine, "SELECT * FROM user_sums WHERE arm >= 0", sides, len(plan.split))


def _empty_cells(table: pa.Table) -> list[Check]:
    counts = [f"{table[name].null_count:,} in {name}" for name in table.column_names if table[name].null_count]
    message = (
        f"There are empty cells: {', '.join(counts)}. Those rows are left out wherever the cell is needed. "
        "If an empty cell means zero, write 0 in it."
    )
    return [Check("empty_cells", False, message)] if counts else []
