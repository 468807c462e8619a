"""From a query with one row a user to each metric's moments. Event logs and per-user tables both end here."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from analysis.engine import Columns, Engine
from analysis.evidence import Observed
from analysis.stats import capping, quantiles
from analysis.stats.estimates import Estimate
from analysis.stats.moments import Moments
from analysis.stats.observations import observe


class Sides(NamedTuple):
    """The columns that a metric reads."""

    numerator: str
    denominator: str
    covariates: Mapping[str, str] = {}
    cappable: bool = False


def observe_metrics(
    engine: Engine,
    users: str,
    metrics: Mapping[str, Sides],
    groups: int,
    shared: Callable[[Columns], Columns] = lambda columns: {},
    numerators: str | None = None,
) -> dict[str, Observed]:
    """`users` is a query whose first column is the group. `shared` gives the covariates that serve every metric.

    `numerators` is a cheaper query of the same users, with the metrics' numerators.
    """
    caps = {
        key: _cap(engine, numerators or users, sides.numerator) if sides.cappable else None
        for key, sides in metrics.items()
    }

    def summarise(columns: Columns) -> list[Any]:
        common, parts = shared(columns), []
        for key, sides in metrics.items():
            own = {name: columns[column] for name, column in sides.covariates.items()}
            top = columns[sides.numerator]
            parts += [observe(top, columns[sides.denominator], {**common, **own}, caps[key]), int((top > 0).sum())]
        return parts

    by_group = engine.fold(users, summarise, range(groups)).values()
    return {
        key: Observed([parts[2 * at] for parts in by_group], [parts[2 * at + 1] for parts in by_group], cap=caps[key])
        for at, key in enumerate(metrics)
    }


def observe_quantile(engine: Engine, values: str, p: float, groups: int) -> Observed:
    """`values` is a query of `grp`, `usr` and `x`, with a row for each single value."""
    engine.run(f"CREATE OR REPLACE TABLE singles AS SELECT * FROM ({values}) WHERE x IS NOT NULL")
    engine.run(
        "CREATE OR REPLACE TABLE centres AS SELECT grp, quantile_cont(x, $p) AS q FROM singles GROUP BY grp", {"p": p}
    )
    below = engine.moments(
        """
        SELECT grp, count(CASE WHEN x <= q THEN 1 END) AS numerator, count(*) AS denominator
        FROM singles JOIN centres USING (grp) GROUP BY grp, usr
        """,
        range(groups),
    )
    centres = dict(engine.rows("SELECT grp, q FROM centres"))
    found = [
        _quantile(engine, group, centres[group], moments, p) if group in centres else None
        for group, moments in below.items()
    ]
    engine.run("DROP TABLE singles")
    return Observed(list(below.values()), [moments.count for moments in below.values()], found)


def _quantile(engine: Engine, group: int, value: float, below: Moments, p: float) -> Estimate:
    bounds: Sequence[float] | None = quantiles.bracket(below, p)
    if bounds:
        sql = "SELECT quantile_cont(x, $ranks) FROM singles WHERE grp = $group"
        ((bounds,),) = engine.rows(sql, {"ranks": list(bounds), "group": group})
    return quantiles.estimate(value, (bounds[0], bounds[1]) if bounds else None, below.count)


def _cap(engine: Engine, users: str, column: str) -> float | None:
    engine.run(f"CREATE OR REPLACE TABLE sizes AS SELECT abs({column}) AS size FROM ({users}) WHERE {column} <> 0")
    ((count, squares),) = engine.rows("SELECT count(*), sum(size * size) FROM sizes")
    largest = engine.rows("SELECT size FROM sizes ORDER BY size DESC LIMIT $n", {"n": capping.tail_size(count)})
    return capping.choose_cap(np.ravel(largest), count, squares)
