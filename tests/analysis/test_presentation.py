"""Expected texts and positions are worked out from the rows in results.py."""

import io
import os
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from msgspec.structs import replace
from rich.console import Console

from analysis.presentation.effects import Effect
from analysis.presentation.page import result_context
from analysis.presentation.report import render_report
from analysis.presentation.terminal import print_result
from analysis.result import Comparison, Monitoring, Overall, SampleRatio, SampleSlice, Savings, Segmentation, SegmentRow
from assignment.metrics import BUILT_IN, Metric
from tests.analysis.results import result, row

MARKUP = "<b>x</b>[red]y[/red]\x1b[2J</script>"


def effect(metric_row):
    return Effect(metric_row, BUILT_IN[metric_row.metric], [])


def page_text(shown):
    return render_report(shown).split("</main>")[0]


def printed(shown):
    console = Console(file=io.StringIO(), width=80, color_system=None)
    print_result(shown, console)
    return console.file.getvalue()


@pytest.mark.parametrize(
    ("metric_row", "texts"),
    [
        (row("click_rate", 0.41, 0.012, 0.006), ("42.20%", "+1.20 pts", "+0.60 to +1.80", "+2.9%")),
        (row("click_rate", 0.4, -0.1, 0.05), ("30.0%", "−10.0 pts", "−15.0 to −5.0", "−25.0%")),
        (row("click_rate", 0.0002, 0.00001, 0.00002), ("0.0210%", "+0.0010 pts", "−0.0010 to +0.0030", "+5.0%")),
        (row("latency_p95", 1200, 6, 25), ("1,206 ms", "+6 ms", "−19 to +31", "+0.50%")),
        (row("sessions_per_user", 2, -0.002, 0.12), ("2.00", "0.00", "−0.12 to +0.12", "−0.10%")),
        (row("first_click_rank", 2, 0, 0), ("2.00", "0.00", "0.00 to 0.00", "0.00%")),
    ],
)
def test_digits_follow_the_uncertainty(metric_row, texts):
    shown = effect(metric_row)
    assert (shown.value, shown.delta, shown.interval, shown.relative) == texts


@pytest.mark.parametrize(
    ("metric", "delta", "significant", "safety", "words"),
    [
        ("abandonment_rate", -0.02, True, "safe", ["Better", "Shown safe"]),
        ("abandonment_rate", -0.02, False, "safe", ["Could be chance", "Shown safe"]),
        ("abandonment_rate", 0.002, False, "safe", ["No clear change", "Shown safe"]),
        ("abandonment_rate", -0.02, True, "harmed", ["Better", "Harmed"]),
        ("abandonment_rate", 0.007, True, "unproven", ["Worse", "Not yet shown safe"]),
        ("abandonment_rate", 0.02, True, "harmed", ["Harmed"]),
        ("session_success_rate", 0.02, True, "unproven", ["Better", "Not yet shown safe"]),
        ("click_rate", 0.02, True, None, ["Higher"]),
    ],
)
def test_status_follows_the_row_and_means_better_not_larger(metric, delta, significant, safety, words):
    shown = effect(row(metric, 0.3, delta, 0.006, role="guardrail", significant=significant, safety=safety))
    assert [status.words for status in shown.statuses] == words


@pytest.mark.parametrize("show", [printed, page_text])
def test_a_triggered_result_shows_every_scope_and_its_method(show):
    wider = Comparison(delta=0.004, ci=(0.001, 0.007), approximate=True)
    later = Comparison(delta=-0.002, ci=(-0.007, 0.003))
    primary = row("satisfied_click_rate", 0.41, 0.012, 0.006, role="primary", scope="search", user_scope=wider)
    metrics = [
        replace(primary, overall=Overall(0.0024, 0.0006, (0.0012, 0.0036)), later_searches=later),
        row("sessions_per_user", 2, 0, 0.1, cap=37),
    ]
    shown = result(
        metrics=metrics,
        trigger_rate=0.2,
        savings=Savings(9, 1.2, "The trigger saved nine tenths."),
        monitoring=Monitoring("group_sequential", day=14, ended_at=datetime(2026, 3, 15, tzinfo=UTC)),
    )
    text = " ".join(show(shown).split())
    for expected in (
        "20.0% of searches",
        "+0.40 pts",
        "≈ +0.10 to +0.70",
        "+0.24 pts",
        "ater, untriggered",
        "−0.70 to +0.30",
        "nine tenths",
        "frozen",
        "at 37",
    ):
        assert expected in text


