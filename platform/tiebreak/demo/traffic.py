"""A story's events. They depend only on its experiment's seed and start, so any span of them can be made again."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from assignment.models import Experiment
from tiebreak.demo.stories import Story
from tiebreak.simulator import behaviour, interleaved
from tiebreak.simulator.corpus import Ranker
from tiebreak.simulator.events import render
from tiebreak.simulator.scenario import Scenario
from tiebreak_sdk import bucket

# After a longer absence, the earlier part of it stays without traffic.
LONGEST_GAP = timedelta(weeks=4)


def events(story: Story, experiment: Experiment, start: datetime, since: datetime, until: datetime) -> list[pa.Table]:
    during = (pc.field("timestamp") >= since) & (pc.field("timestamp") < until)
    tables = (table.filter(during) for table in _rounds(story, experiment, start, since, until))
    return [table for table in tables if len(table)]


def _rounds(
    story: Story, experiment: Experiment, start: datetime, since: datetime, until: datetime
) -> Iterator[pa.Table]:
    """The scenario and, while the experiment runs on, the same again with new users."""
    scenario, span = replace(story.scenario, start=start), timedelta(days=story.scenario.days)
    if not (experiment.is_draft or _runs_as_told(experiment) or story.ending):
        return
    ranges = tuple(map(tuple, experiment.ranges))
    if since < start + span:
        yield _simulate(scenario, story.rankers, experiment.seed, ranges, 0)
    if story.ending:
        return
    for number in range(max((max(since, until - LONGEST_GAP) - start) // span, 1), (until - start) // span + 1):
        again = replace(
            scenario,
            experiment=f"{story.key}-{number}",
            start=start + number * span,
            traffic=replace(scenario.traffic, history_days=0),
        )
        yield _renamed(_simulate(again, (), experiment.seed, ranges, number), story.key)


def _runs_as_told(experiment: Experiment) -> bool:
    """Once a visitor has changed who gets what, the scenario no longer describes it."""
    return experiment.state == "running" and experiment.course.phase == 1 and experiment.design["traffic"] == 100


@lru_cache(maxsize=16)
def _simulate(
    scenario: Scenario, rankers: tuple[Ranker, ...], seed: str, ranges: tuple[tuple[int, ...], ...], number: int
) -> pa.Table:
    luck = int(seed, 16) + number
    if rankers:
        return interleaved.simulate(interleaved.Contest(scenario=scenario, rankers=rankers), luck).events()
    variants = [arm.name for arm, span in zip(scenario.arms, ranges, strict=True) for _ in range(*span)]
    return render(behaviour.simulate(scenario, luck, lambda user: variants[bucket(seed, user)]))


def _renamed(table: pa.Table, key: str) -> pa.Table:
    """User ids begin with the scenario's experiment, so a round with new users was simulated under another name."""
    named = pc.if_else(table["experiment"].is_valid(), key, table["experiment"])
    return table.set_column(table.schema.get_field_index("experiment"), "experiment", named)
