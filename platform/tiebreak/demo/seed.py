"""Plays the demo's stories up to the present, a week at a time, by the same services, import and jobs as real ones."""

import time
import zlib
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts.users import first_admin
from analysis import jobs, refresh
from analysis.models import Refresh
from analysis.review import decisions, weeks
from assignment import services
from assignment.comments import add_comment
from assignment.models import Experiment
from ingest.importing import import_files
from tiebreak.demo import traffic
from tiebreak.demo.ladder import add_ladder
from tiebreak.demo.stories import STORIES, Ending, Story
from tiebreak.simulator.logs import write_parquet

PAST_REVIEWS = 3
# From the end of a week: the Saturday on which a story stops, and the Monday's review.
STOP, MEETING = timedelta(hours=-36), timedelta(hours=10)
TOP_UP = timedelta(hours=1)
WAIT_SECONDS = 120


class Clock(msgspec.Struct):
    first_start: datetime
    played_until: datetime


class Demo:
    """Each step is taken once, so what a visitor changes stays changed. After an interruption it carries on."""

    def __init__(self, stories: Sequence[Story] = STORIES) -> None:
        self._stories = stories
        self._file = settings.HOME / "demo.json"

    def prepare(self) -> None:
        self.catch_up()
        add_ladder()
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline and any(job.state in ("queued", "running") for job in Refresh.objects.all()):
            time.sleep(0.1)

    def catch_up(self) -> None:
        """Replays the week ends that were missed, and leaves the present's results to a worker."""
        now = timezone.now()
        self._clock = (
            msgspec.json.decode(self._file.read_bytes(), type=Clock) if self._file.exists() else self._begin(now)
        )
        for weeks_ago in range(PAST_REVIEWS, 0, -1):
            end = _week_end(now, weeks_ago)
            # A server that ran on past the week's end already has later results.
            if end > self._clock.played_until and not Refresh.objects.filter(latest__cutoff__gt=end).exists():
                self._replay(end)
        with transaction.atomic():
            changed = self._act_until(now)
        self._import_until(now)
        # Asked for together, so that they share a pass over the events.
        with transaction.atomic():
            for experiment in changed:
                refresh.request_refresh(experiment)
        self._save(now)

    def top_up(self) -> None:
        """Keeps the running stories' traffic coming. The schedule does the rest."""
        if (now := timezone.now()) >= self._clock.played_until + TOP_UP:
            self._import_until(now)
            self._save(now)

    def _begin(self, now: datetime) -> Clock:
        self._clock = Clock(now.replace(microsecond=0), now)
        with transaction.atomic():
            for story in self._stories:
                if not Experiment.objects.filter(key=story.key).exists():
                    _create(story, (now if story.is_draft else self._start_of(story)) - timedelta(days=2))
        self._save(now - timedelta(days=365))
        return self._clock

    def _replay(self, end: datetime) -> None:
        with transaction.atomic():
            changed = self._act_until(end)
        self._import_until(end)
        for experiment in changed:
            jobs.ask(Refresh.objects.get_or_create(experiment=experiment)[0])
        for experiment in changed:
            refresh.run_due(experiment.pk, as_of=end)
        weeks.freeze(end)
        self._save(end)

    def _act_until(self, moment: datetime) -> list[Experiment]:
        """Does what the analyst did by then. Gives the experiments that have run since the last step."""
        since, cast = self._clock.played_until, self._cast()
        for story, experiment in cast:
            if experiment.is_draft and (start := self._start_of(story)) < moment:
                _start(story, experiment, start)
            if story.ending:
                _end(story.ending, experiment, _week_end(self._clock.first_start, story.ending.weeks_ago), moment)
        return [each for _, each in cast if not each.is_draft and (each.stopped_at or moment) > since]

    def _import_until(self, moment: datetime) -> None:
        tables = [
            table
            for story, experiment in self._cast()
            for table in traffic.events(story, experiment, self._start_of(story), self._clock.played_until, moment)
        ]
        if tables:
            with TemporaryDirectory() as folder:
                path = Path(folder) / f"simulated-until-{moment:%Y-%m-%d-%H%M}.parquet"
                write_parquet(path, tables)
                import_files([path])

    def _cast(self) -> list[tuple[Story, Experiment]]:
        stored = {experiment.key: experiment for experiment in Experiment.objects.all()}
        return [(story, stored[story.key]) for story in self._stories if story.key in stored and not story.is_draft]

    def _start_of(self, story: Story) -> datetime:
        first = self._clock.first_start
        end = _week_end(first, story.ending.weeks_ago) + STOP if story.ending else first
        return end - timedelta(days=story.scenario.days)

    def _save(self, played_until: datetime) -> None:
        self._clock.played_until = played_until
        draft = self._file.with_suffix(".new")
        draft.write_bytes(msgspec.json.encode(self._clock))
        draft.replace(self._file)


def _week_end(now: datetime, weeks_ago: int) -> datetime:
    return weeks.end_of(weeks.week_of(now) - weeks_ago * weeks.WEEK)


def _create(story: Story, at: datetime) -> None:
    # With a random seed, one demo in twenty would show a false positive in place of its flat result.
    fixed_seed = f"{zlib.crc32(story.key.encode()):016x}"
    follows = Experiment.objects.filter(key=story.follows).first()
    experiment = services.create_experiment(story.definition(), first_admin(), fixed_seed, follows)
    Experiment.objects.filter(pk=experiment.pk).update(created_at=at)
    _backdate(experiment, at)


def _start(story: Story, experiment: Experiment, at: datetime) -> None:
    services.start_experiment(experiment, experiment.owner, at)
    _backdate(experiment, at)
    if story.comment:
        add_comment(experiment, {"text": story.comment}, experiment.owner)
        experiment.comments.update(at=at)


def _end(ending: Ending, experiment: Experiment, week_end: datetime, moment: datetime) -> None:
    if experiment.state == "running" and week_end + STOP < moment:
        services.stop_experiment(experiment, experiment.owner, week_end + STOP)
        _backdate(experiment, week_end + STOP)
    seen = refresh.refresh_of(experiment).latest
    if seen and week_end <= seen.cutoff < week_end + MEETING < moment and not experiment.decisions.exists():
        decisions.record(
            experiment,
            experiment.owner,
            choice=ending.choice,
            snapshot=seen,
            variant=ending.variant,
            takeaway=ending.takeaway,
            at=week_end + MEETING,
        )


def _backdate(experiment: Experiment, at: datetime) -> None:
    """Its history tells the story's time. The audit trail keeps the true one."""
    experiment.changes.filter(revision=experiment.revision).update(at=at)
