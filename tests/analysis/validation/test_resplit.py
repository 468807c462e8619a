import numpy as np
import pyarrow as pa
import pytest

from analysis.engine import connect
from analysis.evidence import Observed
from analysis.observing import observe_quantile
from analysis.stats.moments import Moments
from analysis.validation import resplit

GROUPS = resplit.GROUPS


def grouped(numerator):
    columns = np.array([numerator, np.ones(len(numerator))])
    return [Moments.of(["numerator", "denominator"], columns[:, group::GROUPS]) for group in range(GROUPS)]


def aa(numerator, share, rate=False):
    events = [int((numerator[group::GROUPS] > 0).sum()) for group in range(GROUPS)]
    return resplit.check_ratio(Observed(grouped(numerator), events), rate, share)


@pytest.mark.parametrize("users", [300, 2500])
def test_merged_groups_have_their_users_moments(users):
    """NumPy's own mean and variance, with fewer users than groups and with more."""
    values, deals = np.random.default_rng(1).normal(1e6, 1, users), resplit.deal(0.1)[:3]
    for chosen, arm in zip(deals, resplit.merged(grouped(values), deals), strict=True):
        own = values[chosen[np.arange(users) % GROUPS]]
        assert (arm.count, arm.mean("numerator")) == (own.size, pytest.approx(own.mean(), abs=1e-6))
        assert arm.covariance(["numerator"]).item() == pytest.approx(own.var(ddof=1))


def test_a_split_quantile_is_the_analysis_own():
    rng = np.random.default_rng(2)
    values, users = np.sort(rng.lognormal(size=5000)), rng.integers(1500, size=5000, dtype=np.uint64)
    deals = resplit.deal(0.5)[:1]
    with connect() as engine:
        engine.attach_table("t", pa.table({"grp": deals[0][users % GROUPS].astype(int), "usr": users, "x": values}))
        expected = observe_quantile(engine, "SELECT * FROM t", 0.9, 2).quantiles
    [arms] = resplit.quantile_arms(values, users, 0.9, deals)
    for arm, wanted in zip(arms, expected, strict=True):
        assert (arm.value, arm.variance, arm.users) == pytest.approx((wanted.value, wanted.variance, wanted.users))


def test_a_normal_mean_passes():
    tests = aa(np.random.default_rng(3).normal(size=5000), 0.1)
    assert (tests.status, sum(tests.histogram)) == ("ok", 1000)
    assert tests.histogram[0] == round(1000 * tests.false_positive_rate)


def test_a_rare_event_is_guarded_as_in_an_experiment():
    """The small arm has none of 15 converters in 0.9 ** 15 = 21% of the splits, where Welch's t is the root of 15."""
    assert aa(np.arange(3000) < 15, 0.1, rate=True).false_positive_rate < 0.05


def test_a_skewed_amount_is_guarded_on_an_uneven_split():
    values = np.random.default_rng(6).lognormal(0, 2, 3000)
    assert aa(values, 0.1).false_positive_rate < 0.05
    # Taken for a rate, it gets Welch's test.
    assert aa(values, 0.1, rate=True).status == "too_many"


def test_one_dominant_user_makes_a_metric_too_cautious():
    """That user alone sets the difference and its error, so t is always near 1."""
    tests = aa(np.append(np.random.default_rng(4).random(999), 1e6), 0.5)
    assert (tests.status, tests.false_positive_rate) == ("too_few", 0)


def test_a_constant_gives_a_reason():
    assert "variance is zero" in aa(np.full(500, 0.1), 0.5).unavailable
