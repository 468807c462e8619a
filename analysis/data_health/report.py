"""What the job stores, and all that the page and the API read of the events. Days are in UTC."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

Grain = Literal["day", "week", "month"]
COUNTS = (
    *("events", "duplicates", "logged_searches", "keystrokes", "repeats", "logged_clicks", "orphan_clicks"),
    *("logged_dwells", "orphan_dwells", "joined_clicks", "inferred_dwells"),
)
# A span with less of the events than this holds only strays, such as a test event sent long after an old log.
STRAYS = 0.005


class EventType(Struct, frozen=True):
    type: str
    events: int
    newest: datetime


class Baseline(Struct, frozen=True):
    overall: float | None
    values: list[float | None]


class Span(Struct, frozen=True, kw_only=True):
    """The latest part of the history. Every series has one item for each of `periods`, which are first days."""

    grain: Grain
    since: date
    periods: list[date]
    # The commonest types, of `type_count`, and the series of the first few.
    types: list[EventType]
    type_count: int
    volume: dict[str, list[int]]
    counts: dict[str, list[int]]
    baselines: dict[str, Baseline]

    def total(self, count: str) -> int:
        return sum(self.counts[count])


class Report(Struct, frozen=True, kw_only=True):
    events: int
    newest: datetime
    bots: int
    # The shortest first. The last is the whole history.
    spans: list[Span]
    # The commonest types over the whole history. Days with no event are left out.
    daily_volume: dict[str, dict[date, int]]

    def span(self, grain: str | None) -> Span:
        """The one asked for, or else the shortest that is worth showing."""
        asked = [span for span in self.spans if span.grain == grain]
        return (asked or [span for span in self.spans if span.total("events") >= STRAYS * self.events])[0]
