"""Per-user sums straight from behaviour, with no events in between."""

import numpy as np

from tiebreak.simulator.behaviour import PAGE_SIZE, Behaviour, Searches
from tiebreak.simulator.users import DAY_MS, earliest, run_starts


def user_sums(behaviour: Behaviour, rows: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """The sums that the built-in metrics name, and `purchases` and `revenue`, aligned with `behaviour.users`.

    `rows` picks the searches that count: by default those of the experiment, while `searches.time < 0` gives the
    history and `(0 <= searches.day) & (searches.day < 3)` an early look. `users` is 1 for a user with such a search.
    """
    rows = np.flatnonzero(behaviour.searches.time >= 0 if rows is None else rows)
    user, size = behaviour.searches.user[rows], len(behaviour.users.number)
    return {name: np.bincount(user, values, size) for name, values in summands(behaviour, rows).items()}


def summands(behaviour: Behaviour, rows: np.ndarray) -> dict[str, np.ndarray]:
    """What each of these searches adds to its user's sums. A session's part goes with its first search."""
    searches = behaviour.searches.where(rows)
    midnight = behaviour.scenario.start.timestamp() * 1000 % DAY_MS
    values = {"users": run_starts(searches.user), **_search_values(searches)}
    opens = run_starts(searches.session)
    for name, by_session in _session_values(searches, len(behaviour.users.number), midnight).items():
        values[name] = np.zeros(len(opens))
        values[name][opens] = by_session
    return values


def _search_values(searches: Searches) -> dict[str, np.ndarray]:
    every, clicked = np.ones(len(searches.user)), searches.clicked
    bounce, satisfied = searches.bounce_position, searches.satisfied_position
    best = np.minimum(np.where(bounce, bounce, np.inf), np.where(satisfied, satisfied, np.inf))
    return {
        **dict.fromkeys(["searches", "known_counts", "ranked_searches", "timed_searches"], every),
        **dict.fromkeys(["clicked", "ranked_first_clicks"], clicked),
        "satisfied": searches.satisfied,
        "reformulated": searches.reformulated,
        "abandoned": searches.abandoned,
        "good_abandonments": searches.good_abandonment,
        "zero_results": searches.zero_results,
        "results_shown": PAGE_SIZE * ~searches.zero_results * (1 + searches.paged),
        "results_clicked": searches.bounced.astype(int) + searches.satisfied,
        "first_click_seconds": clicked * searches.first_click_ms / 1000,
        "first_click_ranks": np.where(bounce, bounce, satisfied),
        "reciprocal_ranks": 1 / best,
        "purchases": searches.purchase > 0,
        "revenue": searches.purchase,
    }


def _session_values(searches: Searches, size: int, since_midnight_ms: float) -> dict[str, np.ndarray]:
    opens, satisfied = run_starts(searches.session), searches.satisfied
    user, start, session = searches.user[opens], searches.time[opens], np.cumsum(opens) - 1
    wait = earliest(session[satisfied], searches.satisfied_click_time[satisfied], len(user)) - start
    day = (start + since_midnight_ms) // DAY_MS
    later = day > earliest(user, day, size)[user]
    return {
        "sessions": np.ones(len(user)),
        "successful_sessions": np.bincount(session, satisfied | searches.good_abandonment, len(user)) > 0,
        "satisfied_sessions": np.isfinite(wait),
        "success_seconds": np.where(np.isfinite(wait), wait / 1000, 0),
        "returned": start == earliest(user[later], start[later], size)[user],
    }
