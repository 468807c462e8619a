"""Fills an installation with the demo's stories, by the same services, import and tasks as real experiments."""

import zlib
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from django.conf import settings
from django.db import transaction
from msgspec.structs import replace

from accounts.users import first_admin
from analysis.refresh import request_refresh
from assignment import services
from assignment.models import Experiment, Status
from ingest.importing import import_files
from tiebreak.demo.stories import STORIES, Story
from tiebreak.simulator.behaviour import simulate_in_chunks
from tiebreak.simulator.events import render
from tiebreak.simulator.interleaved import Contest, simulate
from tiebreak.simulator.logs import write_parquet
from tiebreak_sdk import bucket


def seed(stories: Sequence[Story] = STORIES) -> None:
    """Once only, so that what a visitor changes stays changed. After an interruption it carries on."""
    done = settings.HOME / "demo-seeded"
    if done.exists():
        return
    # The list of experiments shows the newest first.
    pairs = [(story, _stored(story) or _create(story)) for story in reversed(stories)][::-1]
    waiting = [
        (story, experiment) for story, experiment in pairs if experiment.is_draft and story.status != Status.DRAFT
    ]
    with TemporaryDirectory() as folder:
        import_files([_write_events(story, experiment, Path(folder)) for story, experiment in waiting])
    for story, experiment in waiting:
        _start(story, experiment)
    done.touch()


def _stored(story: Story) -> Experiment | None:
    return Experiment.objects.filter(key=story.scenario.experiment).first()


def _create(story: Story) -> Experiment:
    # With a random seed, one demo in twenty would show a false positive in place of its flat result.
    fixed_seed = f"{zlib.crc32(story.scenario.experiment.encode()):016x}"
    return services.create_experiment(story.definition(), first_admin(), fixed_seed)


def _start_time(story: Story, experiment: Experiment) -> datetime:
    return experiment.created_at.replace(microsecond=0) - timedelta(days=story.scenario.days)


def _write_events(story: Story, experiment: Experiment, folder: Path) -> Path:
    """The file depends only on the stored experiment, so importing it again adds nothing."""
    path = folder / f"{experiment.key}.parquet"
    write_parquet(path, _events(story, experiment))
    return path


def _events(story: Story, experiment: Experiment) -> Iterable[pa.Table]:
    scenario, luck = replace(story.scenario, start=_start_time(story, experiment)), int(experiment.seed, 16)
    if story.rankers:
        return [simulate(Contest(scenario=scenario, rankers=story.rankers), luck).events()]
    variants = [arm.name for arm, span in zip(scenario.arms, experiment.ranges, strict=True) for _ in range(*span)]
    chunks = simulate_in_chunks(scenario, luck, lambda user: variants[bucket(experiment.seed, user)])
    return map(render, chunks)


@transaction.atomic
def _start(story: Story, experiment: Experiment) -> None:
    services.start_experiment(experiment, experiment.owner, _start_time(story, experiment))
    if story.status == Status.STOPPED:
        services.stop_experiment(experiment, experiment.owner)
    request_refresh(experiment)
