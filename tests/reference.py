"""The rules that turn events into per-user sums, in plain Python: slow, short, and sharing no logic with the SQL."""

import json
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from assignment.plan import Thresholds

DEFAULTS = Thresholds()


@dataclass
class Search:
    """A search with its repeats folded in."""

    rows: list
    clicks: list = field(default_factory=list)
    reformulated: bool = False

    @property
    def start(self):
        return self.rows[0]["time"]

    @property
    def text(self):
        return self.rows[0]["text"]

    @property
    def satisfied(self):
        return any(click["satisfied"] for click in self.clicks)

    @property
    def good_abandonment(self):
        return not self.clicks and not self.reformulated and any(row.get("answered") for row in self.rows)


def user_sums(events, experiment, thresholds=DEFAULTS, cutoff=None, stopped_at=None):
    """Each counted user's variant and sums. `latency_ms` is a list, in order of time."""
    by_user = defaultdict(list)
    for event in deduplicate(map(parse, events)):
        by_user[event["user_id"]].append(event)
    result = {}
    for user, own in by_user.items():
        exposures = [e for e in own if e.get("experiment") == experiment and "variant" in e]
        exposures = [e for e in exposures if stopped_at is None or e["time"] <= stopped_at]
        if len({exposure["variant"] for exposure in exposures}) != 1:
            continue
        closed = [s for s in sessions_of(own, thresholds) if not is_open(s, cutoff, thresholds)]
        since = counted_from(exposures[0], own)
        counted = [[s for s in session if counts(s, exposures[0], since, stopped_at)] for session in closed]
        result[user] = {"variant": exposures[0]["variant"], **add_up([session for session in counted if session])}
    return result


def parse(raw):
    event = {name: value for name, value in raw.items() if value is not None}
    for name in event.keys() & {"user_id", "event_id", "search_id", "doc_id"}:
        event[name] = str(event[name])
    event["time"] = parse_time(event.pop("timestamp"))
    if "query" in event:
        event["text"] = " ".join(unicodedata.normalize("NFKC", event["query"]).lower().split())
    return event


def parse_time(value):
    if isinstance(value, int | float):
        return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    time = datetime.fromisoformat(value) if isinstance(value, str) else value
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def order(event):
    return event["time"], event["type"] != "search", event.get("search_id", ""), event.get("doc_id", "")


def contents(event):
    return json.dumps(event, sort_keys=True, default=str)


def first_of_each(events, key):
    kept = {}
    for event in sorted(events, key=lambda event: (order(event), contents(event))):
        kept.setdefault(key(event), event)
    return list(kept.values())


def deduplicate(events):
    events = first_of_each(events, lambda e: e.get("event_id") or contents(e))
    return first_of_each(events, lambda e: (e["user_id"], e["search_id"]) if e["type"] == "search" else id(e))


def seconds(earlier, later):
    return (later - earlier).total_seconds()


def sessions_of(events, thresholds):
    """One user's sessions, each a list of `Search`."""
    rows = {event["search_id"]: event for event in events if event["type"] == "search"}
    clicks = clicks_of(events, rows)
    timeline = sorted([*rows.values(), *clicks], key=order)
    judge_clicks(timeline, events, thresholds)
    keystrokes = keystrokes_of(list(rows.values()), clicks, thresholds)
    sessions = []
    for stretch in split_at_gaps(timeline, thresholds):
        session = fold([e for e in stretch if e["type"] == "search" and e["search_id"] not in keystrokes], clicks)
        for search, following in pairwise(session):
            soon = seconds(search.start, following.start) <= thresholds.reformulation_seconds
            search.reformulated = not search.satisfied and soon and similar(search.text, following.text, thresholds)
        if session:
            sessions.append(session)
    return sessions


def clicks_of(events, rows):
    clicks = []
    for event in events:
        if event["type"] == "click" and (row := rows.get(event["search_id"])):
            clicks.append({**event, "time": max(event["time"], row["time"]), "rank": position(event, row)})
    kept = {}
    # Where copies of one click disagree about the position, the best known one stands.
    for click in sorted(clicks, key=lambda click: (order(click), click["rank"] or float("inf"))):
        kept.setdefault(order(click), click)
    return list(kept.values())


def position(click, row):
    shown = row.get("results", [])
    if "position" in click or click["doc_id"] not in shown:
        return click.get("position")
    return shown.index(click["doc_id"]) + 1 + (row.get("page", 1) - 1) * len(shown)


def judge_clicks(timeline, events, thresholds):
    reported = defaultdict(list)
    for event in events:
        if event["type"] in ("click", "dwell") and "dwell_seconds" in event:
            reported[event["search_id"], event["doc_id"]].append(event["dwell_seconds"])
    for event, following in pairwise([*timeline, None]):
        if event["type"] != "click":
            continue
        if dwells := reported[event["search_id"], event["doc_id"]]:
            event["satisfied"] = max(dwells) >= thresholds.satisfied_seconds
        else:
            quiet = seconds(event["time"], following["time"]) if following else float("inf")
            event["satisfied"] = quiet >= thresholds.satisfied_seconds or quiet > thresholds.session_gap_seconds


