"""A result as a flat table. Its columns depend only on whether the experiment is interleaved."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from msgspec.structs import asdict

from analysis.result import Comparison, Interval, MetricRow, Result


def _fields(kind: pa.DataType, names: str) -> list[pa.Field]:
    return [pa.field(name, kind) for name in names.split()]


METRICS = pa.schema(
    _fields(pa.string(), "experiment metric control variant scope role decision")
    + _fields(pa.bool_(), "in_verdict")
    + _fields(pa.float64(), "control_value value control_count count delta std_error ci_low ci_high p_value")
    + _fields(pa.float64(), "adjusted_p_value relative_delta relative_ci_low relative_ci_high margin cap")
    + _fields(pa.bool_(), "significant approximate")
    + _fields(pa.string(), "safety unavailable")
)
PAIRS = pa.schema(
    _fields(pa.string(), "experiment a b preferred")
    + _fields(pa.int64(), "impressions wins_a wins_b ties")
    + _fields(pa.float64(), "delta_ab sign_test_p credit std_error ci_low ci_high p_value adjusted_p_value")
    + _fields(pa.string(), "unavailable")
)


def result_table(result: Result) -> pa.RecordBatchReader:
    if result.merging:
        rows, schema = [asdict(pair) | _bounds("ci", pair.ci) for pair in result.interleaving], PAIRS
    else:
        rows, schema = [each for row in result.metrics for each in _scopes(result, row)], METRICS
    return pa.Table.from_pylist([row | {"experiment": result.experiment} for row in rows], schema).to_reader()


def _scopes(result: Result, row: MetricRow) -> Iterator[dict[str, Any]]:
    verdict = result.verdicts.get(row.variant)
    shared = {"metric": row.metric, "control": result.control, "variant": row.variant, "role": row.role}
    shared |= {"decision": verdict.decision} if verdict else {}
    yield shared | _comparison(row) | {"in_verdict": True}
    for scope, wider in (("user", row.user_scope), ("later", row.later_searches)):
        if wider:
            yield shared | _comparison(wider) | {"scope": scope, "in_verdict": False}


def _comparison(row: Comparison) -> dict[str, Any]:
    relative = {"relative_delta": row.relative.delta, **_bounds("relative_ci", row.relative.ci)} if row.relative else {}
    return asdict(row) | _bounds("ci", row.ci) | relative


def _bounds(name: str, ci: Interval | None) -> dict[str, float]:
    return {f"{name}_low": ci[0], f"{name}_high": ci[1]} if ci else {}
