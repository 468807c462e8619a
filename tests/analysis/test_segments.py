import numpy as np
import pytest
from scipy import stats

from analysis.evidence import Evidence
from analysis.segments import segmentations
from analysis.stats.moments import Moments
from assignment.plan import Plan

PLAN = Plan(experiment="e", split={"old": 1, "new": 1})


def split(segments):
    moments = {
        key: [Moments.from_columns({"numerator": arm, "denominator": np.ones(len(arm))}) for arm in arms]
        for key, arms in segments.items()
    }
    evidence = Evidence(users=[0, 0], observed={}, segments={"all": {"satisfied_click_rate": moments}})
    return segmentations(evidence, PLAN, "all", 0.05)


def arms(rng, users, lift):
    return [rng.binomial(1, 0.4, users), rng.binomial(1, 0.4 + lift, users)]


def test_a_planted_difference_is_found_and_small_segments_stay_out():
    rng = np.random.default_rng(0)
    mobile = arms(rng, 5000, 0.1)
    (found,) = split(
        {("device", "mobile"): mobile, ("device", "desktop"): arms(rng, 4000, 0), ("device", "tv"): arms(rng, 20, 0.5)}
    )
    assert found.differs
    assert [(row.segment, row.significant) for row in found.rows] == [
        ("mobile", True),
        ("desktop", False),
        ("tv", False),
    ]
    assert found.rows[0].ci == pytest.approx(stats.ttest_ind(*mobile[::-1], equal_var=False).confidence_interval())
    assert found.rows[2].unavailable == "under 100 users in an arm"


def test_one_effect_everywhere_is_rarely_called_different():
    rng = np.random.default_rng(0)
    keys = [(attribute, size) for attribute in "abcde" for size in (100, 400, 1500)]
    runs = [split({(name, str(size)): arms(rng, size, 0.08) for name, size in keys}) for _ in range(200)]
    # Five uncorrected tests would call 23%.
    assert sum(any(each.differs for each in run) for run in runs) <= stats.binom.ppf(0.999, 200, 0.05)


def test_a_small_arm_with_few_events_is_tested_with_the_pooled_variance():
    big, small = np.arange(1800) < 180, np.arange(200) < 12
    (found,) = split({("device", name): [big, small] for name in ("mobile", "desktop")})
    assert stats.ttest_ind(big * 1.0, small * 1.0, equal_var=False).pvalue < 0.05
    assert found.rows[0].p_value == pytest.approx(stats.ttest_ind(big * 1.0, small * 1.0).pvalue, rel=0.02)
    assert not found.rows[0].significant
