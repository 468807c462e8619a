"""The findings as Markdown, for the terminal and for the docs."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from calibration.suite import Claim, Finding


def table(title: str, findings: Sequence[Finding], seed: int) -> str:
    rows = [("Outcome", "Claim", "Found", "Allowed", "Check"), *map(_cells, findings)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    method = f"{findings[0].experiments:,} simulated experiments, with seed {seed}."
    return "\n".join([f"### {title}", "", method, "", *lines, ""])


def publish(page: Path, tables: Mapping[str, str], titles: Sequence[str]) -> None:
    """Puts tables, by title, into the page's last section. Other studies keep theirs if they are still in `titles`."""
    manual, *results = re.split(r"^## Results$", page.read_text(encoding="utf-8"), flags=re.MULTILINE)
    found = re.finditer(r"^### (.+)\n(?:(?!### ).*\n)*", "".join(results), flags=re.MULTILINE)
    every = {match[1]: match[0].rstrip() + "\n" for match in found} | dict(tables)
    text = "\n".join(every[title] for title in titles if title in every)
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
