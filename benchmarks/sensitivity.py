"""The users that each design needs to find the same change in satisfied clicks."""

import click
import numpy as np
from msgspec.structs import replace
from rich.console import Console
from rich.table import Table

from analysis.stats.adjustment import adjusted
from analysis.stats.moments import Moments
from analysis.stats.observations import observe
from analysis.stats.power import Design, Hurdle, users_needed
from analysis.stats.sequential import sample_inflation
from calibration.evidence import Sample, gather
from calibration.planner import model_of
from calibration.population import Cohort, Population
from calibration.world import PRIMARY, World
from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.scenario import Scenario, Traffic

# On triggered searches.
EFFECT = 0.02
USUAL = Scenario()
SHAPES = {
    **{f"{rate:.0%} triggered": replace(USUAL, traffic=Traffic(trigger_rate=rate)) for rate in (0.05, 0.1, 0.2, 0.5)},
    "20%, 7 days": replace(USUAL, days=7),
    "20%, 28 days": replace(USUAL, days=28),
    "20%, all users new": replace(USUAL, traffic=Traffic(new_users=1)),
    "20%, rare visits": replace(USUAL, traffic=Traffic(returns_per_day=0.03)),
    "20%, frequent visits": replace(USUAL, traffic=Traffic(returns_per_day=0.4)),
    "20%, equally active": replace(USUAL, traffic=Traffic(activity_skew=0)),
}
# What general platforms offer.
RIVAL = "User + CUPED"


@click.command()
@click.option("--users", type=click.IntRange(5_000), default=200_000, show_default=True, help="For each row.")
def sensitivity(users: int) -> None:
    """Compare the users that the plain test, CUPED, triggers and the default need."""
    rows = {name: needed(Population(simulate(replace(shape, users=users), seed=0))) for name, shape in SHAPES.items()}
    designs = list(next(iter(rows.values())))[1:]
    table = Table("Traffic", "Plain, users", *designs, f"Default against {RIVAL}", box=None)
    for name, row in rows.items():
        savings = [row["Plain"] / row[design] for design in designs] + [row[RIVAL] / row["Default"]]
        table.add_row(name, f"{row['Plain']:,.0f}", *(f"{saving:.1f}x" for saving in savings))
    costs = ", ".join(f"{sample_inflation(days) - 1:.1%} over {days} days" for days in (7, 14, 28))
    title = f"Times fewer users than the plain test, for 80% power at {EFFECT:+} on triggered searches (simulated)"
    Console(highlight=False, width=120).print(title, table, f"Daily looks add to the users: {costs}.", sep="\n")
    click.echo(_to_ship(World()))


def _to_ship(world: World) -> str:
    """What safety adds to the win, by the planner. It measures a simulated history of its own."""
    model = model_of(world, world.plan(mde=EFFECT))
    hurdles = model.hurdles(EFFECT, world.days)
    parts = {
        "the win alone": hurdles[:1],
        "with safety in scope user": [hurdle for hurdle in hurdles if not hurdle.name.endswith(":later")],
        "with later searches too": hurdles,
    }
    sizes = ", ".join(f"{name} {users_needed(part, model.design):,.0f}" for name, part in parts.items())
    return f"Users to ship at 20% triggered, with daily looks and the default guardrails: {sizes}."


def needed(people: Population) -> dict[str, float]:
    """By design, for one look. The effect is diluted by the untriggered searches that a design counts."""
    everyone = np.arange(people.size)
    observed = gather([Sample(people, everyone)], World().plan(metrics=(PRIMARY,)), people.end).observed
    full = {scope: metrics[PRIMARY.key].moments[0] for scope, metrics in observed.items()}
    bare = {scope: each.select(numerator="numerator", denominator="denominator") for scope, each in full.items()}
    exposed, triggered = (Cohort(people, everyone, scope, people.end) for scope in ("all", "user"))
    designs = {
        "Plain": bare["all"],
        "CUPED": _cuped(exposed, exposed),
        "User": bare["user"],
        RIVAL: _cuped(triggered, Cohort(people, triggered.users, "all", people.end)),
        "Search": bare["search"],
        "Default": full["search"],
    }
    hits = full["search"].total("denominator")
    return {
        name: _users(each, EFFECT * hits / each.total("denominator"), people.size) for name, each in designs.items()
    }


def _cuped(cohort: Cohort, before: Cohort) -> Moments:
    """One covariate: the metric's own value before exposure, linearised as is usual for a ratio."""
    sums, sides = cohort.sums(PRIMARY), (PRIMARY.numerator, PRIMARY.denominator)
    top, bottom = (before.history(f"earlier_{name}") for name in sides)
    past = top - bottom * top.sum() / max(bottom.sum(), 1)
    return observe(sums(PRIMARY.numerator), sums(PRIMARY.denominator), {"past": past}, None)


def _users(moments: Moments, effect: float, exposed: int) -> float:
    [estimate] = adjusted([moments])
    if not (estimate and estimate.variance):
        raise click.ClickException("Too few searches were simulated. Raise --users.")
    return users_needed([Hurdle(PRIMARY.key, effect, estimate.variance * exposed)], Design())
