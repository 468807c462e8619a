import re

import pytest

from tests.assignment.bodies import body, variants

URL = "/api/v1/experiments"


@pytest.fixture
def call(api):
    client = api("admin")
    return lambda method, path="", data="": getattr(client, method)(URL + path, data, content_type="application/json")


def test_the_lifecycle(call):
    created = call("post", data=body(traffic=20))
    assert (created.status_code, created.json()["status"]) == (201, "draft")
    assert created.json()["buckets"] == {"control": [0, 1000], "b": [5000, 6000]}
    assert call("post", "/ranker/stop").status_code == 409
    assert call("patch", "/ranker", {"traffic": 40}).json()["buckets"]["b"] == [5000, 7000]
    assert call("post", "/ranker/start").json()["status"] == "running"
    assert "frozen" in call("patch", "/ranker", {"mde": 0.1}).json()["fields"]["mde"]
    assert call("patch", "/ranker", {"hypothesis": "Better"}).json()["hypothesis"] == "Better"
    assert call("delete", "/ranker").status_code == 409
    assert call("post", "/ranker/stop").json()["stopped_at"]
    assert "ranker is stopped" in call("post", "/ranker/start").json()["error"]


def test_listing_and_deleting(call):
    call("post", data=body(key="old", started_at="2024-03-01"))
    call("post", data=body(key="new"))
    assert [each["key"] for each in call("get").json()] == ["new", "old"]
    assert [each["started_at"] for each in call("get", "?status=running").json()] == ["2024-03-01T00:00:00Z"]
    assert call("delete", "/new").status_code == 204
    assert call("get", "/new").status_code == 404


def test_errors_name_their_fields(call):
    reply = call("post", data=body(variants=variants(1, -1), colour="red"))
    assert (reply.status_code, set(reply.json()["fields"])) == (422, {"variants.1.weight", "colour"})
    call("post", data=body())
    call("post", data=body(key="other"))
    assert "Another" in call("post", data=body()).json()["fields"]["key"]
    assert "Another" in call("patch", "/other", {"key": "ranker"}).json()["fields"]["key"]


@pytest.mark.parametrize("raw", ["", "{", "[]", "null", '"text"', '{"key": "a", "variants": [1, 2]}'])
def test_a_body_that_is_no_definition_is_refused(call, raw):
    reply = call("post", data=raw)
    assert reply.status_code in (400, 422)
    assert reply.json()["error"]


def test_only_admin_keys_manage_experiments(api, client):
    assert client.get(URL).status_code == 401
    assert api("server").get(URL).status_code == 403


def test_openapi_describes_the_definition(api):
    reply = api("admin").get("/api/v1/openapi.json")
    schema = reply.json()["paths"][URL]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert schema["required"] == ["key", "variants"]
    assert set(re.findall(r"#/components/schemas/(\w+)", reply.text)) <= set(reply.json()["components"]["schemas"])
