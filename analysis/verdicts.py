"""The decision on each variant, and its reason in plain words."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace
from scipy.special import ndtri

from analysis.comparisons import ENOUGH_USERS, ENOUGH_WITH_EVENT
from analysis.health import INVALIDATING, WITHHOLDING
from analysis.monitoring import POWER_Z, WEEK
from analysis.presentation import numbers
from analysis.result import Check, Comparison, MetricRow, Monitoring, Result, Subset, Verdict
from analysis.rows import direction, excludes_loss, safety_view
from analysis.stats.estimates import ALPHA
from analysis.stats.sequential import ONE_LOOK
from assignment.plan import Plan

CLICKBAIT = (
    "People click more but are satisfied less often, so the results may look better than they are. "
    "Read some of the changed result lists."
)
NOT_ENOUGH = "These data are not enough to ship on. To settle it, test again with more users."
# Nobody stops on the minute: Monday noon to the next Monday morning, or to 23:59 on the seventh day, is a week.
EARLY_STOP_DAYS = 0.25
WHERE: dict[Subset, str] = {
    "search": " on triggered searches",
    "later": " on later, untriggered searches",
    "user": " from users' first triggered search on",
    "all": "",
}


def verdicts(result: Result, plan: Plan) -> dict[str, Verdict]:
    fault = " ".join(check.message for check in result.health if check.check in INVALIDATING and not check.passed)
    return {
        variant: Verdict("invalid", fault) if fault else _Case(result, plan, variant).verdict()
        for variant in list(plan.split)[1:]
    }


def with_checks(result: Result, checks: Iterable[Check | None]) -> Result:
    """The result, given checks that its evidence could not make. Each takes the place of any of its name."""
    health = {check.check: check for check in checks if check}
    result = replace(
        result, health=[*(check for check in result.health if check.check not in health), *health.values()]
    )
    if not (held := _withheld(result)):
        return result
    kept = {name: verdict if verdict.decision == "invalid" else held for name, verdict in result.verdicts.items()}
    return replace(result, verdicts=kept)


def _withheld(result: Result) -> Verdict | None:
    doubts = [check.message for check in result.health if check.check in WITHHOLDING and not check.passed]
    return Verdict("no_gain" if result.monitoring.ended_at else "keep_running", " ".join(doubts)) if doubts else None


def clickbait_checks(rows: list[MetricRow]) -> list[Check]:
    variants = dict.fromkeys(row.variant for row in rows)
    return [Check("clickbait", False, f"{name}: {CLICKBAIT}") for name in variants if _is_clickbait(rows, name)]


def too_short(monitoring: Monitoring, plan: Plan) -> list[str]:
    slack = EARLY_STOP_DAYS if plan.stopped_at else 0
    if monitoring.method == "one_look" or not plan.whole_weeks or monitoring.days >= WEEK - slack:
        return []
    state = f"was stopped during day {monitoring.day}" if plan.stopped_at else f"has reached day {monitoring.day}"
    return [f"It needs a whole week, as weekdays and weekends differ, and {state}."]


def _is_clickbait(rows: list[MetricRow], variant: str) -> bool:
    intervals = {row.metric: row.ci for row in rows if row.variant == variant}
    clicks, satisfied = intervals.get("click_rate"), intervals.get("satisfied_click_rate")
    return bool(clicks and satisfied and clicks[0] > 0 > satisfied[1])


@dataclass(frozen=True)
class _Case:
    result: Result
    plan: Plan
    variant: str

    @cached_property
    def deciding(self) -> list[MetricRow]:
        """The primary metric, then the guardrails."""
        rows = (row for row in self.result.metrics if row.variant == self.variant and row.role != "secondary")
        return sorted(rows, key=lambda row: row.role != "primary")

    @property
    def primary(self) -> MetricRow:
        return self.deciding[0]

    @property
    def won(self) -> bool:
        return self.primary.significant and self._gain(self.primary, self.primary) > 0

    def verdict(self) -> Verdict:
        if held := _withheld(self.result):
            return held
        if harmed := [row for row in self.deciding if row.safety == "harmed"]:
            bait = [CLICKBAIT] if _is_clickbait(self.result.metrics, self.variant) else []
            return Verdict("stop", " ".join([*map(self._harm, harmed), *bait]))
        if not self.won:
            return self._without_win()
        win = f"{self._label(self.primary)} improved: {self._change(self.primary, self.primary)}."
        if missing := [*self._too_few(), *self._unproven(), *too_short(self.result.monitoring, self.plan)]:
            if self.result.monitoring.ended_at:
                return Verdict("no_gain", " ".join([win, "But the experiment ended before it could ship.", *missing]))
            more = [NOT_ENOUGH] if self.result.monitoring.method == "one_look" else []
            return Verdict("keep_running", " ".join([win, *missing, *more]))
        return Verdict("ship", " ".join([win, *self._guardrails()]))

    def _without_win(self) -> Verdict:
        row, monitoring = self.primary, self.result.monitoring
        if row.std_error is None:
            reason = f"{self._label(row)} cannot be compared: {row.unavailable}."
            return Verdict("no_gain" if monitoring.ended_at else "keep_running", reason)
        over = monitoring.ended_at or monitoring.method == "one_look"
        state = f"{self._label(row)} showed no clear gain" if over else f"{self._label(row)} shows no clear gain yet"
        sentences = [f"{state}: {self._change(row, row)}.", *self._chance(), *self._too_few()]
        if not over:
            return Verdict("keep_running", " ".join([*sentences, *self._progress()]))
        detectable = self._format(row, row).delta((self._bar() + POWER_Z) * row.std_error)
        sentences.append(f"A true change of {detectable.lstrip('+')} would have been detected four times in five.")
        return Verdict("no_gain", " ".join([*sentences, *self._progress()]))

    def _bar(self) -> float:
        """The z that a lone winner must pass, after the looks and Holm's correction for the other variants."""
        comparisons = 1 if self.plan.plain else len(self.plan.split) - 1
        return float(-ndtri(ALPHA / comparisons / 2)) * (self.result.monitoring.critical or ONE_LOOK) / ONE_LOOK

    def _chance(self) -> list[str]:
        ci = self.primary.ci
        if not ci or ci[0] <= 0 <= ci[1]:
            return []
        cause = "so few users" if self.primary.approximate else "this many comparisons"
        return [f"With {cause}, that could still be chance."]

    def _progress(self) -> list[str]:
        users, planned = sum(self.result.users.values()), self.plan.planned_users
        monitoring = self.result.monitoring
        if not planned or monitoring.method == "one_look":
            return []
        if users >= planned:
            return [] if monitoring.ended_at else ["The plan has its users, and ends when the week is whole."]
        state = "It was stopped with" if monitoring.ended_at else "It has"
        return [f"{state} {numbers.count(users)} of the {numbers.count(planned)} planned users."]

    def _too_few(self) -> list[str]:
        if not self.primary.approximate:
            return []
        users = "users" if self.primary.scope == "all" else "users with a triggered search"
        rate = self.result.definitions[self.primary.metric].unit == "rate"
        events = f", {ENOUGH_WITH_EVENT} of them with the event that the metric counts" if rate else ""
        return [f"The intervals are approximate until each variant has {ENOUGH_USERS} {users}{events}."]

    def _unproven(self) -> list[str]:
        return [
            f"{self._label(row)} is not shown safe: {self._doubt(row)}."
            for row in self.deciding
            if row.safety == "unproven"
        ]

    def _doubt(self, row: MetricRow) -> str:
        view = safety_view(row)
        if view.ci is None:
            return view.unavailable or ""
        if row.later_searches and excludes_loss(view, direction(self.result.definitions[row.metric]), row.margin):
            later = row.later_searches
            few = later.ci is None or later.approximate
            doubt = "there are too few later, untriggered searches to judge" if few else self._allows_loss(row, later)
            return f"{doubt}, and {self._change(row, view)} is no clear gain"
        return self._allows_loss(row, view)

    def _allows_loss(self, row: MetricRow, view: Comparison) -> str:
        if row.margin is None:
            return f"it has no margin, and {self._change(row, view)} allows a loss"
        margin = self._format(row, view).margin(row.margin)
        return f"{self._change(row, view)} allows a loss beyond its margin of {margin}"

    def _guardrails(self) -> list[str]:
        guardrails = self.deciding[1:]
        silent = [self._label(row) for row in guardrails if row.safety is None]
        sentences = [f"Not checked, as nothing was logged or nothing varied: {', '.join(silent)}."] if silent else []
        if len(silent) < len(guardrails):
            sentences.append(f"Every {'other ' if silent else ''}guardrail is shown safe.")
        return sentences

    def _harm(self, row: MetricRow) -> str:
        view = row if row.significant and self._gain(row, row) < 0 else safety_view(row)
        return f"{self._label(row)} got worse: {self._change(row, view)}."

    def _gain(self, row: MetricRow, view: Comparison) -> float:
        return (view.delta or 0) * direction(self.result.definitions[row.metric])

    def _label(self, row: MetricRow) -> str:
        return self.result.definitions[row.metric].label

    def _format(self, row: MetricRow, view: Comparison) -> numbers.Format:
        return numbers.format_for(view, self.result.definitions[row.metric].unit)

    def _change(self, row: MetricRow, view: Comparison) -> str:
        subset: Subset = row.scope if view is row else "later" if view is row.later_searches else "user"
        written = self._format(row, view)
        return f"{written.delta(view.delta)} ({written.interval(view.ci)}){WHERE[subset]}"
