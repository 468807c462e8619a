"""Walks every URL, so that a new page or endpoint cannot be left open by accident."""

import re
from uuid import UUID

import pytest
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from tiebreak.api import api as ninja_api

pytestmark = pytest.mark.django_db
OPEN = {"/healthz", "/sign-in/", "/sign-in/1/1/", "/sign-in/1/1/password/", "/sign-in/reset/"}


def examples(pattern):
    """Paths that a route or a regular expression matches, with and without each optional part."""
    expression = pattern.regex.pattern
    # Django's reversal takes no alternatives, so each is spelt out.
    choice = re.search(r"\(\?:(\w+(?:\|\w+)+)\)", expression)
    spellings = [expression.replace(choice[0], word) for word in choice[1].split("|")] if choice else [expression]
    for template, names in (form for spelling in spellings for form in normalize(spelling)):
        tries = [template % dict.fromkeys(names, value) for value in ("1", UUID(int=1), "2026-01-05", "csv")]
        matching = [path for path in tries if pattern.match(path)]
        assert matching, f"No example fits {pattern}"
        yield matching[0]


def paths(patterns, prefix="/"):
    for entry in patterns:
        for path in examples(entry.pattern):
            yield from paths(entry.url_patterns, prefix + path) if isinstance(entry, URLResolver) else [prefix + path]


@pytest.mark.parametrize("path", sorted(set(paths(get_resolver().url_patterns)) - OPEN - {"/api/v1/"}))
def test_every_url_needs_a_login_or_a_key(client, path):
    replies = [client.generic(method, path) for method in ("GET", "POST", "PUT", "PATCH", "DELETE")]
    if path.startswith("/api/features/"):
        assert {reply.status_code for reply in replies} - {405} == {400}  # GrowthBook's answer to an unknown key.
    elif path.startswith(("/api/", "/ofrep/", "/ubi")):
        assert {reply.status_code for reply in replies} - {405} == {401}
    else:
        assert {reply.get("Location") for reply in replies} == {f"/sign-in/?next={path}"}


def test_the_open_urls(client):
    assert client.get("/healthz").json() == {"status": "ok"}
    assert client.get("/sign-in/").status_code == 200
    assert client.get("/sign-in/1/1/").status_code == 403


def test_the_openapi_document_takes_a_login_or_any_key(analyst_client, api):
    for client in (analyst_client, api("client")):
        assert client.get("/api/v1/openapi.json").json()["info"]["title"] == "Tiebreak"


def test_every_app_is_mounted():
    endpoints = ninja_api.get_openapi_schema()["paths"]
    assert {"/api/v1/events", "/api/v1/assign", "/api/v1/experiments/{key}/results"} <= set(endpoints)


def test_the_api_reference_loads_nothing_from_another_host(analyst_client):
    assets = re.findall(r'(?:src|<link[^>]* href)="([^"]+)"', analyst_client.get("/api/v1/docs").text)
    assert assets
    assert all(asset.startswith("/static/") for asset in assets)


def test_errors_are_json_under_the_api_and_pages_elsewhere(client):
    assert client.get("/api/v1/nothing").json() == {"error": "There is nothing at this address.", "fields": {}}
    assert "<h1>Not found</h1>" in client.get("/nothing").text
    assert "TIEBREAK_ALLOWED_HOSTS" in client.get("/healthz", headers={"Host": "other.example"}).text
