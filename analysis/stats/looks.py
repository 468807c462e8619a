"""Apart from the mathematics, so that reading a stored result needs no SciPy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Look:
    """A group-sequential look, with all that the next one needs to know of the earlier ones."""

    # The share of the plan that has been used, and the amount of data, in any unit.
    spent: float
    information: float
    boundary: float
    # For each cell of z, the chance that a path which is there now has crossed no earlier boundary.
    uncrossed: tuple[float, ...]
