"""Server time and database queries of the main pages, as experiments pile up."""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

import click
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from msgspec.structs import replace

from benchmarks.data import SCENARIO, event_log
from tiebreak import boot

if TYPE_CHECKING:
    from analysis.result import Result

FEW = 50
_FIRST = "/experiments/experiment-0/"
# A page's time is that of all the requests that it takes to show it.
PAGES = {
    "List": ["/"],
    "Review": ["/review/"],
    "Results": [_FIRST + part for part in ("", "results/", "days-left/", "decision/", "history/", "live/")],
}


@click.command()
@click.option("--experiments", type=click.IntRange(FEW + 1), default=500, show_default=True)
@click.option("--runs", type=click.IntRange(1), default=9, show_default=True)
def pages(experiments: int, runs: int) -> None:
    """The list, the review and a results page, on SQLite. Each experiment has the same simulated result."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["TIEBREAK_HOME"] = home
        boot.ready()
        from accounts.users import first_admin
        from analysis.files.logs import analyse_logs
        from analysis.files.options import Options

        result = analyse_logs([event_log(100_000, SCENARIO)], Options(), lambda *_: None)
        client = Client(headers={"Host": "localhost"})
        client.force_login(first_admin())
        for numbers in (range(FEW), range(FEW, experiments)):
            _add(numbers, result)
            click.echo(f"With {numbers.stop:,} experiments, the median of {runs} runs")
            for name, paths in PAGES.items():
                click.echo(f"  {name:8}{_measure(client, paths, runs)}")


@transaction.atomic
def _add(numbers: range, result: "Result") -> None:
    """Of every five, two run, two are stopped and decided this week, and one is a draft."""
    from analysis.models import Refresh
    from analysis.refresh import save_snapshot
    from analysis.review import decisions
    from assignment import services

    variants = [{"key": key, "weight": 1} for key in result.users]
    for number in numbers:
        key = f"experiment-{number}"
        described = {"key": key, "variants": variants, "hypothesis": "Synonyms help.", "tags": [f"team-{number % 7}"]}
        experiment = services.create_experiment(described, None)
        if number % 5 == 4:
            continue
        experiment = services.start_experiment(experiment, None, timezone.now() - timedelta(days=14))
        job, _ = Refresh.objects.get_or_create(experiment=experiment)
        save_snapshot(job, experiment.analysis_plan(), replace(result, experiment=key), timezone.now(), None)
        if number % 5 > 1:
            snapshot = experiment.snapshots.get()
            decisions.record(experiment, None, snapshot=snapshot, choice="do_not_ship", why="Too small.", action="stop")


def _measure(client: Client, paths: list[str], runs: int) -> str:
    _, *seconds = _times(client, paths, 1 + runs)
    with CaptureQueriesContext(connection) as queries:
        _show(client, paths)
    return f"{1000 * statistics.median(seconds):5.0f} ms {len(queries):4} queries"


def _times(client: Client, paths: list[str], runs: int) -> Iterator[float]:
    for _ in range(runs):
        start = time.perf_counter()
        _show(client, paths)
        yield time.perf_counter() - start


def _show(client: Client, paths: list[str]) -> None:
    for path in paths:
        if (status := client.get(path).status_code) != 200:
            raise click.ClickException(f"{path} answered {status}.")
