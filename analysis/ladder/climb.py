"""One change's ladder as it stands: each rung's result, the decision and the next step."""

from functools import cached_property
from typing import NamedTuple

from django.db.models import Prefetch, Q, QuerySet

from analysis.ladder.readings import UNCHOSEN, Reading, read
from analysis.models import Decision, Evaluation, RankingChange, Rung
from analysis.offline.pages.planning import planner_query
from analysis.presentation.effects import Status
from analysis.review.shapes import Choice
from assignment.models import Experiment, Kind

DECISION = "decision"
ADVICE = {
    Rung.JUDGED: "Compare it with today’s ranker on judged queries. That costs no traffic.",
    Rung.LOGS: "Score it against the clicks that you have already logged.",
    Rung.INTERLEAVING: "Interleave it with today’s ranker, to see which people prefer.",
    Rung.TEST: "Run an A/B test, to measure what it is worth and check the guardrails.",
}


class Next(NamedTuple):
    # A rung, or DECISION.
    place: str
    words: str


class Climb:
    def __init__(self, change: RankingChange) -> None:
        self.change = change
        self.steps = {step.rung: step for step in change.steps.all()}

    @cached_property
    def readings(self) -> dict[str, Reading]:
        """By rung, from the lowest."""
        found = {
            rung: read(source, step.candidate)
            for rung, step in self.steps.items()
            if (source := step.evaluation or step.experiment)
        }
        if Rung.TEST not in found and (mixed := found.get(Rung.INTERLEAVING)) and (test := _follow_up(mixed)):
            found[Rung.TEST] = read(test, mixed.candidate)
        return {rung: found[rung] for rung in Rung if rung in found}

    @cached_property
    def decision(self) -> Decision | None:
        """The A/B test's. Taking a ranker on from interleaving is only a step, but giving it up there is the end."""
        top = self.readings.get(Rung.TEST) or self.readings.get(Rung.INTERLEAVING)
        made = top.source.decisions.first() if top and isinstance(top.source, Experiment) else None
        ends = (Choice.SHIP, Choice.DO_NOT_SHIP) if Rung.TEST in self.readings else (Choice.DO_NOT_SHIP,)
        return made if made and made.choice in ends else None

    @property
    def shipped(self) -> bool:
        made = self.decision
        return bool(made and made.choice == Choice.SHIP and made.variant == self.readings[Rung.TEST].candidate)

    @property
    def ending(self) -> Status | None:
        if self.decision:
            return Status("Shipped", "good") if self.shipped else Status("Not shipped", "muted")
        return Status("Dropped", "muted") if self.change.dropped else None

    @cached_property
    def next(self) -> Next | None:
        if self.ending:
            return None
        if not self.readings:
            return Next(Rung.JUDGED, ADVICE[Rung.JUDGED])
        rung, top = list(self.readings.items())[-1]
        if top.call == "open":
            return Next(rung, _while_open(top))
        if top.call == "void" and isinstance(top.source, Experiment):
            return Next(rung, "This experiment gave no usable result. Find the cause, and run it again.")
        if rung == Rung.TEST:
            return Next(DECISION, "The A/B test has its verdict. Record what you decide.")
        if top.call == "worse":
            return Next(DECISION, "It did worse than today’s ranker. Drop it, or rework it and try this rung again.")
        above = list(Rung)[Rung.values.index(rung) + 1]
        return Next(above, ADVICE[above])

    @property
    def planner_query(self) -> str:
        judged = self.readings.get(Rung.JUDGED)
        return (
            planner_query(judged.source, judged.candidate) if judged and isinstance(judged.source, Evaluation) else ""
        )


def with_steps() -> QuerySet[RankingChange]:
    evaluations = Prefetch("steps__evaluation", Evaluation.objects.all())
    return RankingChange.objects.prefetch_related(evaluations, "steps__experiment")


def changes_of(experiment: Experiment) -> list[RankingChange]:
    near = with_steps().filter(Q(steps__experiment__in=[experiment.pk, experiment.follows_id or experiment.pk]))
    return [each for each in near.distinct() if any(at.source == experiment for at in Climb(each).readings.values())]


def _follow_up(mixed: Reading) -> Experiment | None:
    """The newest A/B test of this ranker that was drafted from the interleaving. A draft hides none that has run."""
    assert isinstance(mixed.source, Experiment)
    tests = [each for each in mixed.source.sequels.filter(kind=Kind.AB) if mixed.candidate in each.variant_keys[1:]]
    return min(tests, key=lambda each: each.is_draft, default=None)


def _while_open(top: Reading) -> str:
    if top.status == UNCHOSEN:
        return "Several candidates were compared. Say which of them is this change."
    if isinstance(top.source, Experiment) and top.source.is_draft:
        return f"Check the draft {top.source}, and start it."
    return "Wait for the result."