def keystrokes_of(rows, clicks, thresholds):
    clicked = {click["search_id"] for click in clicks}
    return {
        row["search_id"]
        for row, following in pairwise(rows)
        if row["search_id"] not in clicked
        and seconds(row["time"], following["time"]) <= thresholds.typing_seconds
        and row["text"] != following["text"]
        and (row["text"].startswith(following["text"]) or following["text"].startswith(row["text"]))
    }


def split_at_gaps(timeline, thresholds):
    stretches = []
    for event in timeline:
        if not stretches or seconds(stretches[-1][-1]["time"], event["time"]) > thresholds.session_gap_seconds:
            stretches.append([])
        stretches[-1].append(event)
    return stretches


def fold(rows, clicks):
    searches = []
    for row in rows:
        if not searches or searches[-1].text != row["text"]:
            searches.append(Search([]))
        searches[-1].rows.append(row)
    for search in searches:
        search.clicks = [c for c in clicks if any(c["search_id"] == row["search_id"] for row in search.rows)]
    return searches


def similar(a, b, thresholds):
    words_a, words_b = set(a.split()), set(b.split())
    fewer = min(len(words_a), len(words_b))
    if fewer and len(words_a & words_b) / fewer >= thresholds.word_overlap:
        return True
    return edit_distance(a, b) / max(len(a), len(b)) <= thresholds.edit_share


def edit_distance(a, b):
    above = list(range(len(b) + 1))
    for i, letter_a in enumerate(a, 1):
        row = [i]
        for j, letter_b in enumerate(b, 1):
            row.append(min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (letter_a != letter_b)))
        above = row
    return above[-1]


def is_open(session, cutoff, thresholds):
    last = max(event["time"] for search in session for event in search.rows + search.clicks)
    return cutoff is not None and last >= cutoff - timedelta(seconds=thresholds.session_gap_seconds)


def counted_from(exposure, events):
    """A place in the order of events. The search that an exposure names was served by the experiment already."""
    named = [order(e) for e in events if e["type"] == "search" and e["search_id"] == exposure.get("search_id")]
    return min([(exposure["time"],), *named])


def counts(search, exposure, since, stopped_at):
    named = any(row["search_id"] == exposure.get("search_id") for row in search.rows)
    return (named or order(search.rows[0]) >= since) and (stopped_at is None or search.start <= stopped_at)


def add_up(sessions):
    searches = [search for session in sessions for search in session]
    latencies = [search.rows[0]["latency_ms"] for search in searches if "latency_ms" in search.rows[0]]
    return {
        "users": 1,
        **outcome_sums(searches),
        **result_sums(searches),
        **click_sums(searches),
        **session_sums(sessions),
        "latency_ms": latencies,
        "timed_searches": len(latencies),
    }


def outcome_sums(searches):
    return {
        "searches": len(searches),
        "clicked": sum(bool(search.clicks) for search in searches),
        "satisfied": sum(search.satisfied for search in searches),
        "reformulated": sum(search.reformulated for search in searches),
        "good_abandonments": sum(search.good_abandonment for search in searches),
        "abandoned": sum(not search.clicks and not search.good_abandonment for search in searches),
    }


def result_sums(searches):
    sums = dict.fromkeys(["known_counts", "zero_results", "results_shown", "results_clicked"], 0)
    for search in searches:
        known = [count for count in map(known_count, search.rows) if count is not None]
        sums["known_counts"] += bool(known)
        sums["zero_results"] += bool(known) and not any(known)
        shown = results_shown([row["results"] for row in search.rows if row.get("results")])
        sums["results_shown"] += shown
        sums["results_clicked"] += len({click["doc_id"] for click in search.clicks}) if shown else 0
    return sums


def results_shown(lists):
    """Lists with the same first result are one list, counted at its longest."""
    firsts = {shown[0] for shown in lists}
    return sum(max(len(shown) for shown in lists if shown[0] == first) for first in firsts)


def known_count(row):
    return row.get("result_count", len(row["results"]) if "results" in row else None)


def click_sums(searches):
    clicked = [search for search in searches if search.clicks]
    first_ranks = [search.clicks[0]["rank"] for search in clicked if search.clicks[0]["rank"]]
    ranks = [[click["rank"] for click in search.clicks if click["rank"]] for search in clicked]
    best_ranks = [min(known) for known in ranks if known]
    return {
        "first_click_seconds": sum(seconds(search.start, search.clicks[0]["time"]) for search in clicked),
        "first_click_ranks": sum(first_ranks),
        "ranked_first_clicks": len(first_ranks),
        "reciprocal_ranks": sum(1 / rank for rank in best_ranks),
        "ranked_searches": len(searches) - len(clicked) + len(best_ranks),
    }


def session_sums(sessions):
    waits = [
        min(seconds(session[0].start, c["time"]) for search in session for c in search.clicks if c["satisfied"])
        for session in sessions
        if any(search.satisfied for search in session)
    ]
    return {
        "sessions": len(sessions),
        "successful_sessions": sum(any(s.satisfied or s.good_abandonment for s in session) for session in sessions),
        "satisfied_sessions": len(waits),
        "success_seconds": sum(waits),
        "returned": int(len({session[0].start.date() for session in sessions}) > 1),
    }
