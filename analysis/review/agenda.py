"""Which part of the review each experiment belongs in, and why."""

import math
from datetime import datetime, timedelta

from msgspec.structs import replace

from analysis.presentation.numbers import counted
from analysis.review.changes import since_last_week
from analysis.review.headline import MOST_URGENT_FIRST
from analysis.review.shapes import TITLES, Choice, Decided, Entry, Review, Section, SectionKey
from analysis.review.standings import Standing

DAY = timedelta(days=1)
# Older decisions are in the list of experiments.
REMEMBERED = timedelta(weeks=3)
ALARMING = ("invalid", "stop")
# Failed checks that leave the verdict standing, but mean that the data must be mended.
FAULTS = ("stale_data", "uneven_logging")


def sections(standings: list[Standing], moment: datetime, week_start: datetime, before: Review | None) -> list[Section]:
    earlier = {entry.key: entry for entry in before.entries} if before else {}
    placed: dict[SectionKey, list[Entry]] = {key: [] for key in TITLES}
    for standing in standings:
        if _is_finished_check(standing):
            continue
        entry = _entry(standing, moment)
        if key := _place(entry, week_start):
            changes = since_last_week(entry, earlier.get(entry.key), standing.experiment.created_at >= week_start)
            placed[key].append(replace(entry, changes=changes))
    return [Section(key, TITLES[key], sorted(entries, key=lambda e: _order(key, e))) for key, entries in placed.items()]


def _is_finished_check(standing: Standing) -> bool:
    """The A/A run before an interleaving experiment leaves nothing to decide."""
    experiment = standing.experiment
    return bool(standing.state == "stopped" and experiment.is_interleaving and experiment.follows_id)


def _entry(standing: Standing, moment: datetime) -> Entry:
    experiment, headline = standing.experiment, standing.headline
    ends_at = headline.ends_at if headline and standing.state == "running" else None
    days_left = max(math.ceil((ends_at - moment) / DAY), 0) if ends_at else None
    return Entry(
        key=experiment.key,
        kind=str(experiment.kind),
        hypothesis=experiment.hypothesis,
        owner=standing.owner,
        state=standing.state,
        headline=headline,
        decision=standing.decision,
        problems=_problems(standing, moment),
        days_left=days_left,
        progress=_progress(standing, days_left),
    )


def _problems(standing: Standing, moment: datetime) -> list[str]:
    headline, decision = standing.headline, standing.decision
    problems = [f"The results cannot be refreshed. {standing.failure}"] if standing.failure else []
    if standing.state == "running":
        faults = [check.message for check in headline.failed_checks if check.check in FAULTS] if headline else []
        problems += faults or ([] if standing.failure else _silence(standing, moment))
    if headline and decision and decision.choice == Choice.SHIP and headline.snapshot != decision.snapshot:
        problems += [
            f"The verdict on {outcome.variant} has turned to “{outcome.status.words}” since the decision to ship it."
            for outcome in headline.outcomes
            if outcome.variant == decision.variant and decision.verdict != outcome.verdict in ALARMING
        ]
    return problems


def _silence(standing: Standing, moment: datetime) -> list[str]:
    """With no new events there is no new snapshot either, and so no health check to notice it."""
    headline = standing.headline
    if moment - standing.since <= DAY:
        return []
    if not (headline and (headline.users or headline.verdict == "invalid")):
        return ["No user has been counted after a day of running. Check that the service sends exposures and searches."]
    if (quiet := moment - headline.cutoff) > DAY:
        return [f"No new data for {counted(quiet.days, 'day{s}')}. Check that the service still sends events."]
    return []


def _progress(standing: Standing, days_left: int | None) -> str:
    headline = standing.headline
    if not headline or standing.state != "running" or headline.verdict != "keep_running":
        return ""
    if days_left is None:
        return "Too early to count the days left" if headline.planned_users else "No planned end"
    if days_left == 0:
        return "Due to end"
    if days_left > 365:
        return "Over a year left"
    return f"{'At least' if headline.ends_later else 'About'} {counted(days_left, 'day{s}')} left"


def _place(entry: Entry, week_start: datetime) -> SectionKey | None:
    if entry.state == "draft":
        return "up_next"
    verdict, decision = entry.headline.verdict if entry.headline else "keep_running", _in_force(entry)
    closing = decision if decision and decision.choice != Choice.KEEP_RUNNING else None
    # A decision does not end the harm: only stopping or pausing does.
    if entry.problems or (verdict in ALARMING and (entry.state == "running" or not closing)):
        return "broken"
    live = entry.state in ("running", "paused")
    if closing:
        return "decided" if live or closing.at >= week_start - REMEMBERED else None
    put_off = decision and decision.at >= week_start and decision.verdict == verdict
    return "running" if live and (verdict == "keep_running" or put_off) else "ready"


def _in_force(entry: Entry) -> Decided | None:
    """A new phase asks the question anew."""
    decision = entry.decision
    return decision if decision and not (entry.headline and entry.headline.phase > decision.phase) else None


def _order(section: SectionKey, entry: Entry) -> tuple[float, ...]:
    """Ties keep the newest first."""
    if section == "decided" and entry.decision:
        return (-entry.decision.at.timestamp(),)
    if section == "running":
        return (math.inf if entry.days_left is None else entry.days_left,)
    verdict = entry.headline.verdict if entry.headline else "keep_running"
    return entry.state != "running" and section == "broken", verdict != "stop", MOST_URGENT_FIRST.index(verdict)
