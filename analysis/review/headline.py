"""The little of a result that a list of experiments shows, so that no page has to decode many snapshots."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from analysis.presentation.effects import Effect, Status, Tone
from analysis.presentation.summary import DECISIONS, PREFERENCES, Comparison, Summary
from analysis.result import Check, Decision, Interval, Result
from assignment.metrics import HEADLINE

MOST_URGENT_FIRST: tuple[Decision, ...] = ("invalid", "stop", "ship", "keep_running", "no_gain")


class Delta(Struct, frozen=True):
    metric: str
    label: str
    delta: float | None
    ci: Interval | None
    # As the results page writes them: "+1.2 pts", "+0.4 to +2.0", "Better".
    text: str
    interval: str
    words: str
    tone: Tone


class Outcome(Struct, frozen=True):
    """One variant against the control."""

    variant: str
    verdict: Decision
    status: Status
    reason: str
    # The three headline metrics, then any other that is primary or harmed. For a ranker, its lead. Empty if invalid.
    deltas: list[Delta]


class Headline(Struct, frozen=True, kw_only=True):
    snapshot: int
    cutoff: datetime
    phase: int
    control: str
    interleaving: bool
    outcomes: list[Outcome]
    users: int
    failed_checks: list[Check]
    # Whether the deltas are measured where the trigger fired, not on all traffic.
    triggered: bool = False
    day: int | None = None
    planned_users: int | None = None
    # When the plan should end. With `ends_later`, that is only the earliest that it can.
    ends_at: datetime | None = None
    ends_later: bool = False

    @property
    def verdict(self) -> Decision:
        return most_urgent(outcome.verdict for outcome in self.outcomes)

    @property
    def status(self) -> Status:
        return (PREFERENCES if self.interleaving else DECISIONS)[self.verdict]


def most_urgent(verdicts: Iterable[Decision]) -> Decision:
    return min(verdicts, key=MOST_URGENT_FIRST.index, default="keep_running")


def headline_of(result: Result, snapshot: int, cutoff: datetime) -> Headline:
    summary = Summary(result)
    return Headline(
        snapshot=snapshot,
        cutoff=cutoff,
        phase=result.phase,
        control=result.control,
        interleaving=bool(summary.contest),
        outcomes=[_outcome(summary, comparison) for comparison in summary.comparisons],
        users=summary.user_count,
        failed_checks=summary.failed_checks,
        triggered=any(row.scope != "all" for row in result.metrics if row.role == "primary"),
        day=result.monitoring.day,
    )


def _outcome(summary: Summary, comparison: Comparison) -> Outcome:
    deltas = [] if summary.invalid else _leads(summary, comparison.variant) or _deltas(comparison.featured)
    verdict = summary.result.verdicts[comparison.variant].decision
    return Outcome(comparison.variant, verdict, comparison.status, comparison.reason, deltas)


def _deltas(effects: list[Effect]) -> list[Delta]:
    usual = [effect for key in HEADLINE for effect in effects if effect.metric.key == key]
    others = [effect for effect in effects if effect.metric.key not in HEADLINE]
    deciding = [effect for effect in others if effect.row.role == "primary" or effect.row.safety == "harmed"]
    return [_delta(effect, effect.metric.label, _status(effect)) for effect in usual + deciding]


def _status(effect: Effect) -> Status:
    return effect.statuses[-1] if effect.row.safety == "harmed" else effect.change


def _leads(summary: Summary, ranker: str) -> list[Delta]:
    pair = (summary.result.control, ranker)
    duels = summary.contest.duels if summary.contest else []
    own = [duel for duel in duels if (duel.left.ranker, duel.right.ranker) == pair]
    return [_delta(duel.effect, f"Preference over {pair[0]}", duel.status) for duel in own]


def _delta(effect: Effect, label: str, status: Status) -> Delta:
    return Delta(effect.metric.key, label, effect.row.delta, effect.row.ci, effect.delta, effect.interval, *status)
