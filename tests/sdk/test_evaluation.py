from collections import Counter

import pytest
from scipy import stats

from tests.sdk.documents import document, experiment, layer
from tiebreak_sdk import Assignment, Definitions

# The chance that a statistical test here fails for a perfect hash. The seeds are fixed, so none is flaky.
ALPHA = 0.001
USERS = [f"user-{n}" for n in range(20_000)]
HELD, REST = ("global", "held"), ("global", "rest")


def assign(user="u1", attributes=None, holdout_end=None, **fields):
    return Definitions(document(experiment(**fields), holdout_end=holdout_end)).assign("ranker", user, attributes)


def test_a_range_holds_its_start_and_not_its_end():
    inside = Assignment("b", {"name": "b"}, 2739, "split", (("ranker", "b"),))
    assert assign(ranges={"a": [0, 2739], "b": [2739, 2740]}) == inside
    assert assign(ranges={"a": [0, 2739], "dropped": [2739, 2739], "b": [2740, 9000]}) == (
        None,
        {},
        2739,
        "traffic",
        (),
    )
    assert assign(layer=layer([0, 10], [2739, 2740])).reason == assign(holdout_end=2739).reason == "split"
    assert assign(layer=layer([0, 2739], [2740, 9000])).reason == "layer"


# Each row lifts the obstacle that decided the row before, for "u1" in bucket 2739.
LADDER = [
    ({}, "b", "override", (), "override"),
    ({"overrides": {}}, None, "paused", (), "state"),
    ({"state": "rolled_out"}, None, "targeting", (), "targeting"),
    ({"attributes": {"country": "DE"}}, None, "holdout", (HELD,), "holdout"),
    ({"holdout_end": 100}, "b", "rollout", (REST,), "rollout"),
    ({"state": "running"}, None, "layer", (REST,), "layer"),
    ({"layer": layer([0, 3000])}, None, "traffic", (REST,), "traffic"),
    ({"ranges": {"a": [0, 5000]}}, "a", "split", (REST, ("ranker", "a")), "traffic"),
]


def test_the_order_of_evaluation():
    fields = {"overrides": {"u1": "b"}, "state": "paused", "targeting": {"country": "DE"}, "holdout_end": 2740}
    fields |= {"winner": "b", "layer": layer([0, 10]), "ranges": {"a": [0, 10], "b": [10, 20]}, "attributes": None}
    for change, variant, reason, exposures, last_step in LADDER:
        fields |= change
        entry = experiment(**{name: fields[name] for name in fields.keys() - {"attributes", "holdout_end"}})
        definitions = Definitions(document(entry, holdout_end=fields["holdout_end"]))
        found = definitions.assign("ranker", "u1", fields["attributes"])
        assert (found.variant, found.reason, found.exposures) == (variant, reason, exposures)
        assert found.params == ({"name": variant} if variant else {})
        assert definitions.explain("ranker", "u1", fields["attributes"])[-1].name == last_step
    assert definitions.explain("ranker", "u1", {"country": "DE"}) == [
        ("override", "no override", None),
        ("state", "running", None),
        ("targeting", "matches", None),
        ("holdout", "not held out", 2739),
        ("layer", "inside its buckets", 2739),
        ("traffic", "gets a", 2739),
    ]


def test_an_experiment_can_be_exempt_from_the_holdout():
    assert assign(holdout_end=10_000, holdout=False).exposures == (("ranker", "a"),)


def test_an_override_and_targeting_know_a_user_by_the_text_of_their_id():
    assert assign(123, overrides={"123": "a"}).variant == "a"
    assert [assign(user, targeting={"id": "123"}).variant for user in (123, "u1")] == ["b", None]


def test_all_assignments_hold_the_variants_and_each_exposure_once():
    entries = experiment("one"), experiment("two"), experiment("small", {"a": [0, 1]})
    definitions = Definitions(document(*entries, holdout_end=5000))
    found = definitions.assign_all(123)
    assert {key: each.variant for key, each in found.items()} == {"one": "b", "two": "b"}
    assert found.exposures == (REST, ("one", "b"), ("two", "b"))
    assert list(definitions.assign_all(123, None, ["two", "unknown"])) == ["two"]
    assert (definitions.assign_all("u1"), definitions.assign_all("u1").exposures) == ({}, (HELD,))
    assert definitions.assign_all(123, None, []).exposures == ()


def test_an_unknown_experiment_has_no_variant():
    assert Definitions(document()).assign("ranker", "u1") == (None, {}, None, "unknown", ())
    assert Definitions(document()).explain("ranker", "u1") == [("experiment", "not running", None)]


def test_an_empty_id_is_an_error_even_when_nothing_is_running():
    nothing = Definitions(document())
    for call in nothing.assign_all, lambda user: nothing.assign("x", user), lambda user: nothing.explain("x", user):
        with pytest.raises(ValueError, match="user id"):
            call("")


def test_experiments_split_evenly_and_independently_of_each_other_their_layer_and_the_holdout():
    one = experiment("one", seed="7c1e5a90d3b2f468", layer=layer([0, 5000], seed="7c1e5a90d3b2f469"))
    other = experiment("other", seed="7c1e5a90d3b2f46a")
    definitions = Definitions(document(one, other, holdout_end=1000, holdout_seed="7c1e5a90d3b2f46b"))
    seen = Counter(tuple(definitions.assign(key, user).variant for key in ("one", "other")) for user in USERS)
    shares = {(None, None): 0.1} | {
        (first, second): 0.9 * share * 0.5
        for first, share in [(None, 0.5), ("a", 0.25), ("b", 0.25)]
        for second in "ab"
    }
    assert seen.keys() == shares.keys()
    assert stats.chisquare([seen[cell] for cell in shares], [len(USERS) * p for p in shares.values()]).pvalue > ALPHA


def test_experiments_in_one_layer_share_no_user():
    halves = experiment("one", layer=layer([0, 4000])), experiment("other", layer=layer([4000, 10_000]))
    definitions = Definitions(document(*halves))
    assert {tuple(definitions.assign_all(user)) for user in USERS[:2000]} == {("one",), ("other",)}
