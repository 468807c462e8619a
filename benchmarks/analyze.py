"""From a file of raw events to the full result."""

import json

import click

from benchmarks.data import count_events, event_log
from benchmarks.measure import TIEBREAK, measure, report


@click.command()
@click.option("--events", type=click.IntRange(1_000), default=10_000_000, show_default=True)
@click.option("--runs", type=click.IntRange(1), default=3, show_default=True)
def analyze(events: int, runs: int) -> None:
    """Time `tiebreak analyze` on a Parquet file, as a whole process."""
    log = event_log(events)
    measured = measure("tiebreak analyze", [TIEBREAK, "analyze", log, "--json"], runs)
    result, written = json.loads(measured.output), count_events(log)
    if result["data"]["rejected"] or result["data"]["events"] != written:
        raise click.ClickException(f"The file has {written:,} valid events, but the result says {result['data']}.")
    report(f"{written:,} simulated events from {sum(result['users'].values()):,} users", [measured])