@pytest.mark.parametrize("show", [printed, page_text])
def test_a_fallback_a_breakdown_and_segments_are_shown(show):
    srm = SampleRatio(0.0005, True, {}, breakdown=[SampleSlice("day", "2026-03-02", {"a": 600, "b": 400}, 1e-9)])
    mobile = SegmentRow(segment="mobile", users=900, delta=0.07, ci=(0.05, 0.09), significant=True)
    segments = [Segmentation("device", "satisfied_click_rate", "treatment", [mobile], 0.001, True)]
    text = show(result(srm=srm, segments=segments, monitoring=Monitoring("one_look", fallback="Spillover.")))
    for expected in ("Spillover.", "600 (60.0%)", "Uneven", "Satisfied clicks by device", "+7.0 pts"):
        assert expected in text


@pytest.mark.parametrize(("key", "counted"), [("click_rate", "users"), ("clicks/queries", "queries")])
def test_a_table_metric_counts_in_its_own_words(key, counted):
    metric = Metric(key, key, "", "higher", "number", "top0", "bottom0")
    assert Effect(row(key, 1, 0, 1), metric, []).counts == f"120,400 and 119,850 {counted}"


def test_rates_share_an_axis_with_the_margin_on_the_bad_side():
    bars = result_context(result())["sections"][0].bars
    assert [shown.metric.label for shown, _ in bars] == ["Satisfied clicks", "Reformulation", "Abandonment"]
    assert len({tuple(figure["layout"]["xaxis"]["range"]) for _, figure in bars}) == 1
    reformulation = bars[1][1]
    assert reformulation["data"][0]["base"] + reformulation["data"][0]["x"] == pytest.approx([-1.2, 0.8])
    assert reformulation["data"][0]["marker"]["color"] == "@good"
    assert reformulation["layout"]["shapes"][1]["x0"] == pytest.approx(1)


def test_a_metric_in_another_unit_has_its_own_axis():
    metrics = [row("satisfied_click_rate", 0.4, 0.01, 0.01), row("latency_p95", 900, 50, 50, role="guardrail")]
    bars = result_context(result(metrics=metrics))["sections"][0].bars
    assert [figure["layout"]["xaxis"]["range"][1] for _, figure in bars] == pytest.approx([2.3, 115])


def test_terminal_fits_80_columns_and_cuts_nothing():
    text = printed(result(variants=["a-variant-with-a-very-long-name-indeed"]))
    assert max(map(len, text.splitlines())) <= 80
    assert "…" not in text
    for expected in ("KEEP RUNNING", "41.00%", "+1.20 pts", "+0.60 to +1.80", "No latency was logged"):
        assert expected in text


def test_invalid_result_hides_its_effects():
    assert "+1.20 pts" not in printed(result(decision="invalid"))
    page = render_report(result(decision="invalid"))
    assert page.index('<details class="untrusted">') < page.index("+1.20 pts")


def test_names_stay_text():
    metric = Metric(MARKUP, MARKUP, MARKUP, "higher", "number", MARKUP, MARKUP)
    metrics = [row(MARKUP, 3, 1, 0.5, role="primary", variant=MARKUP)]
    shown = result(experiment=MARKUP, variants=[MARKUP], metrics=metrics, definitions={MARKUP: metric}, trend=[])
    assert "<b>x</b>[red]y[/red] [2J" in printed(shown)
    assert "\x1b" not in printed(shown)
    page = render_report(shown)
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x</b>" not in page
    assert "u003Cb" not in page.split("</main>")[0]


def test_report_and_terminal_need_no_installation(tmp_path):
    script = """
import sys
from rich.console import Console
from analysis.presentation.terminal import print_result
from tests.analysis.results import result
print_result(result(), Console(stderr=True))
assert not {"django", "plotly"} & set(sys.modules)
from analysis.presentation.report import render_report
sys.stdout.buffer.write(render_report(result()).encode())
"""
    environment = os.environ | {"TIEBREAK_HOME": str(tmp_path / "home"), "DJANGO_SETTINGS_MODULE": "tiebreak.settings"}
    root = Path(__file__).parents[2]
    page = subprocess.run([sys.executable, "-c", script], env=environment, cwd=root, capture_output=True, check=True)
    html = page.stdout.decode()
    assert "+1.20 pts" in html
    assert "plotly.js v" in html
    assert not re.search(r"<script[^>]* src=|<link ", html.split("</main>")[0])
    assert not (tmp_path / "home").exists()
