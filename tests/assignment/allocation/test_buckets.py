from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from assignment.allocation import buckets

percentages = st.floats(0.01, 100)


def bucket_ranges(weights, traffic):
    return [buckets.fill(slot, traffic) for slot in buckets.slots(weights)]


def test_worked_cases():
    assert bucket_ranges([1, 1, 1], 100) == [(0, 3333), (3333, 6667), (6667, 10_000)]
    assert bucket_ranges([90, 10], 20) == [(0, 1800), (9000, 9200)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(1e-9, 1e300), min_size=2, max_size=20), percentages, percentages)
def test_a_ramp_only_moves_the_ends_and_ranges_never_overlap(weights, one, other):
    before, after = (bucket_ranges(weights, traffic) for traffic in sorted([one, other]))
    assert all(old[0] == new[0] <= old[1] <= new[1] for old, new in zip(before, after, strict=True))
    assert all(left[1] <= right[0] for left, right in pairwise(after))
    assert sum(end - start for start, end in bucket_ranges(weights, 100)) == 10_000


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 200), min_size=4, max_size=4), percentages)
def test_a_new_range_keeps_as_many_old_buckets_as_a_search_of_its_slot_finds(edges, traffic):
    slot, old = sorted(edges[:2]), sorted(edges[2:])
    start, end = buckets.fill(slot, traffic, old[0])
    kept = {
        first: len(set(range(*old)) & set(range(first, first + end - start)))
        for first in range(slot[0], slot[1] - (end - start) + 1)
    }
    assert kept[start] == max(kept.values())
