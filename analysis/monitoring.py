"""Where an experiment stands in its plan, and how wide its intervals must be for the looks taken so far."""

import math
from datetime import datetime, timedelta
from itertools import zip_longest

from msgspec.structs import replace

from analysis.evidence import Evidence
from analysis.result import Monitoring, Volume
from analysis.scopes import NARROWEST_FIRST, size
from analysis.stats.estimates import ALPHA
from analysis.stats.looks import Look
from analysis.stats.sequential import BEST_SIZE, RESERVE, always_valid, next_look
from assignment.plan import Plan

WEEK = 7
# A silence up to this long, before the first exposure or after the last event, is a quiet night and counts as time run.
QUIET = timedelta(hours=12)
# With open sessions for up to this share of the users, the data counts as complete.
FEW_OPEN = 0.1
# At 1, alpha would be spent by the share of the data that steady growth foretells. But growth goes on slowing.
PATIENCE = 1.5
SLOWEST_GROWTH = 0.01
# The users' growth is averaged over about the latest 1 / FORGETTING of the data.
FORGETTING = 8
# The z of 80% power.
POWER_Z = 0.8416
# A confidence sequence starts from at least this size, so that its first intervals can catch a large harm.
SMALLEST_START = 0.5
# Few experiments run for more days, so no sequence is tuned for a size that lies further off.
HORIZON = 28
# Beside a plan it serves only the early looks, so it starts near its best.
PLANNED_START = 4.0
# A frozen verdict stands until the data from before the end changes by more than this share.
MATERIAL = 0.01
# Searches this close to the end may have been waiting for their clicks.
SETTLING = timedelta(hours=1)


def monitor(evidence: Evidence, plan: Plan, last: Monitoring | None, precision: float, enough: bool) -> Monitoring:
    """`precision` is the effect of interest in standard errors, and 0 while there is none.

    `enough` is whether the users suffice to trust it.
    """
    if plan.plain or evidence.cutoff is None:
        return Monitoring("one_look")
    last = last or Monitoring("one_look")
    now = reached(evidence, plan)
    days = _days(evidence, plan, now)
    information = _information(evidence, plan)
    tuning = last.tuning or information / _starting_size(plan, precision, days)
    state = Monitoring(
        "always_valid",
        day=max(math.ceil(days), 1),
        days=days,
        critical=always_valid(information / tuning, ALPHA * (RESERVE if plan.planned_users else 1)),
        tuning=tuning if enough else last.tuning,
        ended_at=plan.stopped_at,
    )
    if not plan.planned_users:
        return state
    share = min(_users_heard_from(evidence) / plan.planned_users, 1) if precision else 0
    growth = _growth(last, share, information)
    spent = _spent(share**growth**-PATIENCE, plan, last, days)
    look = _look(last, spent, information)
    ended_at = plan.stopped_at or (now if spent == 1 else None)
    return replace(
        state,
        method="group_sequential",
        look=look,
        share=share,
        growth=growth,
        critical=min(look.boundary, state.critical or math.inf),
        ended_at=ended_at,
        volume=_volume_before(evidence, ended_at),
    )


def reached(evidence: Evidence, plan: Plan) -> datetime | None:
    """The time that the data runs to. For an experiment imported after the fact, that is long before the refresh."""
    times = (evidence.cutoff, plan.stopped_at, evidence.last_event and evidence.last_event + QUIET)
    return min((time for time in times if time), default=None)


def is_frozen(evidence: Evidence, plan: Plan, last: Monitoring) -> bool:
    """Whether the data runs past the plan's end. Late events from before a stop do not, so they still count."""
    now = reached(evidence, plan)
    return bool(last.ended_at and now and now > last.ended_at)


def was_undone(evidence: Evidence, last: Monitoring) -> bool:
    """Whether searches that the plan ended on are gone."""
    now = _volume_before(evidence, last.ended_at) or (0,)
    return bool(last.volume and now[0] < last.volume[0] * (1 - MATERIAL))


def was_backfilled(evidence: Evidence, last: Monitoring) -> bool:
    """Whether late events have changed the data from before the plan's end. Dwell reports can lower a count."""
    now = _volume_before(evidence, last.ended_at) or ()
    return any(abs(new - old) > MATERIAL * old for new, old in zip_longest(now, last.volume or (), fillvalue=0))


def _volume_before(evidence: Evidence, end: datetime | None) -> Volume | None:
    hours = [volume for hour, volume in evidence.volumes.items() if end and hour <= end - SETTLING]
    return tuple(map(sum, zip(*hours, strict=True))) or None


def _days(evidence: Evidence, plan: Plan, now: datetime | None) -> float:
    start = evidence.first_exposure or plan.started_at
    if not (start and now and any(evidence.users)):
        return 0.0
    if plan.started_at and start - QUIET <= plan.started_at < start:
        start = plan.started_at
    paused = sum(
        (max(min(end or now, now) - max(since, start), timedelta()) for since, end in plan.pauses), timedelta()
    )
    return max((now - start - paused) / timedelta(days=1), 0.0)


def _information(evidence: Evidence, plan: Plan) -> float:
    """Searches, which go on growing when the users are mostly returning ones. The scope must not follow a fallback."""
    observed = next(evidence.observed[scope] for scope in reversed(NARROWEST_FIRST) if scope in evidence.observed)
    per_search = (metric.key for metric in plan.metrics if metric.denominator == "searches" and metric.key in observed)
    key = next(per_search, plan.primary_metric)
    return max(abs(size(observed[key])), 1.0)


def _starting_size(plan: Plan, precision: float, days: float) -> float:
    """The size now of a sequence that is narrowest when the effect of interest has 80% power, or at the likely end."""
    if plan.planned_users:
        return PLANNED_START
    power = (precision / (always_valid(BEST_SIZE) + POWER_Z)) ** 2
    progress = 1 if plan.stopped_at else min(max(power, days / HORIZON), 1)
    return max(BEST_SIZE * progress, SMALLEST_START)


def _users_heard_from(evidence: Evidence) -> int:
    """A plan must not end on a rush of users whose sessions are still open, and so not counted."""
    users, waiting = sum(evidence.users), evidence.data.open_sessions
    return users - waiting if waiting > FEW_OPEN * users else users


def _growth(last: Monitoring, share: float, information: float) -> float:
    """1 while all users are new, and towards 0 as more of them return.

    Most of the users may then be in while most of the data is still to come. Alpha spent by their bare share would be
    gone early, at a cost of a third more data, so the share is raised to a power that rises as this falls.
    """
    if not (last.look and last.share and share and information > last.look.information):
        return last.growth
    gain = information / last.look.information
    latest = min(max(math.log(share / last.share) / math.log(gain), SLOWEST_GROWTH), 1)
    return float(latest + (last.growth - latest) * gain**-FORGETTING)


def _spent(share: float, plan: Plan, last: Monitoring, days: float) -> float:
    """The share of the plan, held back so that some alpha is left until the week is whole.

    A stop sets no more free: its time may have been chosen by looking.
    """
    before = last.look.spent if last.look else 0.0
    week_end = (last.days // WEEK + 1) * WEEK
    if plan.whole_weeks and days < week_end:
        share = min(share, before + (1 - before) * (days - last.days) / (week_end - last.days))
    return min(max(share, before), 1.0)


def _look(last: Monitoring, spent: float, information: float) -> Look:
    """With no new data there is no new look, unless the plan ends here. Late events only complete the final one."""
    look = last.look
    if look and ((last.ended_at and spent == look.spent) or (information <= look.information and spent < 1)):
        return look
    return next_look(look, spent, information, ALPHA * (1 - RESERVE))
