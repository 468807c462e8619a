"""What each figure means, and what to check when it looks wrong."""

from typing import NamedTuple


class Share(NamedTuple):
    label: str
    part: str
    whole: str
    things: str
    meaning: str
    advice: str
    # Above this the share is marked. Without it, any share can be healthy.
    high: float | None = None


# fmt: off
SHARES = (
    Share("Duplicates", "duplicates", "events", "events",
          "Copies of an event, or of one user's search_id. Each counts once.",
          "Retries cause a few. If there are many, check that no two different events share an id.", 0.05),
    Share("Orphan clicks", "orphan_clicks", "logged_clicks", "clicks",
          "Clicks whose search is unknown. No metric counts them.",
          "Check that every search is logged, and that its clicks carry the same user_id and search_id.", 0.05),
    Share("Orphan dwell reports", "orphan_dwells", "logged_dwells", "dwell reports",
          "Dwell reports whose search is unknown. No metric counts them.",
          "Check that the result's page is given the search_id, and has the same user_id.", 0.05),
    Share("Keystrokes", "keystrokes", "logged_searches", "logged searches",
          "Searches that were typed over within moments, with no click. They are dropped.",
          "Search-as-you-type causes many. If you have it and see none, check that times have milliseconds."),
    Share("Repeats", "repeats", "logged_searches", "logged searches",
          "Next pages, reloads and facet calls. Each is folded into the search before it.",
          "After a jump, check for a page that logs each search twice, or logs every query as the same text."),
    Share("Inferred dwell", "inferred_dwells", "joined_clicks", "clicks with a search",
          "Clicks with no reported dwell, judged by the time to the user's next action.",
          "A last click then always satisfies. To lower this, send dwell with the click's search_id and doc_id."),
)
# fmt: on

_CLICKS = "After a jump, check orphan clicks and inferred dwell on the same day."
_SEARCHES = "After a jump, check keystrokes and repeats on the same day."
_USERS = "After a jump, check that user_id stays the same between visits."
_POSITIONS = "Check that position counts from 1, and goes on counting across pages."
_CLOCKS = "Check that searches and clicks are stamped by the same clock, in the same zone."
METRIC_ADVICE = {
    "satisfied_click_rate": _CLICKS,
    "reformulation_rate": _SEARCHES,
    "abandonment_rate": "After a rise, check that clicks still arrive, and are not orphans.",
    "good_abandonment_rate": "It is zero unless searches have the field “answered”.",
    "click_rate": "After a fall, check that clicks still arrive, and are not orphans.",
    "click_through_rate": "It needs results on each search, and moves with the length of the page.",
    "zero_results_rate": "It needs results or result_count. Check that an unknown count is not logged as 0.",
    "session_success_rate": _CLICKS,
    "time_to_first_click": _CLOCKS,
    "first_click_rank": _POSITIONS,
    "mean_reciprocal_rank": _POSITIONS,
    "time_to_success": _CLOCKS,
    "searches_per_session": _SEARCHES,
    "sessions_per_user": f"Here that is anyone who searched, so longer periods give more. {_USERS}",
    "return_rate": f"It needs a period longer than a day. {_USERS}",
    "latency_p95": "It needs latency_ms. Check that this is in milliseconds.",
}
