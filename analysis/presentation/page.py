"""What the result templates read, on the experiment's page and in a report alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from analysis.planning.measured import outlook_so_far
from analysis.planning.outlook_words import OutlookWords
from analysis.presentation import figures
from analysis.presentation.effects import Effect, Reading
from analysis.presentation.figures import Figure
from analysis.presentation.positions import Positions, positions_of
from analysis.presentation.preferences import Contest
from analysis.presentation.summary import Comparison, Summary
from analysis.result import Result

# With more variants than this, each is folded until it is asked for.
MOST_UNFOLDED = 3


def result_context(result: Result, planned_lead: float | None = None) -> dict[str, Any]:
    summary = Summary(result)
    reaches = figures.axis_reaches(effect for each in summary.comparisons for effect in each.featured)
    return {
        "result": result,
        "summary": summary,
        "sections": [Section(place, each, result, reaches) for place, each in enumerate(summary.comparisons)],
        "unfolded": len(summary.comparisons) <= MOST_UNFOLDED,
    } | (_interleaving(summary.contest, planned_lead) if summary.contest else {})


def _interleaving(contest: Contest, planned_lead: float | None) -> dict[str, Any]:
    reach = figures.axis_reaches(duel.effect for duel in contest.duels).get("rate", 0)
    outlook = outlook_so_far(contest.result, planned_lead)
    return {
        "contest": contest,
        "duels": [
            (duel, figures.interval_bar(duel.effect, reach), figures.trend(duel.effect)) for duel in contest.duels
        ],
        "outlook": outlook and OutlookWords(outlook),
    }


@dataclass(frozen=True)
class Section:
    """One variant's figures. Each is made when a template asks for it, so a folded variant costs little."""

    place: int
    comparison: Comparison
    result: Result
    reaches: dict[str, float]

    @property
    def bars(self) -> list[tuple[Effect, Figure | None]]:
        return [(effect, figures.interval_bar(effect, self._reach(effect))) for effect in self.comparison.featured]

    @cached_property
    def all_traffic(self) -> list[tuple[Effect, Reading, Figure | None]]:
        return [
            (effect, reading, figures.plain_bar(reading, self._reach(effect)))
            for effect in self.comparison.featured
            if (reading := effect.all_traffic)
        ]

    @cached_property
    def has_margins(self) -> bool:
        return any(effect.margin for effect in self.comparison.featured)

    @cached_property
    def has_user_scope(self) -> bool:
        return any(effect.user_scope for effect in self.comparison.featured)

    @cached_property
    def trends(self) -> list[tuple[Effect, Figure | None, Figure | None]]:
        drawn = [(effect, figures.trend(effect), figures.since_exposure(effect)) for effect in self.comparison.featured]
        return [each for each in drawn if each[1] or each[2]]

    @cached_property
    def positions(self) -> Positions | None:
        return positions_of(self.result, self.comparison.variant)

    def _reach(self, effect: Effect) -> float:
        return self.reaches[figures.axis_key(effect)]
