"""Made-up results of an interleaving experiment, and of the A/B test that follows it."""

from datetime import date

from analysis.interleaving.result import Merging, Preference, PreferencePoint, QueryWins
from analysis.result import DataCounts, MetricRow, Result, SampleRatio, Verdict
from assignment.metrics import BUILT_IN


def preference(a="new", b="old", credit=0.06, query="red shoes"):
    clear = abs(credit) > 0.0196
    return Preference(
        a=a,
        b=b,
        impressions=40_000,
        wins_a=round(4_500 * (1 + credit)),
        wins_b=round(4_500 * (1 - credit)),
        ties=1_000,
        delta_ab=0.45 * credit,
        sign_test_p=0.003,
        effective_impressions=25_000,
        credit=credit,
        std_error=0.01,
        ci=(credit - 0.0196, credit + 0.0196),
        p_value=0.01,
        preferred=(a if credit > 0 else b) if clear else None,
        trend=[PreferencePoint(date(2026, 3, day), credit, (credit - 0.1 / day, credit + 0.1 / day)) for day in (1, 5)],
        queries=[QueryWins(query, 90, 60, 20, True), QueryWins("boots", 40, 10, 25)],
    )


def interleaved(pairs=None, decisions=None, **changes):
    merging = Merging(
        method="competitive_pairs",
        credit="satisfied_click",
        users=10_000,
        impressions=40_000,
        differing=0.6,
        slots={"old": [300, 0, 100], "new": [100, 0, 100]},
        satisfied_rate=0.4,
        satisfied_variance=0.15,
    )
    return _result(
        decisions or {"new": "ship"}, [], {}, interleaving=pairs or [preference()], merging=merging, **changes
    )


def ab_result(delta, decision="keep_running"):
    row = MetricRow(
        metric="satisfied_click_rate",
        variant="new",
        scope="all",
        role="primary",
        delta=delta,
        std_error=0.004,
        ci=(delta - 1.96 * 0.004, delta + 1.96 * 0.004),
        significant=abs(delta) > 1.96 * 0.004,
    )
    return _result({"new": decision}, [row], {"old": 25_000, "new": 25_000})


def _result(decisions, metrics, users, **rest):
    return Result(
        experiment="ranker",
        control="old",
        users=users,
        srm=SampleRatio(None, True, {}),
        verdicts={name: Verdict(decision, "The reason.") for name, decision in decisions.items()},
        metrics=metrics,
        health=[],
        data=DataCounts(),
        definitions=BUILT_IN,
        **rest,
    )
