"""Other products' files, through the commands and with no option. The small samples are made up."""

import gzip
import json
from collections import Counter

import pytest

from ingest.files import read_events
from ingest.mapping import algolia, load, solr, ubi
from tests.analysis.logs import click
from tests.ingest.mapping.documents import (
    algolia_event,
    algolia_search,
    solr_response,
    ubi_event,
    ubi_query,
    write_lines,
)
from tests.tiebreak.test_analyze_command import result_of


def read(*paths):
    batches = list(read_events(paths))
    events = [event for batch in batches for event in batch.events.to_pylist()]
    rejected = [rejection for batch in batches for rejection in batch.rejected]
    return events, rejected, sum((batch.skipped for batch in batches), Counter())


def values(row):
    return row["control_value"], row["value"]


def test_every_row_of_the_public_ubi_sample_is_kept_or_counted(public_data):
    path = public_data("ubi/ubi_queries_events.ndjson")
    lines = path.read_text().splitlines()
    events, rejected, skipped = read(path)
    assert not rejected and len(events) + skipped.total() == len(lines)
    assert skipped == {
        ubi.BULK_LINE: sum(line.startswith('{"index"') for line in lines),
        ubi.FACET_CALL: sum(r"{\"size\":0," in line for line in lines),
        ubi.KEYSTROKE: sum(json.loads(line).get("action_name") in ("search", "on_search") for line in lines),
    }


def _ubi_experiment():
    """Of four users in each arm, one clicks in control and three in b. The last in control finds nothing."""
    for number, variant in enumerate(["control"] * 4 + ["b"] * 4):
        ids = {"client_id": f"u{number}", "query_id": f"q{number}"}
        arm = {"query_attributes": {"experiment": "ranker-v2", "variant": variant}}
        yield ubi_query(0, hits=[], request={"size": 0}, **ids, **arm)
        yield ubi_query(0.01, hits=[] if number == 3 else "abc", **ids, **arm)
        yield ubi_event(1, "global_click", **ids)
        if number in (0, 4, 5, 6):
            yield ubi_event(5, ordinal=1, **ids)


@pytest.mark.parametrize("form", ["lines", "bulk", "array", "export", "two files"])
def test_an_experiment_in_ubi_files(tmp_path, form):
    documents, path = list(_ubi_experiment()), tmp_path / "ubi.json"
    if form == "bulk":
        documents = [line for document in documents for line in ({"index": {"_index": "ubi"}}, document)]
    if form == "export":
        documents = [{"_index": "ubi", "_source": document} for document in documents]
    paths = [write_lines(path, documents)]
    if form == "array":
        path.write_bytes(gzip.compress(json.dumps(documents).encode()))
    if form == "two files":
        kinds = ("event_attributes", "query_attributes")
        paths = [write_lines(tmp_path / kind, [each for each in documents if kind in each]) for kind in kinds]
    result, rows = result_of(*paths, "--plain")
    assert result["users"] == {"control": 4, "b": 4}
    assert values(rows["click_rate"]) == (1 / 4, 3 / 4)
    assert values(rows["zero_results_rate"]) == (1 / 4, 0)
    assert values(rows["first_click_rank"]) == (2, 2)


def test_an_algolia_ab_test(tmp_path):
    searches = [algolia_search("a", 1), algolia_search("b", 1, hits=""), algolia_search("c", 2), algolia_search("d", 2)]
    searches.append(algolia_search("c", 2, hits="", hitsPerPage=0))
    events = [
        algolia_event("a", "d", [4]),
        {"events": [algolia_event("c", "ca", [3, 1]), algolia_event("d", "b", [2])]},
        algolia_event("b", "", queryID=None, filters=["brand:x"]),
    ]
    paths = write_lines(tmp_path / "searches", searches), write_lines(tmp_path / "events", events)
    result, rows = result_of(*paths, "--plain", "--control=1")
    assert (result["experiment"], result["users"], result["data"]["rejected"]) == ("42", {"1": 2, "2": 2}, 0)
    assert values(rows["zero_results_rate"]) == (1 / 2, 0)
    assert values(rows["click_through_rate"]) == (1 / 4, 3 / 8)
    assert values(rows["mean_reciprocal_rank"]) == ((1 / 4 + 0) / 2, (1 + 1 / 2) / 2)
    assert read(*paths)[2] == {algolia.FACET_CALL: 1}


def test_an_algolia_purchase_counts_its_value_once_and_names_each_items_search(tmp_path):
    fields = {"eventType": "conversion", "eventSubtype": "purchase", "value": "59.90", "queryID": None}
    purchase = algolia_event("a", "xy", objectData=[{"queryID": "q1"}, {"queryID": "q2"}], **fields)
    events, rejected, _ = read(write_lines(tmp_path / "events", [purchase, algolia_event("a", "xy", [1])]))
    assert [(event["type"], event["search_id"], event["doc_id"], event["value"]) for event in events] == [
        ("purchase", "q1", "x", 59.9),
        ("purchase", "q2", "y", None),
    ]
    assert rejected == [(2, "positions and objectData must have one item for each of objectIDs")]


def test_solrs_tags_are_a_team_draft(tmp_path):
    """Two users click a result of new, one of the original, one of each, and one of neither."""
    owners = ["_OriginalRanking_", "new", "new", "_OriginalRanking_"]
    chosen = {"a": ["d2"], "b": ["d3"], "c": ["d4"], "d": ["d1", "d2"], "e": []}
    responses = [solr_response(user, owners) for user in chosen] + [solr_response("a", [], rows="0")]
    clicks = [click(user, 5, f"s-{user}", doc) for user, docs in chosen.items() for doc in docs]
    path = write_lines(tmp_path / "solr.jsonl", responses + clicks)
    result, _ = result_of(path, "--plain")
    (pair,) = result["interleaving"]
    assert (result["experiment"], pair["a"], pair["b"]) == (solr.DEFAULT_EXPERIMENT, "_OriginalRanking_", "new")
    assert (pair["impressions"], pair["wins_a"], pair["wins_b"], pair["ties"]) == (5, 1, 2, 1)
    assert read(path)[2] == {solr.FACET_CALL: 1}


@pytest.mark.parametrize("name", ["ubi", "algolia", "solr"])
def test_a_preset_names_its_dialect(name):
    assert load(name).dialect == name
