import math
import re
from pathlib import Path

import click
import msgspec

from analysis.files.options import Options
from analysis.result import Result
from assignment.plan import Trigger
from tiebreak.commands.progress import progress_bar
from tiebreak.commands.reading import reading_options


def _parse_split(ctx: click.Context, param: click.Parameter, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    try:
        pairs = [part.rpartition("=") for part in text.split(",")]
        split = {name.strip(): float(share.strip().removesuffix("%")) for name, _, share in pairs}
    except ValueError:
        split = {}
    if len(split) < len(pairs) or not all(name and 0 < share < math.inf for name, share in split.items()):
        raise click.BadParameter("give each variant one positive share, as in control=90,b=10")
    return split


def _parse_trigger(ctx: click.Context, param: click.Parameter, text: str | None) -> Trigger | None:
    if text is None:
        return None
    if text in ("flag", "rankings"):
        return Trigger("flag" if text == "flag" else "rankings")
    if top := re.fullmatch(r"top-([1-9][0-9]{0,2})", text):
        return Trigger("rankings", k=int(top[1]))
    from assignment.triggers import checked

    try:
        return Trigger("rule", condition=checked(msgspec.json.decode(text)))
    except msgspec.DecodeError:
        raise click.BadParameter('give flag, rankings, top-5, or JSON such as {"query_words": {"$gt": 2}}') from None
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _parse_export(ctx: click.Context, param: click.Parameter, name: str | None) -> Path | None:
    if name and Path(name).suffix.lower() not in (".csv", ".parquet"):
        raise click.BadParameter("name a file that ends in .csv or .parquet")
    return Path(name) if name else None


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--experiment", metavar="KEY", help="The experiment to analyse, when the events have several.")
@click.option(
    "--control", metavar="NAME", help="The control or incumbent. Default: one like 'control', else the first."
)
@click.option("--primary", metavar="METRIC", help="The metric that decides. Default: satisfied_click_rate.")
@click.option("--split", callback=_parse_split, metavar="NAME=N,...", help="The intended shares. Default: equal.")
@click.option("--variant", metavar="COL", help="For a table: the column with the variant.")
@click.option("--user", metavar="COL", help="For a table: sum the rows per this column. Default: a row is a user.")
@click.option("--metric", "metrics", multiple=True, metavar="COL[/COL]", help="For a table: a mean, or a ratio.")
@click.option(
    "--covariate", "covariates", multiple=True, metavar="COL", help="For a table: a value from before the test."
)
@click.option(
    "--trigger", callback=_parse_trigger, metavar="RULE", help="flag, rankings, top-K, or a condition as JSON."
)
@click.option("--credit", metavar="EVENT", help="For interleaving: satisfied_click (the default), click, or an event.")
@click.option("--plain", is_flag=True, help="The textbook analysis, for checking against a notebook.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a report that stands alone.")
@click.option("--export-results", callback=_parse_export, metavar="FILE", help="Write the results, as CSV or Parquet.")
@click.option("--export-users", callback=_parse_export, metavar="FILE", help="Write each user's sums, likewise.")
@reading_options
def analyze(
    files: tuple[Path, ...],
    variant: str | None,
    user: str | None,
    metrics: tuple[str, ...],
    covariates: tuple[str, ...],
    as_json: bool,
    html: Path | None,
    export_results: Path | None,
    export_users: Path | None,
    **choices: object,
) -> None:
    """Analyse an event log or a per-user table, with no server.

    \b
    tiebreak analyze events.jsonl
    tiebreak analyze users.csv --variant arm --metric bought --metric clicks/searches
    """
    options = Options(**choices)  # type: ignore[arg-type]
    check_outputs(files, {"--html": html, "--export-results": export_results, "--export-users": export_users})
    if variant or user or metrics or covariates:
        if not (variant and metrics):
            raise click.UsageError("A table needs both --variant and at least one --metric.")
        if options.credit:
            raise click.UsageError("--credit is for a log of interleaved searches, not a table.")
        if export_users:
            raise click.UsageError("--export-users is for event logs. A table already has each user's sums.")
        from analysis.files.tables import Columns, analyse_table

        result = analyse_table(
            files, Columns(variant=variant, user=user, metrics=metrics, covariates=covariates), options
        )
    else:
        from analysis.files.logs import analyse_logs

        with progress_bar() as advance:
            result = analyse_logs(files, options, advance, export_users)
    if export_results:
        from analysis.exports.local import save_results

        save_results(result, export_results)
    _show(result, as_json, html)


def check_outputs(inputs: tuple[Path, ...], outputs: dict[str, Path | None]) -> None:
    taken = {file.resolve() for file in inputs}
    for option, path in outputs.items():
        if path:
            if not path.parent.is_dir() or path.resolve() in taken:
                raise click.BadParameter("name a new file in a folder that exists", param_hint=option)
            taken.add(path.resolve())


def _show(result: Result, as_json: bool, html: Path | None) -> None:
    # The report comes first, since printing ends the command when a reader such as `head` closes the pipe.
    if html:
        from analysis.presentation.report import render_report

        try:
            html.write_text(render_report(result), encoding="utf-8")
        except OSError as error:
            raise click.FileError(str(html), error.strerror) from error
        click.echo(f"Wrote {html}", err=True)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(result)))
    else:
        from rich.console import Console

        from analysis.presentation.terminal import print_result

        print_result(result, Console())
