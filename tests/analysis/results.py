"""Made-up results for the presentation's tests."""

from datetime import date, timedelta

from msgspec.structs import replace

from analysis.result import Check, DataCounts, MetricRow, Relative, Result, SampleRatio, TrendPoint, Verdict
from assignment.metrics import BUILT_IN


def row(metric, control_value, delta, half_width, *, role="secondary", variant="treatment", **changes):
    made = MetricRow(
        metric=metric,
        variant=variant,
        scope="all",
        role=role,
        control_value=control_value,
        value=control_value + delta,
        control_count=120_400,
        count=119_850,
        delta=delta,
        ci=(delta - half_width, delta + half_width),
        relative=Relative(delta=delta / control_value),
        significant=abs(delta) > half_width,
    )
    return replace(made, **changes)


def rows(variant):
    guardrail = {"role": "guardrail", "margin": 0.01, "variant": variant}
    return [
        row("reformulation_rate", 0.18, -0.008, 0.004, **guardrail),
        row("satisfied_click_rate", 0.41, 0.012, 0.006, role="primary", variant=variant),
        row("abandonment_rate", 0.3, 0.004, 0.007, **guardrail),
        row("click_rate", 0.62, 0.02, 0.005, variant=variant),
        row("time_to_first_click", 8.4, 0.31, 0.12, variant=variant),
        MetricRow(
            metric="latency_p95", variant=variant, scope="all", role="secondary", unavailable="No latency was logged"
        ),
    ]


def trend(variant):
    return [
        TrendPoint(
            metric="satisfied_click_rate",
            variant=variant,
            day=date(2026, 3, 1) + timedelta(days),
            control_value=0.41,
            value=0.422,
            delta=0.012,
            ci=(0.012 - 0.018 / (days + 1), 0.012 + 0.018 / (days + 1)),
        )
        for days in range(3)
    ]


def result(*, variants=("treatment",), decision="keep_running", **changes):
    arms = ["control", *variants]
    fields = {
        "experiment": "ranker-v2",
        "control": "control",
        "users": dict.fromkeys(arms, 20_000),
        "srm": SampleRatio(p_value=1.0, passed=True, expected=dict.fromkeys(arms, 1 / len(arms))),
        "verdicts": {
            name: Verdict(decision=decision, reason="Abandonment is not yet shown safe.") for name in variants
        },
        "metrics": [each for name in variants for each in rows(name)],
        "health": [Check(check="sample_ratio", passed=True, message="The split is as planned.")],
        "data": DataCounts(events=500_000, duplicates=12),
        "trend": [point for name in variants for point in trend(name)],
        "definitions": BUILT_IN,
    }
    return Result(**fields | changes)
