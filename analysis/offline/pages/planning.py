"""What a judged result tells the power planner."""

from urllib.parse import urlencode

from analysis.models import Evaluation, Tool

# The planner takes neither a negative correlation nor a perfect one.
MOST_CORRELATION = 0.999


def planner_query(evaluation: Evaluation, candidate: str) -> str:
    """The query string for the experiment form. It is empty where the rankers never differ."""
    brief = evaluation.brief()
    if not brief or evaluation.tool != Tool.JUDGED:
        return ""
    found = brief.extra.get("comparisons", {}).get(candidate, {})
    if not found.get("trigger_rate"):
        return ""
    asked = {"trigger": "rankings", "trigger_rate": f"{found['trigger_rate']:.3g}"}
    if found.get("correlation") is not None:
        asked["correlation"] = f"{min(max(found['correlation'], 0), MOST_CORRELATION):.3g}"
    return urlencode(asked)
