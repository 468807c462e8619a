"""The time and the peak memory of importing a file."""

import json
from tempfile import TemporaryDirectory

import click

from benchmarks.data import count_events, event_log
from benchmarks.measure import TIEBREAK, measure, report


@click.command("import")
@click.option("--events", type=click.IntRange(1_000), default=10_000_000, show_default=True)
def importing(events: int) -> None:
    """Time `tiebreak import` on a Parquet file, as a whole process, into an empty installation."""
    log = event_log(events)
    with TemporaryDirectory() as home:
        measured = measure("tiebreak import", ["env", f"TIEBREAK_HOME={home}", TIEBREAK, "import", log, "--json"], 1)
    accepted, written = json.loads(measured.output)["accepted"], count_events(log)
    if accepted != written:
        raise click.ClickException(f"The file has {written:,} valid events, but {accepted:,} were imported.")
    report(f"{written:,} simulated events", [measured])
