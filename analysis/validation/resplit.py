"""A/A tests: the same users are dealt into two arms again and again, and compared as an experiment's would be."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.evidence import Observed
from analysis.stats import quantiles
from analysis.stats.adjustment import adjusted
from analysis.stats.estimates import ALPHA, Estimate, Unavailable, difference
from analysis.stats.guards import Arm, guarded
from analysis.stats.moments import Floats, Moments
from analysis.validation.report import AATests, Status

SPLITS = 1000
GROUPS = 1000
BINS = 20
# A sound metric falls outside its tolerance once in a thousand checks.
TOLERANCE_Z = 3.29
# How far the false-positive rate moves with the logarithm of the variance: z times the normal density, at 1.96.
RATE_PER_VARIANCE = 0.1146
# Luck is the variance of that logarithm from one data set to the next. Users move in fixed groups, which gives this.
GROUP_LUCK = 2 / GROUPS
# A quantile's variance also rests on the gaps between the few values near it. In simulations, that adds about this
# much over the root of n p (1 - p).
GAP_LUCK = 1 / 3

# One row a split and one column a group: whether it is in the treatment.
Deals = NDArray[np.bool_]
Arms = Sequence[Estimate | None]


def deal(treatment_share: float) -> Deals:
    return np.random.default_rng(0).random((SPLITS, GROUPS)) < treatment_share


def check_ratio(groups: Observed, rate: bool, treatment_share: float) -> AATests:
    deals = deal(treatment_share)
    sides = (zip(merged(groups.moments, side), side @ groups.users_with_event, strict=True) for side in (~deals, deals))
    splits = (_ratio_arms(control, treatment, rate) for control, treatment in zip(*sides, strict=True))
    return _summarise(splits, treatment_share, GROUP_LUCK)


def _ratio_arms(control: tuple[Moments, int], treatment: tuple[Moments, int], rate: bool) -> Arms:
    first, second = adjusted([control[0], treatment[0]])
    return guarded(Arm(first, *control), Arm(second, *treatment), rate) if first and second else (first, second)


def check_quantile(values: Floats, users: NDArray[np.uint64], p: float, treatment_share: float) -> AATests:
    luck = GROUP_LUCK + GAP_LUCK / math.sqrt(max(values.size * p * (1 - p), 1))
    return _summarise(quantile_arms(values, users, p, deal(treatment_share)), treatment_share, luck)


def merged(groups: Sequence[Moments], chosen: Deals) -> Iterator[Moments]:
    """The sum of each row's groups. Moments about one centre simply add, so all rows take one matrix product."""
    whole, weights = sum(groups[1:], groups[0]), chosen.astype(np.float64)
    counts = np.array([group.count for group in groups])
    gaps = np.array([group.means for group in groups]) - whole.means
    sums = counts[:, None] * gaps
    products = np.array([group.scatter for group in groups]) + sums[:, :, None] * gaps[:, None, :]
    for count, total, product in zip(weights @ counts, weights @ sums, np.tensordot(weights, products, 1), strict=True):
        shift = total / max(count, 1)
        means, scatter = whole.means + shift, product - np.outer(total, shift)
        # A column that is constant in this arm must stay exactly so, as it would if its users were summed directly.
        constant = scatter.diagonal() <= 1e-10 * product.diagonal()
        scatter[constant, :] = scatter[:, constant] = 0
        means[constant & (abs(means) <= 1e-10 * abs(whole.means))] = 0
        yield Moments(whole.names, round(count), means, scatter)


def quantile_arms(values: Floats, users: NDArray[np.uint64], p: float, deals: Deals) -> Iterator[Arms]:
    """`values` are sorted, and `users` has each one's user."""
    ids, owners = np.unique(users, return_inverse=True)
    groups, sizes = (ids % GROUPS).astype(np.intp), np.bincount(owners)

    def estimate(inside: NDArray[np.bool_]) -> Estimate | None:
        kept = np.flatnonzero(inside[owners])
        if not kept.size:
            return None
        own = values[kept]
        value = _at_rank(own, p)
        counts = np.bincount(owners[kept[own <= value]], minlength=ids.size)
        below = Moments.from_columns({"numerator": counts[inside], "denominator": sizes[inside]})
        ranks = quantiles.bracket(below, p)
        return quantiles.estimate(value, ranks and (_at_rank(own, ranks[0]), _at_rank(own, ranks[1])), below.count)

    return ([estimate(~treated[groups]), estimate(treated[groups])] for treated in deals)


def _at_rank(ordered: Floats, share: float) -> float:
    place, part = divmod(share * (ordered.size - 1), 1)
    low, high = ordered[int(place)], ordered[min(int(place) + 1, ordered.size - 1)]
    return float(low + part * (high - low))


def _summarise(splits: Iterable[Arms], treatment_share: float, luck: float) -> AATests:
    p_values, reasons = [], Counter[str]()
    for control, treatment in splits:
        if isinstance(outcome := _p_value(control, treatment), Unavailable):
            reasons[outcome.reason] += 1
        else:
            p_values.append(outcome)
    if len(p_values) < reasons.total():
        return AATests(treatment_share, "unavailable", len(p_values), unavailable=reasons.most_common(1)[0][0])
    rate = float(np.mean(np.array(p_values) < ALPHA))
    low, high = _tolerance(len(p_values), luck)
    status: Status = "too_many" if rate > high else "too_few" if rate < low else "ok"
    histogram = np.histogram(p_values, BINS, (0, 1))[0].tolist()
    return AATests(treatment_share, status, len(p_values), rate, (low, high), histogram)


def _p_value(control: Estimate | None, treatment: Estimate | None) -> float | Unavailable:
    if control is None or treatment is None:
        return Unavailable("too little of what it needs is logged")
    if control.variance is None or treatment.variance is None:
        return Unavailable("an arm has too few values to give an interval")
    effect = difference(control, treatment)
    return effect if isinstance(effect, Unavailable) else effect.p_value


def _tolerance(tests: int, luck: float) -> tuple[float, float]:
    """The binomial's, widened for the luck that all splits of one data set share."""
    half = TOLERANCE_Z * math.sqrt(ALPHA * (1 - ALPHA) / tests + RATE_PER_VARIANCE**2 * luck)
    return max(ALPHA - half, 0), ALPHA + half
