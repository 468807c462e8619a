import json
from collections import Counter

import pytest
from scipy import stats

from tiebreak_sdk import BUCKETS, bucket, user_key

# The chance that a statistical test here fails for a perfect hash.
ALPHA = 0.001

# From the `hash` function of GrowthBook's JavaScript SDK, at version 2, with the seed 0123456789abcdef.
FROZEN = {
    "123": 7542,
    "u1": 2739,
    "0123": 7271,
    "user@example.com": 815,
    "José": 3690,
    "Ünal": 9923,
    "用户7": 3972,
    "Ελένη": 6588,
    "🙂": 4104,
    "a🙂b": 5791,
}


@pytest.mark.parametrize(("user_id", "expected"), FROZEN.items())
def test_frozen_vectors(user_id, expected):
    assert bucket("0123456789abcdef", user_id) == expected


def test_growthbooks_version_2_cases(public_data):
    cases = json.loads((public_data("growthbook") / "cases.json").read_text())["hash"]
    expected = {(seed, user_id): share for seed, user_id, version, share in cases if version == 2}
    assert expected
    assert {case: bucket(*case) / BUCKETS for case in expected} == expected


@pytest.mark.parametrize("shape", ["{}", "user-{:08}", "用户{}"])
def test_single_buckets_are_uniform(shape):
    counts = Counter(bucket("0123456789abcdef", shape.format(n)) for n in range(100_000))
    assert stats.chisquare([counts[number] for number in range(BUCKETS)]).pvalue > ALPHA


def test_sequential_ids_are_uniform_and_independent_between_seeds():
    pairs = Counter(
        (bucket("0123456789abcdef", str(n)) // 1000, bucket("0123456789abcdee", str(n)) // 1000) for n in range(50_000)
    )
    assert stats.chisquare([pairs[a, b] for a in range(10) for b in range(10)]).pvalue > ALPHA


def test_a_number_is_its_text():
    assert (user_key(123), user_key(0), user_key("0123")) == ("123", "0", "0123")


@pytest.mark.parametrize("user_id", ["", "  ", None, True, 1.5, ["u"]])
def test_a_missing_id_is_an_error(user_id):
    with pytest.raises(ValueError, match="user id"):
        user_key(user_id)
