"""Evidence with exactly the stated rates, so that each expected verdict can be worked out."""

from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np

from analysis.evidence import Evidence, Observed
from analysis.judge import judge
from analysis.result import Result
from analysis.stats.moments import Moments
from assignment.metrics import BUILT_IN
from assignment.plan import Guardrail, Plan

START = datetime(2026, 1, 5, tzinfo=UTC)
PRIMARY, GUARD = "satisfied_click_rate", "session_success_rate"


def plan_of(*secondary, **changes):
    metrics = tuple(BUILT_IN[key] for key in (PRIMARY, GUARD, *secondary))
    defaults = {"split": {"a": 1, "b": 1}, "metrics": metrics, "guardrails": (Guardrail(GUARD),), "started_at": START}
    return Plan(experiment="test", **defaults | changes)


def arm(count, mean, variance, denominator=1):
    scatter = np.array([[variance * max(count - 1, 0), 0], [0, 0]], dtype=float)
    return Moments(("numerator", "denominator"), count, np.array([mean, denominator], dtype=float), scatter)


def rates(users, *values):
    """One trial a user, so a difference near 50% has the standard error sqrt(0.5 / users)."""
    arms = list(zip(users if isinstance(users, list) else [users] * len(values), values, strict=True))
    return Observed([arm(count, p, p * (1 - p)) for count, p in arms], [round(count * p) for count, p in arms])


def scope(users, primary=(0.5, 0.5), guard=None, **others):
    guard = guard or (0.5,) * len(primary)
    found = {PRIMARY: primary, GUARD: guard, **others}
    return {key: value if isinstance(value, Observed) else rates(users, *value) for key, value in found.items()}


def evidence_of(everything, day=None, user=None, search=None, later=None, **more):
    scopes = {"all": everything, "user": user, "search": search, "later": later}
    cutoff = None if day is None else START + timedelta(days=day)
    return Evidence(
        users=[moments.count for moments in everything[PRIMARY].moments],
        observed={name: found for name, found in scopes.items() if found},
        **{"cutoff": cutoff, "first_exposure": START} | more,
    )


def judged(evidence, plan=None, previous=None):
    """Through JSON, as a snapshot is. NaN and infinity become null there, and so fail the comparison."""
    result = judge(evidence, plan or plan_of(), previous)
    stored = msgspec.json.decode(msgspec.json.encode(result), type=Result)
    assert stored == result
    return stored


def decision(result, variant="b"):
    return result.verdicts[variant].decision
