"""UBI documents, as far as the searches that they make. Each small case's answer follows from reading it."""

import json
import random
from collections import Counter
from datetime import datetime
from itertools import pairwise, permutations

import numpy as np
import pyarrow.parquet as pq
import pytest

from analysis import engine as engines
from analysis.searches import attach_events, build_search_facts
from assignment.plan import Thresholds
from ingest.mapping import ubi
from tests.ingest.mapping.documents import ubi_event as event
from tests.ingest.mapping.documents import ubi_query as query


@pytest.fixture
def linked(tmp_path):
    """The answers to SQL queries over batches of documents, each of which is stored by itself."""

    def run(batches, *queries):
        files = [str(tmp_path / f"{number}.parquet") for number in range(len(batches))]
        for file, documents in zip(files, batches, strict=True):
            checked = ubi.convert(documents, np.arange(len(documents)))
            assert not checked.rejected
            pq.write_table(checked.events, file)
        with engines.connect() as engine:
            attach_events(engine, files)
            build_search_facts(engine, Thresholds(), lambda *_: None)
            return [engine.rows(sql) for sql in queries]

    return run


@pytest.fixture
def searches(linked):
    """Whether each search found anything, and its best clicked position."""
    sql = "SELECT found, best_position FROM search_facts ORDER BY ts"
    return lambda *documents: linked([[document] for document in documents], sql)[0]


@pytest.mark.parametrize("first", [query(hits=[], request={"size": 0}), query(hits=[]), query(hits=None)])
def test_a_facet_call_or_a_browsers_own_record_does_not_hide_the_search_that_follows(searches, first):
    assert searches(first, query(0.01), event()) == [(True, 2)]


def test_the_order_of_arrival_does_not_matter(searches):
    for documents in permutations([query(hits=[]), query(0.01), event(client_id=None)]):
        assert searches(*documents) == [(True, 2)]


def test_a_missing_hit_list_is_unknown_and_an_empty_one_is_zero(searches):
    assert searches(query(hits=None), query(60, "boots", [], query_id="q2")) == [(None, None), (False, None)]


def test_a_query_id_that_serves_two_queries_gives_each_its_own_clicks(searches):
    second = query(20, "boots", ["x", "y", "b"])
    assert searches(query(), event(5), second, event(25)) == [(True, 2), (True, 3)]


def test_a_keystroke_goes_with_its_facet_calls(searches):
    typing = [query(0, "sho", []), query(0.01, "sho"), event(0.5, "search")]
    assert searches(*typing, query(1, query_id="q2")) == [(True, None)]


def test_only_result_clicks_count(searches):
    assert searches(query(), event(3, "global_click", "a"), event(4, "impression", "a")) == [(True, None)]
    assert searches(query(), event(3, "item_click")) == [(True, 2)]


def test_a_click_that_names_another_client_joins_its_query(searches):
    assert searches(query(), event(client_id="someone else")) == [(True, 2)]


def test_clients_who_share_a_query_id_keep_their_own_clicks(searches):
    assert searches(query(), query(1, client_id="u2"), event(client_id="u2")) == [(True, None), (True, 2)]


def test_a_click_stamped_before_its_query_still_has_its_place(searches):
    assert searches(query(10), event(5)) == [(True, 2)]


def test_the_place_in_the_list_outranks_the_ordinal_and_counts_across_pages(searches):
    assert searches(query(), event(ordinal=1)) == [(True, 2)]
    last_page = query(9, hits=["d"], request={"from": 3, "size": 3})
    assert searches(query(), last_page, event(12, doc="d", ordinal=1)) == [(True, 4)]


def test_with_no_list_each_application_has_its_own_base(searches):
    blog = {"application": "blog", "query_id": "q2", "client_id": "u2"}
    from_one = [query(hits=None), event(ordinal=2)]
    from_zero = [query(1, hits=None, **blog), event(2, "impression", "a", 0, **blog), event(ordinal=2, **blog)]
    assert searches(*from_one, *from_zero) == [(None, 2), (None, 3)]


def test_the_public_sample_gives_the_figures_of_a_plain_count(linked, public_data):
    rows = [json.loads(line) for line in public_data("ubi/ubi_queries_events.ndjson").read_text().splitlines()]
    expected = _count_plainly(rows)
    random.Random(6).shuffle(rows)
    facts, orphans, places = linked(
        [rows[::2], rows[1::2]],
        "SELECT count(*), count(found), count(*) FILTER (NOT found), sum(clicks) FROM search_facts",
        "SELECT count(*) FROM orphans WHERE is_click",
        "SELECT position, count(*) FROM events WHERE type = 'click' "
        "AND search_id IN (SELECT search_id FROM events WHERE type = 'search') GROUP BY position",
    )
    assert (*facts[0], *orphans[0], dict(places)) == expected
    assert facts[0][2] / facts[0][1] == pytest.approx(0.11, abs=0.005)


def _count_plainly(rows):
    """Searches, those with a list, those with an empty one, joined clicks, orphans, and joined clicks by position."""

    def time(row):
        return datetime.fromisoformat(row["timestamp"]).timestamp()

    queries = [row for row in rows if "query_attributes" in row and '{"size":0,' not in row.get("query", "")]
    queries.sort(key=lambda row: (row["client_id"], time(row)))
    for row in queries:
        row["text"], row["clicks"] = " ".join(row["user_query"].lower().split()), []
    places, orphans = Counter(), 0
    for click in [row for row in rows if row.get("action_name") in ("click", "item_click")]:
        if not (own := [row for row in queries if row["query_id"] == click["query_id"]]):
            orphans += 1
            continue
        search = [own[0], *(row for row in own if time(row) <= time(click))][-1]
        search["clicks"].append(time(click))
        doc, hits = click["event_attributes"]["object"]["object_id"], search.get("query_response_hit_ids")
        # The application with no lists counts from 0.
        places[1 + (hits.index(doc) if hits else click["event_attributes"]["position"]["ordinal"])] += 1

    def typed_on(a, b):
        prefix = a["text"] != b["text"] and (a["text"].startswith(b["text"]) or b["text"].startswith(a["text"]))
        return a["client_id"] == b["client_id"] and not a["clicks"] and time(b) - time(a) <= 2 and prefix

    def repeats(a, b):
        last = max([time(a), *(moment for moment in a["clicks"] if moment <= time(b))])
        return (a["client_id"], a["text"]) == (b["client_id"], b["text"]) and time(b) - last <= 1800

    kept = [a for a, b in pairwise(queries) if not typed_on(a, b)] + queries[-1:]
    folded = [[kept[0]]]
    for a, b in pairwise(kept):
        folded[-1].append(b) if repeats(a, b) else folded.append([b])
    listed = [group for group in folded if "query_response_hit_ids" in group[0]]
    empty = [group for group in listed if not any(row["query_response_hit_ids"] for row in group)]
    return len(folded), len(listed), len(empty), places.total(), orphans, dict(places)
