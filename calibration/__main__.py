"""The full suite, on every core."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from calibration import report
from calibration.studies import STUDIES
from calibration.suite import calibrate

FULL = 2_000
PAGE = Path(__file__).parents[1] / "docs" / "calibration.md"


@click.command()
@click.option("--experiments", type=click.IntRange(1), default=FULL, show_default=True, help="In each study.")
@click.option("--only", default="", metavar="TEXT", help="Run the studies with this in their title.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--jobs", type=click.IntRange(1), help="Processes to use.  [default: one a core]")
@click.option("--write", is_flag=True, help="Put these studies' tables into docs/calibration.md.")
def main(experiments: int, only: str, seed: int, jobs: int | None, write: bool) -> None:
    """Check Tiebreak's error rates on simulated experiments. Exits with 1 if any is missed."""
    studies = [study for study in STUDIES if only.lower() in study.title.lower()]
    if not studies:
        raise click.UsageError("\n  ".join([f"No title has “{only}”. The studies are:", *(s.title for s in STUDIES)]))
    if write and experiments < FULL:
        raise click.UsageError(f"--write needs at least {FULL:,} experiments a study.")
    # The matrices are tiny, so threads inside each process would only compete. Fresh processes read this.
    os.environ["OMP_NUM_THREADS"] = "1"
    tables, misses = {}, 0
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        for study, findings in calibrate(studies, experiments, seed, pool.map):
            tables[study.title] = report.table(study.title, findings, seed)
            misses += sum(not finding.passed for finding in findings)
            click.echo(tables[study.title])
    if write:
        report.publish(PAGE, tables, [study.title for study in STUDIES])
    if misses:
        raise click.ClickException(f"Claims missed: {misses}.")
    click.echo("Every claim holds.")


if __name__ == "__main__":
    main()
