"""The report in words and shapes, for its page."""

from collections.abc import Mapping
from typing import Any

from analysis.validation.report import AATests, Agreement, MetricReport, Report
from assignment.metrics import Metric

STATUSES = {
    "too_many": ("Too many false alarms", "bad"),
    "too_few": ("Too cautious", "warn"),
    "ok": ("As promised", "good"),
    "unavailable": ("Not tested", ""),
}
HEIGHT = 40
# With many ratings, even a correlation too small to matter is significant.
WEAK = 0.1


def report_context(report: Report, current: Mapping[str, Metric]) -> dict[str, Any]:
    checked = {row.metric: row.version for row in report.metrics}
    rows = sorted(report.metrics, key=lambda row: min(list(STATUSES).index(tests.status) for tests in row.aa))
    rated = [(row, row.agreement) for row in report.metrics if row.agreement]
    rated.sort(key=lambda pair: -abs(pair[1].correlation or 0))
    return {
        "report": report,
        "rows": [(row, [_cell(tests) for tests in row.aa]) for row in rows],
        "failing": [row.label for row in rows if any(tests.status == "too_many" for tests in row.aa)],
        "unchecked": [each.label for key, each in current.items() if checked.get(key, 0) != each.version],
        "agreements": [(row, found, *_agreement_status(row, found)) for row, found in rated],
    }


def _cell(tests: AATests) -> dict[str, Any]:
    label, tone = STATUSES[tests.status]
    cell = {
        "label": label,
        "tone": tone,
        "split": f"{100 - 100 * tests.treatment_share:g}/{100 * tests.treatment_share:g}",
    }
    if tests.tolerance is None:
        return cell | {"reason": tests.unavailable}
    even = tests.tests / len(tests.histogram)
    scale = HEIGHT / max(2.5 * even, *tests.histogram)
    return cell | {
        "rate": f"{tests.false_positive_rate:.1%}",
        "tolerance": "{:.1%} to {:.1%}".format(*tests.tolerance),
        "bars": [
            f"M{6 * place} {HEIGHT}v-{count * scale:.1f}h5V{HEIGHT}z" for place, count in enumerate(tests.histogram)
        ],
        "even": f"{HEIGHT - even * scale:.1f}",
    }


def _agreement_status(row: MetricReport, found: Agreement) -> tuple[str, str]:
    if found.ci is None:
        return "Not compared", ""
    low, high = found.ci
    if low <= 0 <= high:
        return "No clear link", ""
    if abs(found.correlation or 0) < WEAK:
        return "Weak link", ""
    if row.better == "neither":
        return f"{'Rises' if low > 0 else 'Falls'} with ratings", ""
    return ("Agrees", "good") if (low > 0) == (row.better == "higher") else ("Disagrees", "bad")
