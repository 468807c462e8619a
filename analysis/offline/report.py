"""What an offline evaluation found, in parts that the terminal, the HTML report and the page all know how to show."""

from typing import Any, Literal

from msgspec import Struct

from analysis.result import Check, MetricRow
from assignment.metrics import Metric

Kind = Literal["judged", "clicks", "replay"]
# "unsupported": the data cannot say.
Outcome = Literal["better", "worse", "unclear", "unsupported"]


class Finding(Struct, frozen=True):
    """One candidate against the baseline."""

    outcome: Outcome
    reason: str


class Fact(Struct, frozen=True):
    label: str
    text: str
    explanation: str = ""


class Table(Struct, frozen=True):
    """Cells are formatted text. The first column names the row."""

    title: str
    columns: list[str]
    rows: list[list[str]]
    note: str = ""


class Chart(Struct, frozen=True):
    title: str
    x_label: str
    y_label: str
    x: list[float]
    # By name, a value for each x.
    series: dict[str, list[float | None]]
    bars: bool = False


class Report(Struct, frozen=True, kw_only=True):
    kind: Kind
    title: str
    control: str | None = None
    verdicts: dict[str, Finding] = {}
    metrics: list[MetricRow] = []
    definitions: dict[str, Metric] = {}
    health: list[Check] = []
    facts: list[Fact] = []
    charts: list[Chart] = []
    tables: list[Table] = []
    # Exact numbers for programs, such as `examination` or `effective_sample_size`.
    extra: dict[str, Any] = {}
