import math
from pathlib import Path

import click

from analysis.offline.output import show
from analysis.offline.report import Report
from ingest.mapping import Mapping
from tiebreak.commands.analyze import check_outputs
from tiebreak.commands.event_reports import report_on_events
from tiebreak.commands.reading import reading_options

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
NEEDED = ("action", "reward", "propensity", "target")
LEAST_EXAMINATION = 1e-6


def _parse_examination(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    if text.replace(" ", "").lower() == "1/rank":
        from analysis.offline.replay.ranking_report import RECIPROCAL

        return RECIPROCAL
    try:
        chances = tuple(map(float, text.strip("[] ").replace(",", " ").split()))
    except ValueError:
        chances = (math.nan,)
    if not chances or not all(LEAST_EXAMINATION <= chance <= 1 for chance in chances):
        raise click.BadParameter("give 1/rank, or each rank's chance, above 0 and at most 1, as in 1,0.6,0.45")
    return chances


@click.command()
@click.argument("files", nargs=-1, type=INPUT)
@click.option("--action", metavar="COL", help="For choices: what was chosen.")
@click.option("--reward", metavar="COL", help="For choices: what it earned. More is better.")
@click.option("--propensity", metavar="COL", help="For choices: the logging policy's probability of that action.")
@click.option("--target", metavar="COL", help="For choices: the new policy's probability of that action.")
@click.option("--user", metavar="COL", help="For choices: cluster by this column. Default: a row is a user.")
@click.option("--predicted", metavar="COL", help="For doubly robust: a model's reward for the logged action.")
@click.option("--target-predicted", metavar="COL", help="For doubly robust: its mean reward for the new policy.")
@click.option("--run", type=INPUT, help="For rankings: the candidate's run file.")
@click.option("--topics", type=INPUT, help="For rankings: the text of each query id in the run.")
@click.option(
    "--examination",
    callback=_parse_examination,
    metavar="1/rank|LIST",
    help="For rankings: how often each rank is looked at. Default: fitted to the log.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a report that stands alone.")
@reading_options
def replay(
    files: tuple[Path, ...],
    run: Path | None,
    topics: Path | None,
    examination: tuple[float, ...] | None,
    as_json: bool,
    html: Path | None,
    mapping: Mapping,
    **columns: str | None,
) -> None:
    """Estimate from a log what a new policy or ranking would have earned.

    With --run and no FILES, the stored events are used.

    \b
    tiebreak replay log.csv --action item --reward click --propensity p --target p_new
    tiebreak replay events.jsonl --run candidate.run --topics queries.tsv
    """
    from analysis.offline.replay import rankings

    check_outputs((*files, *filter(None, (run, topics))), {"--html": html})
    named = {key: column for key, column in columns.items() if column}
    if run and named:
        raise click.UsageError("--run is for event logs, and the column options are for a table of choices. Use one.")
    if run:
        report = report_on_events(
            files,
            mapping,
            lambda events, advance: rankings(events, run, topics=topics, examination=examination, on_progress=advance),
        )
    elif topics or examination:
        raise click.UsageError("--topics and --examination are for rankings, and need --run.")
    else:
        report = _choices(files, named, mapping)
    show(report, as_json, html)


def _choices(files: tuple[Path, ...], columns: dict[str, str], mapping: Mapping) -> Report:
    from analysis.offline.replay import Columns, choices

    if missing := [f"--{key}" for key in NEEDED if key not in columns]:
        raise click.UsageError(f"A table of choices needs {', '.join(missing)}. For a ranking, give --run.")
    if len(files) != 1:
        raise click.UsageError("Name one table of logged choices.")
    return choices(files[0], Columns(**columns), mapping)
