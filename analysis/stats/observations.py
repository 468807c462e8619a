"""From users' sums to the moments of one metric: capping, and the covariates to adjust by."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.stats.moments import Floats, Moments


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
    """Those that serve every metric."""
    weight = 1 / (history.searches + 4)
    return {
        "searches": history.searches,
        "satisfied": history.satisfied,
        "experience": history.searches * weight,
        "satisfied_share": history.satisfied * weight,
        "days_left": history.days_left,
    }


def observe(numerator: Floats, denominator: Floats, adjust_by: Mapping[str, Floats], cap: float | None) -> Moments:
    """`adjust_by` has the shared covariates and, where it is known, the metric's own past as `past_*`."""
    capped = numerator if cap is None else np.clip(numerator, -cap, cap)
    return Moments.from_columns({"numerator": capped, "denominator": denominator, **adjust_by})
