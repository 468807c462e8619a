"""How long the position-based model takes to fit."""

import json
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from analysis.files.spool import spool
from analysis.offline.clicks import fit
from benchmarks.measure import TIEBREAK, measure, report
from calibration.searchers import ab_test
from ingest.files import read_events
from ingest.mapping import Mapping
from tiebreak.simulator.corpus import EXAMINATION
from tiebreak.simulator.logs import write_parquet

TARGET = "The target for one million searches is 10 s."


@click.command()
@click.option("--searches", type=click.IntRange(10_000), default=1_000_000, show_default=True)
@click.option("--runs", type=click.IntRange(1), default=3, show_default=True)
def clicks(searches: int, runs: int) -> None:
    """Time `tiebreak clicks fit` on an A/B test of two rankers, and the fit alone, from checked events."""
    with tempfile.TemporaryDirectory(prefix="tiebreak-") as folder:
        log = Path(folder) / "log.parquet"
        write_parquet(log, [ab_test(searches, searches // 20, seed=1).log()])
        whole = measure("The whole command", [TIEBREAK, "clicks", "fit", log, "--json"], runs)
        files, *_ = spool(read_events([log], lambda _: None, Mapping()), Path(folder))
        seconds, processor = np.median([_time_fit(files) for _ in range(runs)], axis=0)
    found = json.loads(whole.output)
    report(f"The position-based model on {found['searches']:,} simulated searches", [whole])
    click.echo(f"The fit alone, with the held-out fit: {seconds:.2f} s ({processor:.2f} s of processor time). {TARGET}")
    click.echo(
        f"Largest distance from 1 / rank: {np.abs(np.array(found['examination'], float) - EXAMINATION).max():.3f}"
    )


def _time_fit(files: list[str]) -> tuple[float, float]:
    start, processor = time.perf_counter(), time.process_time()
    fit(files, "pbm")
    return time.perf_counter() - start, time.process_time() - processor
