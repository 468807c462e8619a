"""Which buckets each variant gets."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

from tiebreak_sdk import BUCKETS


def bucket_ranges(weights: Sequence[float], traffic: float) -> list[tuple[int, int]]:
    """Each variant's `[start, end)` at this percentage of the traffic.

    The weights alone divide all the buckets into slots, and a variant fills its slot from the start. More traffic
    therefore only moves each end, and nobody changes variant.
    """
    totals = list(accumulate(map(Fraction, weights), initial=Fraction(0)))
    edges = [round(BUCKETS * total / totals[-1]) for total in totals]
    return [(start, start + round((end - start) * traffic / 100)) for start, end in pairwise(edges)]
