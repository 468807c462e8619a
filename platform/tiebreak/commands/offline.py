from pathlib import Path

import click

from ingest.mapping import Mapping
from tiebreak.commands.analyze import check_outputs

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("qrels", type=FILE)
@click.argument("runs", nargs=-1, required=True, type=FILE, metavar="RUN_A RUN_B [RUN...]")
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="MEASURE",
    help="As ir-measures names it. The first decides. Default: nDCG@10, AP, RR and P@10.",
)
@click.option(
    "-k",
    "--k",
    type=click.IntRange(1, 10_000),
    default=10,
    metavar="N",
    help="The top results that users see, for the shares that differ and are unjudged. Default: 10.",
)
@click.option("--plain", is_flag=True, help="No correction for comparing several runs or measures.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a report that stands alone.")
@click.option("--decimal", type=click.Choice([".", ","]), help="A table's decimal mark, where 1,234 is ambiguous.")
@click.option("--encoding", metavar="NAME", help="Of text, such as cp1252 or utf-16. Default: UTF-8.")
@click.option("--sheet", metavar="NAME", help="The sheet to read, when a workbook has several.")
def offline(
    qrels: Path,
    runs: tuple[Path, ...],
    metrics: tuple[str, ...],
    k: int,
    plain: bool,
    as_json: bool,
    html: Path | None,
    **reading: str | None,
) -> None:
    """Compare rankers' runs on judged queries. The first run is the control.

    \b
    tiebreak offline qrels.txt current.run candidate.run
    tiebreak offline judgments.csv a.csv b.csv --metric AP --metric 'P(rel=2)@5'
    """
    from analysis.offline.judged import evaluate
    from analysis.offline.output import show

    check_outputs((qrels, *runs), {"--html": html})
    mapping = Mapping().changed(**reading)
    show(evaluate(qrels, runs, metrics=metrics, k=k, plain=plain, mapping=mapping), as_json, html)
