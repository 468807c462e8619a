"""A snapshot's headline, with the time at which its plan should be filled."""

import math
from datetime import timedelta

import msgspec
from msgspec.structs import replace

from analysis.models import Snapshot
from analysis.planning.question import MOST_DAYS
from analysis.review.headline import Headline, headline_of
from assignment.plan import Plan


def paced_headline(snapshot: Snapshot) -> Headline:
    result, plan = snapshot.result(), msgspec.json.decode(snapshot.plan_json, type=Plan)
    headline = replace(headline_of(result, snapshot.pk, snapshot.cutoff), planned_users=plan.planned_users)
    elapsed = result.monitoring.days
    if not (plan.planned_users and headline.users) or result.monitoring.ended_at or elapsed < 1:
        return headline
    end = min(elapsed * max(plan.planned_users / headline.users, 1), elapsed + 2 * MOST_DAYS)
    step = 7 if plan.whole_weeks else 1
    left = timedelta(days=step * math.ceil(end / step) - elapsed)
    return replace(headline, ends_at=snapshot.cutoff + left, ends_later=headline.users < plan.planned_users)
