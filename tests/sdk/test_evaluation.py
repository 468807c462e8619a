import pytest

from tiebreak_sdk import Assignment, Definitions

# Under this seed, "u1" is in bucket 2739 and "123" in 7542: see the vectors in test_hashing.py.
SEED = "0123456789abcdef"


def definitions(**ranges):
    variants = [{"key": key, "params": {"name": key}, "range": span} for key, span in ranges.items()]
    return Definitions({"experiments": [{"key": "ranker", "seed": SEED, "variants": variants}]})


def test_a_range_holds_its_start_and_not_its_end():
    assert definitions(a=[0, 2739], b=[2739, 2740]).assign("ranker", "u1") == Assignment("b", 2739, {"name": "b"})
    assert definitions(a=[0, 2739], b=[2740, 9000]).assign("ranker", "u1") is None


def test_only_the_experiments_that_the_user_is_in_are_returned():
    running = definitions(a=[0, 1000], b=[7000, 8000])
    assert running.assign_all(123) == {"ranker": Assignment("b", 7542, {"name": "b"})}
    assert running.assign_all("u1") == running.assign_all(123, []) == running.assign_all(123, ["unknown"]) == {}


def test_an_empty_id_is_an_error_even_when_nothing_is_running():
    with pytest.raises(ValueError, match="user id"):
        Definitions({"experiments": []}).assign_all("")
    with pytest.raises(ValueError, match="user id"):
        definitions(a=[0, 10_000]).assign("ranker", None)
