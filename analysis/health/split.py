"""The sample ratio, and where a mismatch comes from."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from analysis.evidence import Evidence
from analysis.health.common import by_arm, level
from analysis.presentation.numbers import p_text
from analysis.result import Check, SampleRatio, SampleSlice
from analysis.stats.sample_ratio import ONE_LOOK_P, mismatched, pearson, same_shares_p, sample_ratio_p
from assignment.plan import Plan

# Users whose p-value is above this look as they should.
UNREMARKABLE_P = 0.01


def sample_ratio(evidence: Evidence, plan: Plan, triggered: bool) -> SampleRatio:
    split = list(plan.split.values())
    among = evidence.triggered_users if triggered else None
    tested = [evidence.users, among] if among else [evidence.users]
    suspect = any(mismatched(counts, split, ONE_LOOK_P) for counts in tested)
    return SampleRatio(
        p_value=sample_ratio_p(evidence.users, split),
        passed=not (suspect and any(mismatched(counts, split, level(evidence)) for counts in tested)),
        expected={variant: share / sum(split) for variant, share in plan.split.items()},
        triggered_p_value=sample_ratio_p(among, split) if among else None,
        breakdown=list(_breakdown(evidence, plan, among)) if suspect else [],
    )


def sample_ratio_checks(evidence: Evidence, plan: Plan, srm: SampleRatio) -> list[Check]:
    if srm.p_value is None:
        return [Check("sample_ratio", True, "No user has been exposed yet.")]
    split, bar = list(plan.split.values()), ONE_LOOK_P if srm.passed else level(evidence)
    expected = " / ".join(f"{100 * share:.3g}%" for share in srm.expected.values())
    among = evidence.triggered_users
    if mismatched(evidence.users, split, bar):
        found = f"{by_arm(plan.split, evidence.users)}, where {expected} was expected ({p_text(srm.p_value)})"
        message = f"The arms do not have their expected shares of users: {found}. {_where_to_look(evidence, plan)}"
    elif among and srm.triggered_p_value is not None and mismatched(among, split, bar):
        found = f"{by_arm(plan.split, among)}, where {expected} was expected ({p_text(srm.triggered_p_value)})"
        message = (
            f"The arms do not have their expected shares of triggered users: {found}. All users together are balanced, "
            "so check that every arm logs the trigger in the same way, and that it does not depend on what users did."
        )
    else:
        return [Check("sample_ratio", True, f"The arms have their expected shares of users ({p_text(srm.p_value)}).")]
    if srm.passed:
        return [Check("sample_ratio_drift", False, f"{message} Over many refreshes, chance can still explain this.")]
    return [Check("sample_ratio", False, message)]


def _breakdown(evidence: Evidence, plan: Plan, triggered: list[int] | None) -> Iterator[SampleSlice]:
    def piece(by: Literal["day", "segment", "step"], label: str, counts: list[int]) -> SampleSlice:
        p_value = sample_ratio_p(counts, list(plan.split.values()))
        return SampleSlice(by, label, dict(zip(plan.split, counts, strict=True)), p_value)

    for step, counts in evidence.users_by_step.items():
        yield piece("step", step, counts)
    if triggered:
        yield piece("step", "with a triggered search", triggered)
    for day, counts in sorted(evidence.users_by_day.items()):
        yield piece("day", day.isoformat(), counts)
    for (attribute, value), counts in sorted(evidence.users_by_segment.items()):
        yield piece("segment", f"{attribute} = {value}", counts)


def _where_to_look(evidence: Evidence, plan: Plan) -> str:
    if empty := [variant for variant, count in zip(plan.split, evidence.users, strict=True) if not count]:
        return f"Nobody counts in {', '.join(empty)}: check that its exposures are logged, and under that name."
    return (
        _guilty_step(evidence, plan)
        or _guilty_slice(evidence, plan)
        or "No one day, segment or cleaning step accounts for it: check that the expected split is the one that was "
        "used, and that every arm logs its exposures at the same point."
    )


def _guilty_step(evidence: Evidence, plan: Plan) -> str | None:
    """The step that did the most to unbalance users who began balanced."""
    steps, split = list(evidence.users_by_step.items()), list(plan.split.values())
    if len(steps) < 2 or _remarkable(steps[0][1], split):
        return None
    removed = {step: _less(before, after) for (_, before), (step, after) in pairwise(steps)}
    step = max(removed, key=lambda step: pearson(removed[step], split))
    if not _remarkable(removed[step], split):
        return None
    return (
        f"They were balanced before the cleaning step “{step}”, which removed {by_arm(plan.split, removed[step])}: "
        "check why it meets one arm more than another."
    )


def _guilty_slice(evidence: Evidence, plan: Plan) -> str | None:
    """The most lopsided slice that is unlike the other users, and without which they are balanced."""
    split = list(plan.split.values())
    slices = dict(_periods(evidence))
    slices |= {f"with {name} = {value}": counts for (name, value), counts in evidence.users_by_segment.items()}
    suspects = {
        words: counts
        for words, counts in slices.items()
        if not _remarkable(rest := _less(evidence.users, counts), split)
        and same_shares_p(counts, rest) < UNREMARKABLE_P / len(slices)
    }
    if not suspects:
        return None
    words = max(suspects, key=lambda words: pearson(suspects[words], split))
    return (
        f"It is concentrated in users {words} ({by_arm(plan.split, suspects[words])}), and the rest are balanced: "
        "check what was different in how they were assigned or logged."
    )


def _periods(evidence: Evidence) -> Iterator[tuple[str, list[int]]]:
    """Each day, and the days on either side of it: a fault often starts with one release or ends with one."""
    days = sorted(evidence.users_by_day.items())
    so_far = [0] * len(evidence.users)
    for day, counts in days:
        yield f"first exposed on {day}", counts
        before, so_far = so_far, [sum(pair) for pair in zip(so_far, counts, strict=True)]
        if days[0][0] < day < days[-1][0]:
            yield f"first exposed from {day} on", _less(evidence.users, before)
            yield f"first exposed up to {day}", so_far


def _less(counts: Sequence[int], part: Sequence[int]) -> list[int]:
    return [max(count - some, 0) for count, some in zip(counts, part, strict=True)]


def _remarkable(counts: Sequence[int], split: Sequence[float]) -> bool:
    return mismatched(counts, split, UNREMARKABLE_P)
