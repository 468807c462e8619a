"""What finding the moved queries adds to an analysis."""

import time
from typing import Any
from unittest.mock import patch

import click
from msgspec.structs import replace

from analysis import pipeline
from analysis.files.logs import analyse_logs
from analysis.files.options import Options
from analysis.queries.gather import gather_queries
from benchmarks.data import SCENARIO, event_log
from tiebreak.simulator.scenario import Arm, Effect

ARMS = (Arm("control"), Arm("treatment", Effect(queries=(("laptop", 0.3), ("toaster", -0.3)))))


@click.command()
@click.option("--events", type=click.IntRange(1_000), default=3_000_000, show_default=True)
def queries(events: int) -> None:
    """The share of the processor time of `tiebreak analyze` that goes to queries, with a trigger and without."""
    spent = []

    def timed(*arguments: Any) -> Any:
        start, found = time.process_time(), gather_queries(*arguments)
        spent.append(time.process_time() - start)
        return found

    for scenario in (replace(SCENARIO, arms=ARMS), replace(SCENARIO, arms=ARMS, trigger_log=None)):
        log, start = event_log(events, scenario), time.process_time()
        with patch.object(pipeline, "gather_queries", timed):
            (moves,) = analyse_logs([log], Options(), lambda *_: None).queries
        whole = time.process_time() - start
        found = f"{moves.gained + moves.lost} of {moves.tested:,} queries moved"
        click.echo(f"Scope {moves.scope}: {spent[-1]:.2f} s of {whole:.1f} s ({spent[-1] / whole:.1%}); {found}")
