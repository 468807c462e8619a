"""A snapshot's headline, with the time at which its plan should end."""

from datetime import timedelta

import msgspec
from msgspec.structs import replace

from analysis.models import Snapshot
from analysis.planning.ending import ANY_PLAN, days_to_fill, last_day
from analysis.planning.profiling import stored_profile
from analysis.review.headline import Headline, headline_of
from assignment.plan import Plan


def paced_headline(snapshot: Snapshot) -> Headline:
    result = snapshot.result()
    plan = msgspec.json.decode(snapshot.plan_json, type=Plan)
    headline = replace(headline_of(result, snapshot.pk, snapshot.cutoff), planned_users=plan.planned_users)
    elapsed = result.monitoring.days
    if not (plan.planned_users and headline.users) or result.monitoring.ended_at or elapsed < 1:
        return headline
    profile, times = stored_profile(ANY_PLAN), plan.planned_users / headline.users
    filled = days_to_fill(elapsed, times, profile)
    left = timedelta(days=last_day(plan, filled) - elapsed) if filled else timedelta(weeks=520)
    return replace(headline, ends_at=snapshot.cutoff + left, ends_later=not filled or (times > 1 and not profile))
