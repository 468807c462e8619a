from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.checks import CheckMessage, Error


def time_zone(**_: Any) -> list[CheckMessage]:
    try:
        ZoneInfo(settings.TEAM_TIME_ZONE)
    except (KeyError, ValueError, OSError):
        problem = f"TIEBREAK_TIME_ZONE is “{settings.TEAM_TIME_ZONE}”, which is no time zone."
        return [Error(problem, hint="Use a name such as Europe/Berlin or America/New_York, with its capitals.")]
    return []
