from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from calibration import __main__ as command
from calibration.report import publish, table
from calibration.suite import Claim, Finding, calibrate

FAIR = Claim("Heads", 0.5, 0.5)


@dataclass(frozen=True)
class Coin:
    title: str
    heads: float

    def run(self, rng):
        return {FAIR: rng.random() < self.heads}


@pytest.mark.parametrize(
    ("claim", "count", "passed"),
    [
        # Of 2 ** 20 runs of 20 tosses, 21 have at most one head (under 1 in 10,000) and 211 at most two (over).
        (FAIR, 1, False),
        (FAIR, 2, True),
        (FAIR, 18, True),
        (FAIR, 19, False),
        (FAIR._replace(slack=0.46), 1, True),
        (FAIR._replace(false=True), 1, True),
        (FAIR._replace(false=True), 10, False),
        (Claim("Heads", most=0.5), 0, True),
    ],
)
def test_the_tolerance_is_the_binomial(claim, count, passed):
    assert Finding(claim, count, 20).passed == passed


def test_every_experiment_is_counted_for_its_own_study():
    found = calibrate([Coin("always", 1), Coin("never", 0)], 1_234, seed=0)
    assert [findings for _, findings in found] == [[Finding(FAIR, 1_234, 1_234)], [Finding(FAIR, 0, 1_234)]]


def test_publishing_replaces_only_the_results(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# Manual\n\n## Results\n\nold\n")
    publish(page, {"Coin": table("Coin", [Finding(FAIR, 1, 20)], 0)}, ["Coin"])
    assert page.read_text().startswith("# Manual\n\n## Results\n\n### Coin\n")
    assert page.read_text().endswith("| Heads   | 50.0% | 5.0%  | 10.0% to 90.0% | MISS  |\n")


def test_publishing_some_studies_keeps_the_others_and_drops_the_retired(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("## Results\n\n### A\n\nold\n\n### Retired\n\nold\n\n### C\n\nold\n")
    publish(page, {"B": "### B\n\nnew\n", "C": "### C\n\nnew\n"}, ["A", "B", "C", "Never run"])
    assert page.read_text() == "## Results\n\n### A\n\nold\n\n### B\n\nnew\n\n### C\n\nnew\n"


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        (["--only", "FAIR"], 0, "Every claim holds"),
        (["--only", "bent"], 1, "Claims missed: 1"),
        (["--only", "dice"], 2, "The studies are"),
        (["--write"], 2, "at least 2,000"),
    ],
)
def test_the_command_fails_on_a_miss(monkeypatch, options, code, said):
    monkeypatch.setattr(command, "STUDIES", [Coin("fair", 0.5), Coin("bent", 0.9)])
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    result = CliRunner().invoke(command.main, ["--experiments", "100", "--jobs", "1", *options])
    assert (result.exit_code, said in result.output) == (code, True)
