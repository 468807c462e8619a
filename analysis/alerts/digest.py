"""The weekly review in a few lines."""

from typing import Any

from django.utils import timezone

from analysis.alerts import outbox
from analysis.models import WeeklyReview
from analysis.models.alerts import Alert
from analysis.review.shapes import Entry, Section
from analysis.review.weeks import WEEK, week_of

LINES_A_SECTION = 8


def on_frozen_week(review: WeeklyReview, **_: Any) -> None:
    # After an outage, only the latest of the missed weeks is news.
    if review.week < week_of(timezone.now()) - WEEK:
        return
    if parts := [_part(section) for section in review.review().sections if section.experiments]:
        title = f"Weekly review: the week of {review.week.day} {review.week:%B %Y}"
        outbox.put(
            Alert.Kind.DIGEST, str(review.week), title=title, body="\n\n".join(parts), path=review.get_absolute_url()
        )


def _part(section: Section) -> str:
    lines = [_line(entry, section) for entry in section.experiments[:LINES_A_SECTION]]
    if more := len(section.experiments) - len(lines):
        lines.append(f"and {more} more")
    return "\n• ".join([section.title, *lines])


def _line(entry: Entry, section: Section) -> str:
    if section.key == "decided" and entry.decision:
        notes = [entry.decision.words, entry.decision.takeaway]
    else:
        notes = [entry.headline.status.words if entry.headline else "", entry.progress, *entry.problems]
    said = " ".join(" · ".join(filter(None, notes)).split())
    return f"{entry.key}: {said}" if said else entry.key
