"""Analysis of event logs: the server's readers, SQL and statistics, over a temporary copy."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from analysis import engine as engines
from analysis.exports.local import save_users
from analysis.files import interleaved
from analysis.files.options import Options, choose_split, listed, noting_guess
from analysis.files.spool import spool
from analysis.health import losses
from analysis.pipeline import analyse_events
from analysis.result import Result
from analysis.searches import Progress, attach_events
from analysis.verdicts import with_checks
from assignment.metrics import BUILT_IN, DEFAULT_PRIMARY
from assignment.plan import Plan, Trigger
from ingest.errors import InputError
from ingest.files import read_events

READING_SHARE = 0.4


def analyse_logs(paths: Sequence[Path], options: Options, on_progress: Progress, users: Path | None = None) -> Result:
    """`users` is a file to write the per-user sums to."""
    if options.primary and options.primary not in BUILT_IN:
        raise InputError(f"--primary names {options.primary!r}, but the metrics are {listed(BUILT_IN)}.")
    if options.primary and BUILT_IN[options.primary].better == "neither":
        raise InputError(f"{options.primary} has no better direction, so it cannot be --primary. It is still reported.")
    with tempfile.TemporaryDirectory(prefix="tiebreak-") as folder:
        batches = read_events(
            paths, lambda fraction: on_progress(READING_SHARE * fraction, "Reading events"), options.mapping
        )
        files, rejected, kept = spool(batches, Path(folder))
        plan = _plan(files, options)
        result = analyse_events(
            files,
            plan,
            rejected=rejected.total(),
            on_progress=lambda fraction, step: on_progress(READING_SHARE + (1 - READING_SHARE) * fraction, step),
        )
        if users:
            on_progress(1, "Writing each user's sums")
            save_users(files, plan, users, sort_rankers=not options.control)
    result = noting_guess(
        with_checks(result, [losses.lost_events(rejected, kept, plan), losses.no_searches(kept)]), options
    )
    return result if options.control else interleaved.in_sorted_order(result)


def _plan(files: Sequence[str], options: Options) -> Plan:
    with engines.connect() as engine:
        attach_events(engine, files)
        exposures = engine.rows("""
            SELECT experiment, variant, count(triggered), count(rankings_differ_at), count(teams) FROM events
            WHERE experiment IS NOT NULL AND (variant IS NOT NULL OR teams IS NOT NULL) GROUP BY experiment, variant
        """)
        experiment = _choose_experiment(sorted({row[0] for row in exposures}), options.experiment)
        own = [row[1:] for row in exposures if row[0] == experiment]
        if any(teams for *_, teams in own):
            return interleaved.plan_of(engine, experiment, options)
    if options.credit:
        raise InputError(f"--credit is for interleaving, but no exposure to {experiment!r} has teams.")
    variants, flags, rankings, _ = zip(*own, strict=True)
    trigger = Trigger("rankings" if sum(rankings) > sum(flags) else "flag") if any(flags + rankings) else None
    return Plan(
        experiment=experiment,
        split=choose_split(variants, options),
        primary_metric=options.primary or DEFAULT_PRIMARY,
        trigger=None if options.plain else options.trigger or trigger,
        plain=options.plain,
    )


def _choose_experiment(found: list[str], wanted: str | None) -> str:
    if not found:
        raise InputError(
            "No event has an experiment and a variant or teams, so there is nothing to compare. "
            "If the columns have other names, or only the variant has one, try `tiebreak mappings suggest`."
        )
    if wanted is None and len(found) > 1:
        raise InputError(f"There are several experiments: {listed(found)}. Choose one with --experiment.")
    if wanted is not None and wanted not in found:
        raise InputError(f"--experiment names {wanted!r}, but the events have {listed(found)}.")
    return wanted or found[0]
