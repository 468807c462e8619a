"""Plans from the real planner, which measures a simulated history through the real SQL."""

import math
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import replace

from analysis.planning.history import measure
from analysis.planning.model import Model
from analysis.planning.profile import Profile
from analysis.planning.question import Question
from analysis.stats.power import users_needed
from assignment.plan import Plan
from calibration.world import World
from ingest.validation import check_columns
from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.events import render
from tiebreak.simulator.scenario import Arm, Scenario

HISTORY_USERS = 30_000


def planned(world: World, plan: Plan) -> Plan:
    """The plan with the users that it needs for 80% power at its `mde`, in the world's days."""
    model = model_of(world, plan)
    users = users_needed(model.hurdles(plan.mde or 0, world.days), model.design)
    return replace(plan, planned_users=math.ceil(users))


def model_of(world: World, plan: Plan) -> Model:
    untreated = World(traffic=world.traffic, days=world.days, trigger=world.trigger)
    return Model(plan, Question.model_validate({}), _profile(untreated))


@cache
def _profile(world: World) -> Profile | None:
    scenario = Scenario(
        arms=(Arm("control"),), users=HISTORY_USERS, days=world.days, traffic=world.traffic, trigger_log=None
    )
    with tempfile.TemporaryDirectory() as folder:
        files = stored(render(simulate(scenario, seed=1)), Path(folder))
        trigger_rate = world.traffic.trigger_rate if world.trigger else None
        return measure(files, world.plan(), trigger_rate, lambda fraction, step: None)


def stored(events: pa.Table, folder: Path) -> list[str]:
    """Simulated events, validated as the store keeps them."""
    path = folder / "events.parquet"
    columns = {name: events[name].combine_chunks() for name in events.column_names}
    pq.write_table(check_columns(columns, np.arange(len(events))).events, path)
    return [str(path)]
