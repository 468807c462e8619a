"""What the result templates read, on the experiment's page and in a report alike."""

from typing import Any

from analysis.presentation import figures
from analysis.presentation.summary import Comparison, Summary
from analysis.result import Result

# With more variants than this, each is folded until it is asked for.
MOST_UNFOLDED = 3


def result_context(result: Result) -> dict[str, Any]:
    summary = Summary(result)
    reaches = figures.axis_reaches(effect for each in summary.comparisons for effect in each.featured)
    return {
        "result": result,
        "summary": summary,
        "sections": [_section(comparison, reaches) for comparison in summary.comparisons],
        "unfolded": len(summary.comparisons) <= MOST_UNFOLDED,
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
