from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from assignment.allocation import bucket_ranges

percentages = st.floats(0.01, 100)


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
