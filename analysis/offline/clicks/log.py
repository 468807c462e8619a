"""The results that searches showed, and their counts by query, result and rank."""

from typing import NamedTuple

import numpy as np

from analysis.cohort import BOT_FACTOR, BOT_SEARCHES
from analysis.engine import Engine
from analysis.offline.clicks.counts import Counts
from analysis.offline.clicks.position import fit_curve
from analysis.searches import DAY

DEEPEST_RANK = 100
HELD_OUT = "usr % 5 = 0"


class Log(NamedTuple):
    # Each pair's key in `keyed_shown`.
    pairs: np.ndarray
    everyone: Counts
    held_out: Counts


def build_shown(engine: Engine) -> None:
    """Leave the view `shown` (usr, head, query_text, doc_id, rank, clicked): each result of each folded search.

    Ranks start at 1 and count across pages. Bots are left out.
    """
    # Each join is written with its smaller side on the right, which the planner cannot tell from Arrow files.
    engine.run("SET disabled_optimizers = 'join_order,build_side_probe_side'")
    engine.run_script("clicks/shown", {"day": DAY, "bot_searches": BOT_SEARCHES, "bot_factor": BOT_FACTOR})
    engine.run("RESET disabled_optimizers")


def examination(engine: Engine) -> list[float | None]:
    """After `build_shown`: how often each rank is looked at, with rank 1 as 1.0. None where the log cannot tell."""
    counts = count(engine).everyone
    return fit_curve(counts).known() if len(counts.rank) else []


def count(engine: Engine, rows: str = "keyed_shown", **more: str) -> Log:
    """`more` names further conditions on the rows, to be counted like `clicked`."""
    conditions = {"shown": "true", "clicks": "clicked"} | more
    sums = (
        f"count(CASE WHEN {test} THEN 1 END) AS {name}, count(CASE WHEN {test} AND {HELD_OUT} THEN 1 END) AS out_{name}"
        for name, test in conditions.items()
    )
    table = engine.table(f"""
        SELECT pair, rank - 1 AS place, {", ".join(sums)} FROM {rows} WHERE rank <= {DEEPEST_RANK} GROUP BY pair, rank
    """)
    pairs, pair = np.unique(table["pair"].to_numpy(), return_inverse=True)

    def counts(prefix: str) -> Counts:
        columns = {name: table[prefix + name].to_numpy().astype(float) for name in conditions}
        return Counts(pair, table["place"].to_numpy(), columns)

    return Log(pairs, counts(""), counts("out_"))
