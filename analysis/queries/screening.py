"""Tests each query of each variant, with the false discovery rate controlled over them all."""

import numpy as np
import pyarrow as pa

from analysis.queries.evidence import Candidates
from analysis.queries.result import MovedQuery
from analysis.stats.estimates import ALPHA
from analysis.stats.fisher import fisher_p
from analysis.stats.multiplicity import false_discovery
from assignment.metrics import Metric


def screen(pairs: pa.Table, arms: list[str], metric: Metric) -> dict[str, Candidates]:
    """`pairs` has a row for each query and variant."""
    control_hits, control_users, hits, users, control_value, value = (
        pairs[name].to_numpy().astype(float)
        for name in ("control_hits", "control_users", "hits", "users", "control_value", "value")
    )
    # The test weighs users alike and the metric weighs searches alike. Where they disagree, nothing is claimed.
    agree = (hits / users - control_hits / control_users) * (value - control_value) > 0
    p_values = np.where(agree, fisher_p(control_hits, control_users, hits, users), 1)
    adjusted = np.array(false_discovery(p_values.tolist()))
    tested = np.bincount(pairs["arm"].to_numpy(), minlength=len(arms))
    found = {variant: Candidates(int(tested[arm]), [], []) for arm, variant in enumerate(arms) if arm}
    clearest = np.argsort(p_values, kind="stable")[: np.count_nonzero(adjusted < ALPHA)]
    for place, row in zip(clearest, pairs.take(clearest).to_pylist(), strict=True):
        move = MovedQuery(
            query=row["query_text"],
            users=row["control_users"] + row["users"],
            searches=row["searches"],
            control_value=row["control_value"],
            value=row["value"],
            delta=row["value"] - row["control_value"],
            p_value=float(p_values[place]),
            adjusted_p_value=float(adjusted[place]),
        )
        own = found[arms[row["arm"]]]
        (own.gains if (move.delta > 0) == (metric.better == "higher") else own.losses).append(move)
    return found
