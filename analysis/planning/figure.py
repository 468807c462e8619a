"""The power curve, as a Plotly figure for charts.js."""

from analysis.planning.forecast import Forecast
from analysis.presentation.figures import Figure, layout


def power_curve(answer: Forecast) -> Figure | None:
    if not answer.curve:
        return None
    by_days = answer.curve[0].days is not None
    sized = answer.days or answer.planned_users
    chosen = sized or (answer.detectable and (answer.detectable.days or answer.detectable.users))
    line = {
        "x": [point.days or point.users for point in answer.curve],
        "y": [point.power for point in answer.curve],
        "customdata": [point.users for point in answer.curve],
        "hovertemplate": ("Day %{x}, " if by_days else "") + "%{customdata:,} users: %{y:.0%}<extra></extra>",
        "mode": "lines",
        "line": {"color": "@good", "width": 2.5},
    }
    nearest = min(answer.curve, key=lambda point: abs((point.days or point.users) - (chosen or 0)))
    dot = {"size": 12, "color": "@good", "line": {"color": "@paper", "width": 2}}
    goal = {"xref": "paper", "x0": 0, "x1": 1, "y0": answer.power, "y1": answer.power}
    axis = {"fixedrange": True, "gridcolor": "@grid", "zerolinecolor": "@grid", "rangemode": "tozero"}
    weeks = {"dtick": 7 * ((answer.curve[-1].days or 0) // 49 + 1)} if by_days else {"nticks": 5}
    return {
        "data": [line, {"x": [chosen], "y": [nearest.power], "mode": "markers", "marker": dot, "hoverinfo": "skip"}],
        "layout": {
            **layout(l=44, r=12, t=6, b=42),
            "hovermode": "closest",
            "xaxis": {
                **axis,
                **weeks,
                "showgrid": False,
                "title": {"text": "Days" if by_days else "Users", "font": {"size": 13}},
            },
            "yaxis": {**axis, "range": [0, 1.05], "tickformat": ".0%", "dtick": 0.2, "ticklabelstandoff": 4},
            "shapes": [{**goal, "type": "line", "line": {"color": "@muted", "width": 1, "dash": "4px,3px"}}],
        },
    }
