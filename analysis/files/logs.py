"""Analysis of event logs: the server's readers, SQL and statistics, over a temporary copy."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from analysis import engine as engines
from analysis.files.options import Options, choose_split, listed
from analysis.files.spool import spool
from analysis.pipeline import analyse_events
from analysis.result import Result
from analysis.searches import Progress, attach_events
from assignment.metrics import BUILT_IN, DEFAULT_PRIMARY
from assignment.plan import Plan
from ingest.errors import InputError
from ingest.files import read_events

READING_SHARE = 0.4


def analyse_logs(paths: Sequence[Path], options: Options, on_progress: Progress) -> Result:
    if options.primary and options.primary not in BUILT_IN:
        raise InputError(f"--primary names {options.primary!r}, but the metrics are {listed(BUILT_IN)}.")
    with tempfile.TemporaryDirectory(prefix="tiebreak-") as folder:
        batches = read_events(paths, lambda fraction: on_progress(READING_SHARE * fraction, "Reading events"))
        files, rejected = spool(batches, Path(folder))
        return analyse_events(
            files,
            _plan(files, options),
            rejected=rejected,
            on_progress=lambda fraction, step: on_progress(READING_SHARE + (1 - READING_SHARE) * fraction, step),
        )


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
