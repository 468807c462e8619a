"""Plays each case under each rule, and turns the credit's mean and variance into impressions."""

from collections.abc import Callable, Mapping
from pathlib import Path

import click
import numpy as np
from rich.console import Console
from rich.table import Table
from scipy.special import ndtri

from analysis.stats.sequential import ONE_LOOK
from assignment.plan import Interleaving
from benchmarks.interleaving.cases import QRELS, RUNS, Case, Cranfield, returning
from benchmarks.interleaving.rules import CLASSIC, RULES, SATISFIED, Rule
from calibration.credit import Merged
from tiebreak.simulator.browsing import browse, click_chances
from tiebreak.simulator.interleaved import merge

AB_TEST = "A/B test, clicks a search"
# For users alike and users who differ. The published figures came from other BM25 runs, and the trial's from these.
PUBLISHED = {AB_TEST: "44,000 and 79,000", CLASSIC: "36,000 and 29,000"}
TRIAL = {
    AB_TEST: "13,300 and 48,900",
    CLASSIC: "3,800 and 5,400",
    "Pairs, wins": "- and 4,200 to 5,100",
    "Pairs, clicks summed": "- and 4,200 to 5,100",
    "Pairs, by 1 / rank": "- and 2,300",
}
# Merging costs more than clicking, so each merged page is clicked on afresh this many times.
_REPLAYS = 8
_SEARCHES_A_USER = 4


@click.command()
@click.argument("cranfield", required=False, type=click.Path(path_type=Path))
@click.option("--pairs", type=click.IntRange(1), default=40, show_default=True, help="Of rankers, for each column.")
@click.option("--searches", type=click.IntRange(1_000), default=9_000, show_default=True, help="Merged for each pair.")
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True, help="Draws the pairs and their users.")
def interleaving(cranfield: Path | None, pairs: int, searches: int, seed: int) -> None:
    """Compare the impressions that ways of interleaving need.

    CRANFIELD is a folder with the TREC files qrels.txt, bm25_stem.run and bm25_nostem.run.
    """
    console, columns = Console(highlight=False, width=150), {}
    if data := _read(cranfield):
        console.print("Impressions for 80% power: BM25 with and without stemming on Cranfield, simulated clicks")
        console.print(_reference(data, 10 * searches, np.random.default_rng(seed)))
        columns["Cranfield, users alike"] = _trials(lambda rng: data.derived(searches, False, rng), RULES, pairs, seed)
        columns["Cranfield, users differ"] = _trials(lambda rng: data.derived(searches, True, rng), RULES, pairs, seed)
    users = searches // _SEARCHES_A_USER
    columns["Returning users"] = _trials(lambda rng: returning(users, rng), RULES | SATISFIED, pairs, seed)
    console.print(f"Impressions as a share of classic team draft's, over {pairs} pairs of rankers (simulated clicks):")
    console.print("median (quartiles), and the pairs on which the rule leans to the worse ranker")
    table = Table("Rule", *columns, box=None)
    for name in RULES | SATISFIED:
        table.add_row(
            name, *(_summary(column[name], column[CLASSIC]) if name in column else "" for column in columns.values())
        )
    console.print(table)


def needed(case: Case, rules: Mapping[str, Rule], rng: np.random.Generator) -> dict[str, float]:
    """Impressions, by a test over users. Negative where the rule leans to the worse ranker."""
    found = {}
    for method in dict.fromkeys(rule.method for rule in rules.values()):
        merged = Merged(*case, *merge(*case, Interleaving(method), int(rng.integers(2**32))))
        replays = [browse(*case, merged.shown, rng) for _ in range(_REPLAYS)]
        for name, rule in rules.items():
            if rule.method == method:
                credit = np.stack([rule(merged, clicks) for clicks in replays])
                found[name] = impressions(credit.mean(), credit.var()) * len(merged.shown) / credit.shape[1]
    return found


def impressions(effect: float, variance: float) -> float:
    """For 80% power in one two-sided look at 5%, with the sign of the effect."""
    return float((ONE_LOOK + ndtri(0.8)) ** 2 * variance / (effect * abs(effect))) if effect else -np.inf


def _read(folder: Path | None) -> Cranfield | None:
    if not folder:
        click.echo("Skipping Cranfield: no folder was given.")
    elif missing := [name for name in (QRELS, *RUNS.values()) if not (folder / name).is_file()]:
        click.echo(f"Skipping Cranfield: {folder} has no {', '.join(missing)}.")
    else:
        try:
            return Cranfield.read(folder)
        except ValueError as error:
            raise click.ClickException(f"The files in {folder} are not TREC qrels and runs: {error}.") from error
    return None


def _reference(data: Cranfield, users: int, rng: np.random.Generator) -> Table:
    cases = [data.reference(users, differing, rng) for differing in (False, True)]
    columns = [{AB_TEST: ab_test(case), **needed(case, RULES, rng)} for case in cases]
    table = Table("Method", "Users alike", "Users differ", "Published", "Earlier trial", box=None)
    for name in (AB_TEST, *RULES):
        table.add_row(name, *(f"{round(c[name], -2):,.0f}" for c in columns), PUBLISHED.get(name), TRIAL.get(name))
    return table


def ab_test(case: Case) -> float:
    """Both arms together, for users with one search each, from their exact chances of a click."""
    corpus, visits = case
    arms = [click_chances(corpus, visits, ranking[visits.query]) for ranking in corpus.rankings.values()]
    first, second = (chances.sum(axis=1) for chances in arms)
    variance = first.var() + second.var() + sum((chances * (1 - chances)).sum(axis=1).mean() for chances in arms)
    return impressions(first.mean() - second.mean(), 2 * variance)


def _trials(
    draw: Callable[[np.random.Generator], Case], rules: Mapping[str, Rule], pairs: int, seed: int
) -> dict[str, np.ndarray]:
    rows = [needed(draw(rng), rules, rng) for rng in np.random.default_rng(seed).spawn(pairs)]
    return {name: np.array([row[name] for row in rows]) for name in rules}


def _summary(found: np.ndarray, classic: np.ndarray) -> str:
    """No number of impressions is enough for a rule that leans the wrong way, but team draft is let off."""
    shares = np.where(found > 0, found / np.abs(classic), np.inf)
    low, median, high = np.quantile(shares, [0.25, 0.5, 0.75], method="higher")
    return f"{median:.2f} ({low:.2f} to {high:.2f}), {(found < 0).sum()}"
