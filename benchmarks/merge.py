"""How long the SDK takes to merge two rankings."""

import random
import statistics
import time

import click
from rich.console import Console
from rich.table import Table

from tiebreak_sdk import interleave
from tiebreak_sdk.merging import METHODS, Method

DEPTH = 100
# How many documents the two lists are drawn from. The fewer, the more the lists share.
COLLECTIONS = {"Same documents": DEPTH, "Half shared": 2 * DEPTH, "Hardly any shared": 1000 * DEPTH}


@click.command()
@click.option("--k", default=DEPTH, show_default=True, type=click.IntRange(1), help="The length of the merged list.")
@click.option("--searches", default=1000, show_default=True, type=click.IntRange(1))
@click.option("--runs", default=5, show_default=True, type=click.IntRange(1))
def merge(k: int, searches: int, runs: int) -> None:
    """Time each interleaving method on two simulated top-100 lists."""
    rng = random.Random(0)
    loads = [[_rankings(rng, size) for _ in range(searches)] for size in COLLECTIONS.values()]
    table = Table("Method", *COLLECTIONS, box=None)
    for method in METHODS:
        medians = [statistics.median(_microseconds(load, k, method) for _ in range(runs)) for load in loads]
        table.add_row(method, *(f"{median:.0f} µs" for median in medians))
    Console(highlight=False).print(f"CPU time to merge two top-{DEPTH} lists into {k}, median of {runs} runs", table)


def _rankings(rng: random.Random, size: int) -> dict[str, list[str]]:
    return {ranker: [f"doc-{number}" for number in rng.sample(range(size), DEPTH)] for ranker in "AB"}


def _microseconds(load: list[dict[str, list[str]]], k: int, method: Method) -> float:
    start = time.process_time()
    for number, rankings in enumerate(load):
        interleave(rankings, k, f"user-{number}:red shoes", method)
    return (time.process_time() - start) / len(load) * 1e6
