from pathlib import Path

import click

from analysis.offline.output import show
from ingest.errors import InputError
from ingest.mapping import Mapping
from tiebreak.commands.analyze import check_outputs
from tiebreak.commands.event_reports import report_on_events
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
    from analysis.offline import clicks as models
    from analysis.offline.clicks.qrels import queries_beside

    check_outputs(files, {"--html": html, "--qrels": qrels, "--qrels' queries": qrels and queries_beside(qrels)})
    report = report_on_events(
        files, mapping, lambda events, advance: models.fit(events, model, qrels=qrels, on_progress=advance)
    )
    if qrels and report.extra["qrels"]["judgments"]:
        click.echo(f"Wrote {qrels} and {queries_beside(qrels)}", err=True)
    show(report, as_json, html)
    if failed := [check.message for check in report.health if check.check == "qrels" and not check.passed]:
        raise InputError(failed[0])
