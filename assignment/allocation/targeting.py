"""What targeting may say about a user, beyond being a well-formed condition."""

from typing import Any

from assignment.allocation import patterns
from assignment.conditions import parse


def checked(condition: dict[str, Any] | None) -> dict[str, Any] | None:
    for field, op, value in parse(condition or {}):
        if "." in field:
            raise ValueError(f"{field}: GrowthBook's clients read a dot as a path. Name the attribute without one.")
        if op == "$regex":
            try:
                patterns.check(value)
            except ValueError as error:
                raise ValueError(f"{field}: {error}") from None
    return condition or None


def alike(one: dict[str, Any] | None, other: dict[str, Any] | None) -> bool:
    """Whether they differ only in spelling, such as the order of clauses or values."""
    return _meaning(one) == _meaning(other)


def _meaning(condition: dict[str, Any] | None) -> dict[tuple[str, str], set[Any]]:
    # To Python, True is 1.
    return {
        (clause.field, clause.op): {(isinstance(value, bool), value) for value in clause.values}
        for clause in parse(condition or {})
    }
