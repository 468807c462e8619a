import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from analysis.offline.output import show
from analysis.offline.report import Report
from ingest.errors import InputError
from ingest.mapping import Mapping
from tiebreak.commands.analyze import check_outputs
from tiebreak.commands.progress import progress_bar
from tiebreak.commands.reading import reading_options

OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.group()
def clicks() -> None:
    """Fit click models, to tell position from relevance."""


@clicks.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--model",
    type=click.Choice(["pbm", "sdbn"], case_sensitive=False),
    default="pbm",
    help="Position-based (the default), or the simplified DBN.",
)
@click.option("--qrels", type=OUTPUT, help="Write attractiveness as qrels, and their queries to FILE.queries.jsonl.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--html", type=OUTPUT, help="Write a report that stands alone.")
@reading_options
def fit(
    files: tuple[Path, ...], model: str, qrels: Path | None, as_json: bool, html: Path | None, mapping: Mapping
) -> None:
    """Fit a click model to event logs or, with no FILES, to the stored events.

    \b
    tiebreak clicks fit events.jsonl --model pbm --qrels clicks.qrels
    """
    from analysis.offline.clicks.qrels import queries_beside

    check_outputs(files, {"--html": html, "--qrels": qrels, "--qrels' queries": qrels and queries_beside(qrels)})
    report = _fit_files(files, mapping, model, qrels) if files else _fit_stored(model, qrels)
    if qrels and report.extra["qrels"]["judgments"]:
        click.echo(f"Wrote {qrels} and {queries_beside(qrels)}", err=True)
    show(report, as_json, html)
    if failed := [check.message for check in report.health if check.check == "qrels" and not check.passed]:
        raise InputError(failed[0])


def _fit_files(paths: Sequence[Path], mapping: Mapping, model: str, qrels: Path | None) -> Report:
    from analysis.files.logs import READING_SHARE
    from analysis.files.spool import spool
    from analysis.offline import clicks
    from analysis.offline.clicks.words import rejections
    from ingest.files import read_events

    with tempfile.TemporaryDirectory(prefix="tiebreak-") as folder, progress_bar() as advance:
        batches = read_events(paths, lambda done: advance(READING_SHARE * done, "Reading events"), mapping)
        files, rejected, kept = spool(batches, Path(folder))
        report = clicks.fit(
            files,
            model,
            qrels=qrels,
            on_progress=lambda done, step: advance(READING_SHARE + (1 - READING_SHARE) * done, step),
        )
    return replace(report, health=[*report.health, rejections(rejected, kept)]) if rejected else report


def _fit_stored(model: str, qrels: Path | None) -> Report:
    from analysis.offline import clicks
    from tiebreak import boot

    boot.ready()
    from ingest import store

    if (stored := store.current()) is None:
        raise InputError("No events are stored. Name a log to fit, or load one with `tiebreak import`.")
    with progress_bar() as advance:
        return clicks.fit(stored.files, model, qrels=qrels, on_progress=advance)
