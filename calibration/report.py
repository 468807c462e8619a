"""The findings as Markdown, for the terminal and for the docs."""

import re
from collections.abc import Sequence
from pathlib import Path

from calibration.suite import Claim, Finding


def table(title: str, findings: Sequence[Finding]) -> str:
    rows = [("Outcome", "Claim", "Found", "Allowed", "Check"), *map(_cells, findings)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    return "\n".join([f"### {title}", "", *lines, ""])


def publish(page: Path, text: str) -> None:
    """Replaces the page's last section, which holds the results."""
    manual = re.split(r"^## Results$", page.read_text(encoding="utf-8"), flags=re.MULTILINE)[0]
    page.write_text(f"{manual}## Results\n\n{text}", encoding="utf-8")


def _cells(finding: Finding) -> tuple[str, ...]:
    claim, found = finding.claim, f"{finding.rate:.1%}"
    if claim == Claim(claim.outcome):
        return claim.outcome, "", found, "", ""
    check = ("rejected, as it must be" if claim.false else "ok") if finding.passed else "MISS"
    return claim.outcome, _span(claim.least, claim.most), found, _span(*finding.allowed), check


def _span(least: float, most: float) -> str:
    if least == most:
        return f"{least:.1%}"
    if least == 0:
        return f"≤ {most:.1%}"
    return f"≥ {least:.1%}" if most == 1 else f"{least:.1%} to {most:.1%}"
