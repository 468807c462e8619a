"""The arithmetic of bucket ranges. A range holds its start and not its end."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

from tiebreak_sdk import BUCKETS

Range = tuple[int, int]
Ranges = Iterable[Sequence[int]]


def slots(weights: Sequence[float]) -> list[Range]:
    """All the buckets, divided by weight. A variant stays inside its slot, so it always has room to ramp."""
    totals = list(accumulate(map(Fraction, weights), initial=Fraction(0)))
    return list(pairwise(round(BUCKETS * total / totals[-1]) for total in totals))


def fill(slot: Sequence[int], traffic: float, near: int = 0) -> Range:
    """This percentage of the slot, starting as near as it can to `near`.

    With the old start as `near`, the new range shares as many buckets with the old one as any range in the slot could.
    """
    first, end = slot
    count = round((end - first) * traffic / 100)
    start = min(max(near, first), end - count)
    return start, start + count


def size(ranges: Ranges) -> int:
    return sum(end - start for start, end in ranges)


def members(ranges: Ranges) -> list[int]:
    return [bucket for start, end in ranges for bucket in range(start, end)]


def runs(buckets: Iterable[int]) -> list[Range]:
    """The ranges that `members` would turn into these buckets, in this order."""
    found: list[Range] = []
    for bucket in buckets:
        start = found.pop()[0] if found and found[-1][1] == bucket else bucket
        found.append((start, bucket + 1))
    return found


def for_traffic(traffic: float) -> int:
    return round(BUCKETS * traffic / 100)


def as_traffic(count: int) -> float:
    return 100 * count / BUCKETS


def percent(count: int) -> str:
    return f"{as_traffic(count):g}%"


def spell(ranges: Ranges) -> str:
    return ", ".join(f"{start:,}–{end - 1:,}" for start, end in ranges if start < end)
