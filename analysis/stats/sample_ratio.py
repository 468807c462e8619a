"""Whether the arms have the shares of users that the split promised."""

import math
from collections.abc import Sequence

from scipy.special import chdtrc

# A file is tested once. A running experiment is tested at every refresh, where 0.001 would call 4% of healthy
# experiments invalid at some hour of four weeks.
ONE_LOOK_P = 0.001
REPEATED_LOOKS_P = 0.0001
FEW_EXPECTED = 100


def sample_ratio_p(counts: Sequence[int], split: Sequence[float]) -> float | None:
    """Pearson's chi-square test, in which an arm with no users counts too. None when nobody was exposed."""
    return float(chdtrc(len(counts) - 1, pearson(counts, split))) if sum(counts) else None


def same_shares_p(one: Sequence[int], other: Sequence[int]) -> float:
    """Pearson's test that two groups of users are split alike, whatever that split is."""
    totals = [sum(pair) for pair in zip(one, other, strict=True)]
    return float(chdtrc(len(totals) - 1, pearson(one, totals) + pearson(other, totals)))


def pearson(counts: Sequence[int], split: Sequence[float]) -> float:
    pairs = zip(counts, _expected(counts, split), strict=True)
    return sum((count - due) ** 2 / due for count, due in pairs if due)


def mismatched(counts: Sequence[int], split: Sequence[float], level: float) -> bool:
    p_value = sample_ratio_p(counts, split)
    if p_value is None or p_value >= level:
        return False
    expected = _expected(counts, split)
    if min(expected) >= FEW_EXPECTED:
        return True
    # Pearson's tail is too thin for a small arm: the first two users of a 90/10 split both land in it once in a
    # hundred times, with p = 0.00002. So the likelihood-ratio test must agree.
    deviance = 2 * sum(count * math.log(count / due) for count, due in zip(counts, expected, strict=True) if count)
    return bool(chdtrc(len(counts) - 1, deviance) < level)


def _expected(counts: Sequence[int], split: Sequence[float]) -> list[float]:
    scale = sum(counts) / sum(split)
    return [share * scale for share in split]
