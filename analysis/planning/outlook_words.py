"""An interleaving plan in words, for the pages and the terminal."""

from dataclasses import dataclass

from analysis.planning.interleaving import CONTESTED, Need, Outlook
from analysis.planning.measured import Saving
from analysis.presentation.numbers import count, counted

DESIGNS = {"interleaving": "Interleaving", "ab_triggered": "A/B test, triggered", "ab": "A/B test, all traffic"}
SOURCES = {
    "history": "From the satisfied clicks in your history.",
    "baseline": "From a baseline, with one search a user. History gives a closer plan.",
    "running": "From this experiment's own noise and pace so far. As users return, both designs may need more.",
}


@dataclass(frozen=True)
class OutlookWords:
    outlook: Outlook

    @property
    def headline(self) -> str:
        own = self.outlook.needs[0]
        return f"{_about(own.impressions)} impressions" + (f", {self._days(own)}" if self.outlook.knows_days else "")

    @property
    def goal(self) -> str:
        lead, chance = 100 * self.outlook.lead, 100 * self.outlook.power
        split = f"{50 + lead / 2:.3g}% to {50 - lead / 2:.3g}% of the credit"
        differ = f", with the rankers differing on {self.outlook.differing:.0%} of searches" if self._planned else ""
        return f"To find a lead of {lead:.2g} pts ({split}) {chance:g}% of the time{differ}."

    @property
    def columns(self) -> list[str]:
        return ["Impressions", "Time"] if self.outlook.knows_days else ["Impressions"]

    @property
    def rows(self) -> list[tuple[str, list[str]]]:
        return [
            (DESIGNS[need.design], [_about(need.impressions), self._days(need)][: len(self.columns)])
            for need in self.outlook.needs
        ]

    @property
    def assumption(self) -> str:
        if not self.outlook.ab_effect:
            return "There is no A/B figure: this kind of credit does not translate into satisfied searches."
        return (
            "The A/B figures rest on an assumption: that each extra search the better ranker wins is one more "
            f"satisfied search, or +{100 * self.outlook.ab_effect:.2g} pts on all traffic. That is no forecast. If "
            "clicks only move between results, an A/B test needs more."
        )

    @property
    def notes(self) -> list[str]:
        notes = [SOURCES[self.outlook.source]]
        if self._planned:
            notes.append(
                f"Where the rankers differ, {CONTESTED:.0%} of satisfied clicks are taken to earn credit (all, in team "
                "draft). Rarer credit, such as purchases, needs more. A running experiment measures its own noise."
            )
        if self.outlook.extrapolated:
            notes.append("Days that your history does not cover are extrapolated.")
        return notes

    @property
    def _planned(self) -> bool:
        return self.outlook.source != "running"

    def _days(self, need: Need) -> str:
        return counted(need.days, "day{s}") if need.days else "over a year"


def saving_words(saving: Saving) -> str:
    if saving.disagrees:
        return f"It disagrees: {saving.ranker} did worse there. Go by the A/B test."
    if saving.times:
        return (
            f"It agrees that {saving.ranker} is better. To be as sure as interleaving, it needs about "
            f"{_times(saving.times)} times the users (at least {_times(saving.at_least or 0)}). That is one pair of "
            "experiments, and a winner's lead tends to be overstated."
        )
    bound = saving.at_least and (
        f" To be as sure as interleaving, it needs at least {_times(saving.at_least)} times the users."
    )
    return f"It shows no clear effect of {saving.ranker} so far.{bound or ''}"


def _about(number: int) -> str:
    return count(float(f"{number:.3g}"))


def _times(ratio: float) -> str:
    return f"{float(f'{ratio:.2g}'):,g}"
