"""What the checks share: their level, and how they write numbers."""

from collections.abc import Iterable

from analysis.evidence import Evidence
from analysis.stats.sample_ratio import ONE_LOOK_P, REPEATED_LOOKS_P

SMALLEST_P = 0.000001


def level(evidence: Evidence) -> float:
    return REPEATED_LOOKS_P if evidence.cutoff else ONE_LOOK_P


def p_text(p_value: float) -> str:
    if p_value < SMALLEST_P:
        return f"p < {SMALLEST_P:f}"
    return "p = " + f"{float(f'{p_value:.2g}'):.7f}".rstrip("0").rstrip(".")


def by_arm(variants: Iterable[str], values: Iterable[float], style: str = ",") -> str:
    return ", ".join(f"{variant} {value:{style}}" for variant, value in zip(variants, values, strict=True))


def users(count: int) -> str:
    return "1 user" if count == 1 else f"{count:,} users"
