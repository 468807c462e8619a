"""What the result templates read, on the experiment's page and in a report alike."""

from typing import Any

from analysis.planning.measured import outlook_so_far
from analysis.planning.outlook_words import OutlookWords
from analysis.presentation import figures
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
        "sections": [_section(comparison, reaches) for comparison in summary.comparisons],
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


def _section(comparison: Comparison, reaches: dict[str, float]) -> dict[str, Any]:
    featured = comparison.featured
    return {
        "comparison": comparison,
        "bars": [(effect, figures.interval_bar(effect, reaches[figures.axis_key(effect)])) for effect in featured],
        "has_margins": any(effect.margin for effect in featured),
        "has_user_scope": any(effect.user_scope for effect in featured),
        "trends": [(effect, figure) for effect in featured if (figure := figures.trend(effect))],
    }
