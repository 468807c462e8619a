"""P-values adjusted for the number of comparisons. Each result is in the order given."""

from collections.abc import Sequence


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down method, which bounds the chance of any false finding."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(_ascending(p_values)):
        adjusted[place] = floor = max(floor, min(1.0, float(p_values[place]) * (len(p_values) - rank)))
    return adjusted


def false_discovery(p_values: Sequence[float]) -> list[float]:
    """Benjamini and Hochberg's method, which bounds the expected share of findings that are false."""
    adjusted, ceiling = [1.0] * len(p_values), 1.0
    for rank, place in reversed(list(enumerate(_ascending(p_values), 1))):
        adjusted[place] = ceiling = min(ceiling, float(p_values[place]) * len(p_values) / rank)
    return adjusted


def _ascending(p_values: Sequence[float]) -> list[int]:
    return sorted(range(len(p_values)), key=p_values.__getitem__)
