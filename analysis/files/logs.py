"""Analysis of event logs: the server's readers, SQL and statistics, over a temporary copy."""

import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from analysis import arrow_files
from analysis import engine as engines
from analysis.files.options import Options, choose_split, listed
from analysis.pipeline import analyse_events
from analysis.result import Result
from analysis.searches import Progress, attach_events, for_scanning
from assignment.metrics import BUILT_IN, DEFAULT_PRIMARY
from assignment.plan import Plan
from ingest.errors import InputError
from ingest.files import read_events
from ingest.validation import Checked

READING_SHARE = 0.4


def analyse_logs(paths: Sequence[Path], options: Options, on_progress: Progress) -> Result:
    if options.primary and options.primary not in BUILT_IN:
        raise InputError(f"--primary names {options.primary!r}, but the metrics are {listed(BUILT_IN)}.")
    with tempfile.TemporaryDirectory(prefix="tiebreak-") as folder:
        batches = read_events(paths, lambda fraction: on_progress(READING_SHARE * fraction, "Reading events"))
        files, rejected = _spool(batches, Path(folder))
        return analyse_events(
            files,
            _plan(files, options),
            rejected=rejected,
            on_progress=lambda fraction, step: on_progress(READING_SHARE + (1 - READING_SHARE) * fraction, step),
        )


def _spool(batches: Iterable[Checked], folder: Path) -> tuple[list[str], int]:
    """Write each batch while the next one is read."""
    files: list[str] = []
    rejected, first_reason = 0, None
    writing: Future[None] | None = None
    with ThreadPoolExecutor(1) as writer:
        for batch in batches:
            rejected += len(batch.rejected)
            first_reason = first_reason or next((rejection.reason for rejection in batch.rejected), None)
            if writing:
                writing.result()
            if batch.events.num_rows:
                files.append(str(folder / f"{len(files)}{arrow_files.SUFFIX}"))
                writing = writer.submit(arrow_files.write, for_scanning(batch.events), files[-1])
    if not writing:
        cause = f"all {rejected:,} rows were rejected, the first because of this: {first_reason}"
        raise InputError(f"There are no events to analyse: {cause if rejected else 'the input is empty'}.")
    writing.result()
    return files, rejected


def _plan(files: Sequence[str], options: Options) -> Plan:
    with engines.connect() as engine:
        attach_events(engine, files)
        found = dict(
            engine.rows("""
                SELECT experiment, list(variant)
                FROM (SELECT DISTINCT experiment, variant FROM events WHERE variant IS NOT NULL)
                GROUP BY experiment
            """)
        )
    experiment = _choose_experiment(list(found), options.experiment)
    return Plan(
        experiment=experiment,
        split=choose_split(found[experiment], options),
        primary_metric=options.primary or DEFAULT_PRIMARY,
    )


def _choose_experiment(found: list[str], wanted: str | None) -> str:
    if not found:
        raise InputError("No event has an experiment and a variant, so there is nothing to compare.")
    if wanted is None and len(found) > 1:
        raise InputError(f"There are several experiments: {listed(found)}. Choose one with --experiment.")
    if wanted is not None and wanted not in found:
        raise InputError(f"--experiment names {wanted!r}, but the events have {listed(found)}.")
    return wanted or found[0]
