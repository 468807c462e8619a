import numpy as np
import pytest
from scipy import stats

from analysis.stats.sample_ratio import ONE_LOOK_P, REPEATED_LOOKS_P, mismatched, same_shares_p


def test_same_shares_is_scipys_contingency_test():
    table = [[120, 80, 45], [300, 310, 150]]
    assert same_shares_p(*table) == pytest.approx(stats.chi2_contingency(table).pvalue)


def test_a_few_users_in_a_small_arm_are_no_mismatch():
    # Worked out: two of two has the chance 0.01, and eight of eight 1e-8.
    assert not mismatched([0, 2], [90, 10], ONE_LOOK_P)
    assert mismatched([0, 8], [90, 10], REPEATED_LOOKS_P)


@pytest.mark.parametrize(("looks", "share"), [(28, 0.5), (672, 0.5), (672, 0.1)])
def test_healthy_experiments_are_rarely_mismatched_at_any_look(looks, share):
    """The requirement is under 1% over both tests and all looks, which a file's level would miss."""
    experiments, half = 4000, 33_600 // looks
    triggered, others = np.random.default_rng(1).binomial(half, share, (2, experiments, looks)).cumsum(axis=2)
    totals = half * np.arange(1, looks + 1)
    failed = {ONE_LOOK_P: set(), REPEATED_LOOKS_P: set()}
    for treated, total in ((triggered, totals), (triggered + others, 2 * totals)):
        # No look within three standard errors can fail, so only the rest are tested.
        for run, look in np.argwhere((treated - share * total) ** 2 > 9 * total * share * (1 - share)):
            counts = [int(total[look] - treated[run, look]), int(treated[run, look])]
            for level, runs in failed.items():
                if run not in runs and mismatched(counts, [1 - share, share], level):
                    runs.add(run)
    assert len(failed[REPEATED_LOOKS_P]) / experiments < 0.01 < len(failed[ONE_LOOK_P]) / experiments
