"""Weeks run from Monday to Sunday in the team's time zone. Each one's review is frozen once, as it stood at the end."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import msgspec
from django.conf import settings
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from analysis.models import WeeklyReview
from analysis.review import agenda, standings
from analysis.review.shapes import Review
from analysis.signals import week_frozen
from ingest.errors import InputError

WEEK = timedelta(days=7)


def week_of(moment: datetime) -> date:
    return _monday(moment.astimezone(ZoneInfo(settings.TEAM_TIME_ZONE)).date())


def end_of(week: date) -> datetime:
    return datetime.combine(week + WEEK, time(), ZoneInfo(settings.TEAM_TIME_ZONE)).astimezone(ZoneInfo("UTC"))


def freeze(moment: datetime) -> list[WeeklyReview]:
    """Freezes every week that had ended by `moment`, since the last frozen one. The first needs an experiment."""
    last, current = WeeklyReview.objects.values_list("week", flat=True).first(), week_of(moment)
    week, frozen = last + WEEK if last else current - WEEK, []
    while week < current and (last or standings.existing_at(end_of(week)).exists()):
        frozen += _freeze(week)
        week += WEEK
    return frozen


def this_week() -> Review:
    now = timezone.now()
    week = week_of(now)
    return _review(week, now, standings.current(), frozen=False)


def find(day: str) -> Review:
    """The review of the week that holds this day, or this week's if none is given."""
    try:
        week = _monday(date.fromisoformat(day.strip())) if day else week_of(timezone.now())
    except ValueError:
        raise InputError("Give the week as any of its days, such as 2026-03-02, or as 2026-W10.") from None
    if week == week_of(timezone.now()):
        return this_week()
    if stored := WeeklyReview.objects.filter(week=week).first():
        return stored.review()
    raise Http404(f"There is no review of the week of {week}.")


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())


def _freeze(week: date) -> list[WeeklyReview]:
    end = end_of(week)
    encoded = msgspec.json.encode(_review(week, end, standings.at(end), frozen=True)).decode()
    with transaction.atomic():
        review, is_new = WeeklyReview.objects.get_or_create(week=week, defaults={"review_json": encoded})
        if is_new:
            week_frozen.send(WeeklyReview, review=review)
    return [review] if is_new else []


def _review(week: date, moment: datetime, found: list[standings.Standing], frozen: bool) -> Review:
    before = WeeklyReview.objects.filter(week__lt=week).first()
    sections = agenda.sections(found, moment, end_of(week - WEEK), before.review() if before else None)
    return Review(week=week, time_zone=settings.TEAM_TIME_ZONE, as_of=moment, frozen=frozen, sections=sections)
