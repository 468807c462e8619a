"""Where every experiment stands, now or at a past moment."""

from datetime import datetime
from typing import NamedTuple

import msgspec
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet

from analysis.models import Decision, Refresh, Snapshot
from analysis.review.decisions import describe
from analysis.review.headline import Headline
from analysis.review.pace import paced_headline
from analysis.review.shapes import Decided
from assignment.models import Experiment


class Standing(NamedTuple):
    experiment: Experiment
    owner: str | None
    state: str
    # Since when it has been in that state and phase.
    since: datetime
    headline: Headline | None
    decision: Decided | None
    # Why the refresh fails, if it does.
    failure: str


def current() -> list[Standing]:
    stored = Refresh.objects.exclude(headline_json="").values_list("pk", "headline_json")
    headlines = {pk: msgspec.json.decode(text, type=Headline) for pk, text in stored}
    return _standings(Experiment.objects.all(), headlines, Decision.standing(), None)


def at(moment: datetime) -> list[Standing]:
    """What came later is left out, so it does not matter how long after the moment this is asked."""
    last = Snapshot.objects.filter(cutoff__lte=moment).values("experiment").annotate(last=Max("pk")).values("last")
    snapshots = Snapshot.objects.filter(pk__in=last).iterator(chunk_size=20)
    headlines = {snapshot.experiment_id: paced_headline(snapshot) for snapshot in snapshots}
    return _standings(existing_at(moment), headlines, Decision.standing(Q(created_at__lt=moment)), moment)


def existing_at(moment: datetime) -> QuerySet[Experiment]:
    analysed = Exists(Snapshot.objects.filter(experiment=OuterRef("pk"), cutoff__lte=moment))
    return Experiment.objects.filter(Q(created_at__lt=moment) | analysed)


def _standings(
    experiments: QuerySet[Experiment],
    headlines: dict[int, Headline],
    decisions: QuerySet[Decision],
    moment: datetime | None,
) -> list[Standing]:
    slim = experiments.defer("design", "frozen_plan", "ranges", "slots", "layer_ranges")
    by_id = {each.pk: each for each in slim.annotate(owner_name=F("owner__username"))}
    decided, failures = {}, _failures()
    for decision in decisions:
        if decision.experiment_id in by_id:
            decision.experiment = by_id[decision.experiment_id]
            decided[decision.experiment_id] = describe(decision)
    return [
        Standing(each, each.owner_name, *_state(each, moment), headlines.get(pk), decided.get(pk), failures.get(pk, ""))
        for pk, each in by_id.items()
    ]


def _failures() -> dict[int, str]:
    # A job's error is cleared while it is tried again.
    failing = Refresh.objects.filter(~Q(error="") | Q(attempts__gt=1))
    return {pk: error or "It is being tried again." for pk, error in failing.values_list("pk", "error")}


def _state(experiment: Experiment, moment: datetime | None) -> tuple[str, datetime]:
    course = experiment.course
    steps = [
        ("running", experiment.started_at),
        *((state, time) for pause in course.pauses for state, time in zip(("paused", "running"), pause, strict=True)),
        ("rolled_out" if experiment.winner else "stopped", experiment.stopped_at),
    ]
    passed = [(state, time) for state, time in steps if time and (moment is None or time < moment)]
    state, since = passed[-1] if passed else ("draft", experiment.created_at)
    if state == "running" and (phase := course.phase_started_at) and (moment is None or phase < moment):
        since = max(since, phase)
    return state, since
