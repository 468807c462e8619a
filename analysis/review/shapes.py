"""A week's review: the JSON of the API, what is frozen, and all that the page reads."""

from datetime import date, datetime, timedelta
from typing import Literal

from django.db.models import TextChoices
from msgspec import Struct

from analysis.review.headline import Headline

SectionKey = Literal["broken", "ready", "running", "decided", "up_next"]
TITLES: dict[SectionKey, str] = {
    "broken": "Broken or harmful",
    "ready": "Ready to decide",
    "running": "Running",
    "decided": "Decided",
    "up_next": "Up next",
}


class Choice(TextChoices):
    SHIP = "ship", "Ship"
    DO_NOT_SHIP = "do_not_ship", "Do not ship"
    RERUN = "rerun", "Fix and run again"
    KEEP_RUNNING = "keep_running", "Keep running"

    def words(self, variant: str, interleaving: bool) -> str:
        if self != Choice.SHIP:
            return "Do not pursue" if interleaving and self == Choice.DO_NOT_SHIP else self.label
        return f"Take {variant} to an A/B test" if interleaving else f"Ship {variant}"


class Decided(Struct, frozen=True, kw_only=True):
    number: int
    choice: str
    variant: str
    words: str
    who: str
    at: datetime
    why: str
    takeaway: str
    snapshot: int | None
    phase: int
    verdict: str
    against_verdict: bool


class Entry(Struct, frozen=True, kw_only=True):
    key: str
    kind: str
    hypothesis: str
    owner: str | None
    state: str
    headline: Headline | None
    decision: Decided | None
    # What is broken, beyond what the verdicts say.
    problems: list[str] = []
    days_left: int | None = None
    progress: str = ""
    # Since last week's review.
    changes: list[str] = []


class Section(Struct, frozen=True):
    key: SectionKey
    title: str
    experiments: list[Entry]


class Review(Struct, frozen=True, kw_only=True):
    # Its Monday.
    week: date
    time_zone: str
    as_of: datetime
    frozen: bool
    sections: list[Section]

    @property
    def last_day(self) -> date:
        return self.week + timedelta(days=6)

    @property
    def entries(self) -> list[Entry]:
        return [entry for section in self.sections for entry in section.experiments]
