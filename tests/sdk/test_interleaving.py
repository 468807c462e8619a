import pytest

from tests.sdk.documents import document, experiment

RANKINGS = {"b": ["x", "y", "z"], "a": ["p", "q", "r"]}


@pytest.fixture
def client(mock, connect):
    def make(holdout_end=None, **fields):
        merging = {"method": "competitive_pairs", "aa": False}
        entry = experiment("mix", interleaving=merging, **fields)
        mock.document = document(experiment(), holdout_end=holdout_end) | {"interleavings": [entry]}
        return connect()

    return make


def logged(client, mock):
    client.flush()
    return mock.events


def test_it_merges_and_logs_what_credit_needs(client, mock):
    sdk = client()
    merged = sdk.interleave("mix", "u1", "shoes", RANKINGS, 2, attributes={"country": "DE"})
    assert dict(zip(merged.results, merged.teams, strict=True)) == {"p": "a", "x": "b"}
    (event,) = logged(sdk, mock)
    assert {name: value for name, value in event.items() if name not in ("timestamp", "event_id")} == {
        "type": "exposure",
        "user_id": "u1",
        "attributes": {"country": "DE"},
        "experiment": "mix",
        "search_id": merged.search_id,
        "method": "competitive_pairs",
        "results": merged.results,
        "teams": merged.teams,
        "rankings": {"a": ["p", "q"], "b": ["x", "y"]},
    }


def test_the_list_depends_on_the_user_and_the_query_but_not_their_spelling(client):
    sdk, a, b = client(), range(100), range(100, 200)

    def shown(user, query, **rankings):
        return sdk.interleave("mix", user, query, rankings, 100).results

    first = shown(7, "red shoes", a=a, b=b)
    assert first == shown("7", " \uff32ed  SHOES", b=b, a=a)
    assert first != shown(8, "red shoes", a=a, b=b)
    assert first != shown(7, "blue shoes", a=a, b=b)


def test_an_id_as_a_number_and_as_text_is_one_document(client):
    assert client().interleave("mix", "u1", "q", {"a": [7], "b": ["7"]})[:2] == ([7], [None])


@pytest.mark.parametrize(
    ("fields", "reason"),
    [({"state": "paused"}, "paused"), ({"targeting": {"staff": {"$eq": True}}}, "targeting")],
)
def test_a_user_outside_gets_the_incumbent_and_runs_no_challenger(client, mock, fields, reason):
    sdk, challenger = client(**fields), iter("xyz")
    merged = sdk.interleave("mix", "u1", "q", RANKINGS | {"b": challenger}, 2)
    assert (merged.results, merged.teams, merged.reason) == (["p", "q"], [None, None], reason)
    assert (logged(sdk, mock), next(challenger)) == ([], "x")


def test_the_holdouts_side_is_logged(client, mock):
    sdk = client(holdout_end=5000)
    assert [sdk.interleave("mix", user, "q", RANKINGS).reason for user in ("u1", "123")] == ["holdout", "split"]
    assert [(event["user_id"], event["experiment"], event.get("variant")) for event in logged(sdk, mock)] == [
        ("u1", "global", "held"),
        ("123", "global", "rest"),
        ("123", "mix", None),
    ]


@pytest.mark.parametrize(
    ("key", "rankings", "first", "dropped"),
    [("unknown", RANKINGS, "x", 0), ("ranker", RANKINGS, "x", 1), ("mix", {"typo": ["x"], "a": ["p"]}, "p", 1)],
)
def test_a_call_that_does_not_fit_still_gives_a_list(client, mock, key, rankings, first, dropped):
    sdk = client()
    assert sdk.interleave(key, "u1", "q", rankings, 1).results == [first]
    assert (logged(sdk, mock), sdk.stats.dropped) == ([], dropped)
