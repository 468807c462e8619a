"""From users' sums to the moments of one metric: capping, and the covariates to adjust by."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.stats.moments import Floats, Moments

# A rate from this many searches gets half weight. It is about right for users whose rates have a deviation of 0.2.
_PRIOR_SEARCHES = 4


@dataclass(frozen=True)
class History:
    """What each user did before the treatment could touch them. All zeros for a new user."""

    searches: Floats
    clicked: Floats
    satisfied: Floats
    sessions: Floats
    # From the user's entry into the scope (first exposure, or first triggered search) to the end of the data.
    days_left: Floats


def covariates(history: History) -> dict[str, Floats]:
    """Those that serve every metric.

    A user moves a ratio by how far their own rate is from the mean, times how much they search. So these are the
    parts of a shrunken rate, alone for the visit that brought the user in, and times the visits still to expect.
    """
    weight = 1 / (history.searches + _PRIOR_SEARCHES)
    rates = {
        "experience": history.searches * weight,
        "clicked_share": history.clicked * weight,
        "satisfied_share": history.satisfied * weight,
    }
    activity = (history.sessions + 1) * history.days_left
    return {**rates, "activity": activity, **{f"{name}_by_activity": rate * activity for name, rate in rates.items()}}


def observe(numerator: Floats, denominator: Floats, adjust_by: Mapping[str, Floats], cap: float | None) -> Moments:
    """`adjust_by` has the shared covariates and, where it is known, the metric's own past as `past_*`."""
    columns = {"numerator": numerator, "denominator": denominator, **adjust_by}
    if cap is not None:
        # An uncapped past would bring the heavy tail back in through the adjustment.
        columns |= {
            name: np.clip(columns[name], -cap, cap) for name in columns.keys() & {"numerator", "past_numerator"}
        }
    return Moments.from_columns(columns)
