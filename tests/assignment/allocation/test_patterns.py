import re

import pytest

from assignment.allocation import targeting


def check(pattern):
    return targeting.checked({"app": {"$regex": pattern}})


@pytest.mark.parametrize(
    "pattern",
    [
        r"^[0-9]+\.[0-9]+\.[0-9]+$",
        r"@example\.com$",
        "^(de|at|ch)-[A-Z]{2}$",
        ".*[Mm]obile.*",
        "^a.*b.*c",
        "(?:é|ü)?x",
        r"[^\]/-]+",
    ],
)
def test_everyday_patterns_are_accepted(pattern):
    assert check(pattern) == {"app": {"$regex": pattern}}
    re.compile(pattern)


# Unicode in Python but ASCII in JavaScript; missing from one of them; or a literal in one and syntax in another.
@pytest.mark.parametrize(
    "pattern",
    [
        r"\d",
        r"\w+",
        r"[\s]",
        r"\bx",
        "(?i)x",
        "(?P<n>x)",
        r"\p{L}",
        "[[:alpha:]]",
        r"x\z",
        "x{,3}",
        "[]a]",
        "[^]a]",
        "😀+",
        "^*",
        "[a&&b]",
    ],
)
def test_what_the_engines_read_differently_is_refused(pattern):
    with pytest.raises(ValueError, match="alike"):
        check(pattern)


@pytest.mark.parametrize(
    "pattern",
    [
        "(a+)+$",
        "(a|a)*b",
        "(a|aa){1,40}b",
        "a*a*a*b",
        ".*a.*b",
        "a?" * 30 + "a" * 30,
        "(a|a)" * 30 + "b",
        ".{0,900}.*x",
    ],
)
def test_patterns_that_can_backtrack_for_long_are_refused(pattern):
    with pytest.raises(ValueError, match="very long"):
        check(pattern)
