import hashlib
import re

import pytest
from django.core.exceptions import ValidationError
from django.test import RequestFactory
from ninja.errors import HttpError

from accounts.auth import KeyAuth
from accounts.keys import create_key, find_key, revoke_key
from accounts.models import ApiKey, AuditEntry

pytestmark = pytest.mark.django_db


def status(auth, header="", url="/"):
    try:
        auth(RequestFactory().get(url, headers={"Authorization": header}))
    except HttpError as error:
        return error.status_code
    return 200


def test_only_the_hash_is_stored():
    secret = create_key("backend", "server")
    assert ApiKey.objects.get().digest == hashlib.sha256(secret.encode()).hexdigest()
    assert secret not in str([*ApiKey.objects.values(), *AuditEntry.objects.values()])


@pytest.mark.parametrize(("role", "expected"), [("server", 200), ("admin", 200), ("browser", 403), ("client", 403)])
def test_roles(role, expected):
    assert status(KeyAuth("server"), f"Bearer {create_key('k', role)}") == expected


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer tb_unknown", "Basic abc", "Bearer é"])
def test_a_missing_or_unknown_key_is_refused(header):
    assert status(KeyAuth("server"), header) == 401


def test_only_browser_keys_may_come_in_a_url_and_only_where_allowed():
    browser, server = create_key("b", "browser"), create_key("s", "server")
    beacons = KeyAuth("browser", "server", query=True)
    assert status(beacons, url=f"/?key={browser}") == 200
    assert status(beacons, url=f"/?key={server}") == 403
    assert status(KeyAuth("browser"), url=f"/?key={browser}") == 401


def test_a_new_key_works_at_once_and_then_costs_no_query(django_assert_num_queries):
    assert find_key("fills the cache") is None
    secret = create_key("new", "server")
    assert find_key(secret).name == find_key(secret).name == "new"
    with django_assert_num_queries(0):
        assert find_key(secret).role == "server"


def test_a_revoked_key_is_refused():
    secret = create_key("old", "server")
    revoke_key(find_key(secret))
    assert find_key(secret) is None


@pytest.mark.parametrize(("name", "role"), [(" ", "server"), ("x" * 101, "server"), ("k", "root")])
def test_bad_names_and_roles(name, role):
    with pytest.raises(ValidationError):
        create_key(name, role)


def test_the_page_shows_a_key_once_and_revokes_it(signed_in):
    admin = signed_in("admin")
    page = admin.post("/keys/", {"name": "<b>web</b>", "role": "browser"}).text
    secret = re.search(r"tb_[0-9a-f]{48}", page)[0]
    assert "<b>web" not in page
    assert secret not in admin.get("/keys/").text
    admin.post(f"/keys/{find_key(secret).pk}/revoke/")
    assert find_key(secret) is None
    assert list(AuditEntry.objects.values_list("actor", "action")) == [("admin", "key.create"), ("admin", "key.revoke")]


@pytest.mark.parametrize("role", ["viewer", "analyst"])
def test_only_admins_manage_keys(signed_in, role):
    key = find_key(create_key("kept", "server"))
    client = signed_in(role)
    assert client.post("/keys/", {"name": "k", "role": "admin"}).status_code == 403
    assert client.post(f"/keys/{key.pk}/revoke/").status_code == 403
    assert ApiKey.objects.get().revoked_at is None
