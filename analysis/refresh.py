"""Turning the events stored so far into an experiment's next snapshot."""

from datetime import datetime
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

import msgspec
from django.conf import settings
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from analysis import jobs
from analysis.models import Adoption, Refresh, Snapshot
from analysis.result import Result
from analysis.review.pace import paced_headline
from analysis.signals import snapshot_saved
from assignment.models import Experiment, Kind
from assignment.plan import Plan
from assignment.writes import Conflict

if TYPE_CHECKING:
    from analysis.pipeline import SharedSearches

TASK = "analysis.tasks.refresh_experiment"


def request_refresh(experiment: Experiment) -> Refresh:
    """Ask for a snapshot of every event acknowledged so far. It has come once `done` reaches the returned `asked`."""
    if experiment.is_draft:
        raise Conflict("A draft has no results. Start the experiment first.")
    job, _ = Refresh.objects.get_or_create(experiment=experiment)
    jobs.ask(job)
    jobs.wake(TASK, job)
    return job


def refresh_of(experiment: Experiment) -> Refresh:
    """The experiment's job, which is idle and unsaved if none was ever asked for."""
    return Refresh.objects.filter(experiment=experiment).first() or Refresh(experiment=experiment)


def earlier_phases(latest: Snapshot) -> QuerySet[Snapshot]:
    """The last snapshot of each phase before this one's."""
    earlier = Snapshot.objects.filter(experiment=latest.experiment_id, phase__lt=latest.phase)
    return earlier.filter(pk__in=earlier.values("phase").annotate(last=Max("pk")).values("last")).order_by("-phase")


def run_due(experiment_id: int, as_of: datetime | None = None) -> None:
    """Do this refresh, then those that were due with it and can share its pass over the events.

    `as_of` stands in for the clock when history is replayed, and the store must then hold nothing later.
    """
    # Imported here to keep DuckDB and SciPy out of the web processes.
    from analysis.pipeline import SharedSearches

    with SharedSearches() as searches:
        together = _Round(searches, as_of)
        jobs.run(Refresh, experiment_id, together.take_snapshot)
        for other in together.companions(experiment_id):
            jobs.run(Refresh, other, together.take_snapshot)


class _Round:
    """Refreshes that see the store as it was at one moment."""

    def __init__(self, searches: "SharedSearches", as_of: datetime | None) -> None:
        self.searches, self._as_of = searches, as_of
        self._due: dict[int, tuple[int, datetime]] = {}

    def take_snapshot(self, job: Refresh, progress: jobs.Progress) -> jobs.Commit:
        # A request or a change made since the store was read must see the events that came before it.
        if self._due.get(job.pk) != (job.asked, job.experiment.updated_at):
            progress(0, "Storing the newest events")
            self._read_store()
        return _analyse(job, self, progress)

    def companions(self, first: int) -> list[int]:
        """Interleaving needs more of the events than the search facts keep, so it makes a pass of its own."""
        due = Experiment.objects.filter(pk__in=self._due).exclude(kind=Kind.INTERLEAVING)
        thresholds = dict(due.values_list("pk", "design__thresholds"))
        return [pk for pk, own in thresholds.items() if pk != first and own == thresholds.get(first)]

    def _read_store(self) -> None:
        from ingest import inbox, store

        waiting = Refresh.objects.filter(done__lt=F("asked")).values_list("pk", "asked", "experiment__updated_at")
        due, cutoff = {pk: (asked, updated) for pk, asked, updated in waiting}, self._as_of or timezone.now()
        inbox.drain()
        self._due, self.cutoff, self.stored = due, cutoff, store.current()


def _analyse(job: Refresh, together: _Round, progress: jobs.Progress) -> jobs.Commit:
    from analysis import pipeline
    from analysis.health.live import with_losses

    plan, cutoff, stored = job.experiment.analysis_plan(), together.cutoff, together.stored
    # An experiment that was over when it was imported is analysed as its files would be.
    one_look = Adoption.objects.filter(experiment=job.experiment, one_look=True).exists()
    result = pipeline.analyse_events(
        stored.files if stored else [],
        plan,
        cutoff=None if one_look else cutoff,
        previous=None if one_look else _previous(job.experiment, plan.phase),
        scratch=settings.SCRATCH_DIR,
        on_progress=progress,
        shared=together.searches,
    )
    return partial(save_snapshot, job, plan, with_losses(result, plan), cutoff, stored.version if stored else None)


def _previous(experiment: Experiment, phase: int) -> Result | None:
    """Snapshots that saw an import which was undone are passed over, so that no verdict stays frozen on its events."""
    snapshots = experiment.snapshots.filter(phase=phase).order_by("pk")
    for since, until in experiment.undos.values_list("record__version", "version"):
        snapshots = snapshots.exclude(store_version__gte=since, **{"store_version__lt": until} if until else {})
    return last.result() if (last := snapshots.last()) else None


def save_snapshot(job: Refresh, plan: Plan, result: Result, cutoff: datetime, store_version: int | None) -> None:
    snapshot = Snapshot.objects.create(
        experiment=job.experiment,
        request=job.asked,
        phase=plan.phase,
        result_json=msgspec.json.encode(result).decode(),
        plan_json=msgspec.json.encode(plan).decode(),
        store_version=store_version,
        cutoff=cutoff,
        code_version=version("tiebreak"),
    )
    Refresh.objects.filter(pk=job.pk).update(
        latest=snapshot,
        headline_json=msgspec.json.encode(paced_headline(snapshot)).decode(),
        checked_at=cutoff,
        checked_version=store_version,
        seen_update=job.experiment.updated_at,
        has_effects=any(row.ci for row in result.metrics if row.role == "primary")
        or any(pair.ci for pair in result.interleaving),
        has_open_sessions=result.data.open_sessions > 0,
    )
    snapshot_saved.send(Snapshot, snapshot=snapshot)
