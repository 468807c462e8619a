"""How a result was reached, for a reader who is no statistician."""

from dataclasses import dataclass

from analysis.interleaving.result import Merging
from analysis.presentation import numbers
from analysis.result import Result, Scope

MEASURED: dict[Scope, str] = {
    "search": "Effects are measured on those searches alone.",
    "user": "Effects are measured on all that users did from their first triggered search on.",
    "all": "Effects are measured on all traffic.",
}
LOOKS = {
    "one_look": "One look at all the data. Analysing again as more arrives, and stopping at a win, finds false wins.",
    "group_sequential": "A group-sequential test (O'Brien-Fleming spending). You may look as often as you like: "
    "intervals start wide and narrow as the plan fills.",
    "always_valid": "An always-valid test, as no size was planned. You may look as often as you like, and stop at any "
    "time. A planned size needs fewer users.",
}
MERGES = {
    "competitive_pairs": "Competitive pairs. Where the rankers want different results next, both are shown, in an "
    "order set by a coin. A result that both want belongs to neither.",
    "team_draft": "Team draft. The rankers take turns to add their best result not yet shown, and a coin picks who "
    "goes first in each round.",
    "pairwise_preference": "Pairwise preference. Each result is drawn from the rankers' best, and a ranker scores when "
    "it put a clicked result above a skipped one.",
}
CREDITS = {"satisfied_click": "satisfied clicks", "click": "clicks"}


@dataclass(frozen=True)
class Method:
    result: Result

    @property
    def scope(self) -> Scope:
        return next((row.scope for row in self.result.metrics if row.role == "primary"), "all")

    @property
    def measured(self) -> str:
        """Empty with no trigger, where all traffic goes without saying."""
        if merging := self.result.merging:
            return _merged(merging)
        rate = self.result.trigger_rate
        if rate is None:
            return ""
        return f"{numbers.share(rate)} of searches were triggered: the change could affect them. {MEASURED[self.scope]}"

    @property
    def savings(self) -> str:
        return self.result.savings.message if self.result.savings else ""

    @property
    def progress(self) -> str:
        monitoring = self.result.monitoring
        if monitoring.ended_at:
            late = " They were worked out again when late events from before then arrived." * monitoring.reworked
            day = monitoring.ended_at.date()
            later = "Users who came later add to the total, but do not move the effects."
            return f"The test reached its end on {day}, and its verdicts are frozen at that point.{late} {later}"
        if monitoring.day is None or monitoring.method == "one_look":
            return ""
        test = monitoring.method.replace("_", "-")
        return f"Day {monitoring.day}. The intervals allow for looking at any time ({test} test)."

    @property
    def approximate(self) -> str:
        if not any(row.approximate and row.ci for row in self.result.metrics):
            return ""
        return "An interval marked ≈ is approximate: it rests on too few users to be trusted."

    @property
    def caps(self) -> str:
        capped = {
            self.result.definitions[row.metric].label: row.cap for row in self.result.metrics if row.cap is not None
        }
        listed = "; ".join(f"{label} at {float(f'{cap:.4g}'):,.12g}" for label, cap in capped.items())
        return listed and f"Each user's total is capped, alike in every arm, so that a few cannot sway it: {listed}."

    @property
    def details(self) -> list[tuple[str, str]]:
        savings, merging = self.result.savings, self.result.merging
        notes = {
            "Merging": merging and MERGES.get(merging.method),
            "Unit": "Credit is summed for each user, so the intervals count users, not searches. The wins are plain "
            "counts, so their split can differ from the credit's."
            if merging
            else "Users were randomised, so the intervals count users, not searches.",
            "Scope": self.scope == "search"
            and "A triggered search is one that the change could affect. Those alone cannot show what it does to later "
            "searches, so safety is judged on all that users did from their first trigger on.",
            "Looks": LOOKS[self.result.monitoring.method],
            "Covariates": savings
            and savings.covariates
            and "Values are adjusted for what each user did before the change could touch them, which removes noise.",
            "Caps": self.caps,
        }
        return [(term, words) for term, words in notes.items() if isinstance(words, str) and words]


def _merged(merging: Merging) -> str:
    credited = CREDITS.get(merging.credit, f"{merging.credit} events")
    differ = "" if merging.differing is None else f" They differed on {numbers.share(merging.differing)} of searches."
    return f"Each search showed one list merged from the rankers, which earned credit for {credited}.{differ}"
