"""What the real clients do not show: caching, CORS and errors, as each protocol lays them down."""

import pytest

from accounts.keys import create_key
from assignment import services
from assignment.allocation import services as steer
from assignment.models import Experiment
from assignment.serving.published import published
from tests.assignment.bodies import body
from tests.assignment.serving import scenario

pytestmark = pytest.mark.django_db(transaction=True)
FLAGS = "/ofrep/v1/evaluate/flags"


@pytest.fixture
def ranker():
    return services.start_experiment(services.create_experiment(body(), None), None)


def evaluate(client, path="", headers=None, **context):
    return client.post(FLAGS + path, {"context": context}, content_type="application/json", headers=headers)


@pytest.mark.parametrize(("path", "time"), [("/api/v1/definitions", "updated_at"), ("/api/features/%s", "dateUpdated")])
def test_definitions_are_sent_again_only_after_a_change(client, ranker, path, time):
    key = create_key("service", "server")

    def get(etag=""):
        return client.get(path.replace("%s", key), headers={"Authorization": f"Bearer {key}", "If-None-Match": etag})

    first = get()
    assert get(first["ETag"]).status_code == get(f'"other", W/{first["ETag"]}').status_code == 304
    steer.resume(steer.pause(ranker, None), None)
    assert get(first["ETag"]).json()[time] > first.json()[time]


def test_who_may_read_what(client, api):
    roles = ("browser", "client", "server")
    assert [api(role).get("/api/v1/definitions").status_code for role in roles] == [403, 403, 200]
    assert [evaluate(api(role), targetingKey="u").status_code for role in roles] == [403, 403, 200]
    assert [client.get(f"/api/features/{create_key(role, role)}").status_code for role in roles] == [403, 200, 200]
    assert evaluate(client, headers={"X-API-Key": create_key("k", "server")}, targetingKey="u").json() == {"flags": []}


def test_any_origin_may_read_the_payload_or_its_refusal(client):
    replies = [client.get(f"/api/features/{create_key('k', 'client')}"), client.get("/api/features/unknown")]
    replies.append(client.options("/api/features/unknown"))
    assert [reply.status_code for reply in replies] == [200, 400, 204]
    assert {reply["Access-Control-Allow-Origin"] for reply in replies} == {"*"}


@pytest.mark.parametrize(
    ("key", "sent", "status", "code"),
    [
        ("ranker", b"{", 400, "PARSE_ERROR"),
        ("ranker", b"[]", 400, "PARSE_ERROR"),
        ("ranker", b'{"context": {"targetingKey": "\xff"}}', 400, "PARSE_ERROR"),
        ("ranker", b'{"context": []}', 400, "INVALID_CONTEXT"),
        ("ranker", b"{}", 400, "TARGETING_KEY_MISSING"),
        ("ranker", b'{"context": {"targetingKey": " "}}', 400, "TARGETING_KEY_MISSING"),
        ("other", b'{"context": {"targetingKey": "u"}}', 404, "FLAG_NOT_FOUND"),
    ],
)
def test_ofrep_errors(api, ranker, key, sent, status, code):
    reply = api("server").post(f"{FLAGS}/{key}", sent, content_type="application/json")
    assert (reply.status_code, reply.json()["key"], reply.json()["errorCode"]) == (status, key, code)
    assert reply.json()["errorDetails"]


def test_ofrep_reasons(api):
    scenario.build()
    # "user-6" has an override in ranker-v2, and GrowthBook's `gbhash` puts them outside the held-out tenth.
    flags = evaluate(api("server"), targetingKey="user-6", age=30).json()["flags"]
    seen = {flag["key"]: (flag.get("value"), flag["reason"]) for flag in flags}
    assert seen["ranker-v2"] == ("b", "TARGETING_MATCH")
    assert seen["rolled-out"] == ("b", "STATIC")
    assert seen["paused"] == (None, "DISABLED")


def test_the_bulk_etag_covers_the_context_and_the_definitions(api, ranker):
    client = api("server")
    first = evaluate(client, targetingKey="u", country="DE")
    assert first.json()["flags"][0]["reason"] == "SPLIT"
    cached = {"If-None-Match": first["ETag"]}
    assert evaluate(client, headers=cached, country="DE", targetingKey="u").status_code == 304
    assert evaluate(client, headers=cached, targetingKey="u", country="FR").status_code == 200
    services.stop_experiment(Experiment.objects.get(), None)
    assert evaluate(client, headers=cached, targetingKey="u", country="DE").json() == {"flags": []}


def test_a_check_for_changes_reads_one_row(ranker, django_assert_num_queries):
    before = published.get()
    with django_assert_num_queries(1) as queries:
        assert published.refresh()
    assert "assignment_experiment" not in queries[0]["sql"]
    assert published.get() is before
