from pathlib import Path

import pytest
from django.test import Client

from accounts import cache
from accounts.keys import create_key
from accounts.models import User
from tests.live import Server

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def _own_event_store(settings, tmp_path):
    settings.EVENT_STORE = str(tmp_path / "events")
    settings.EXPORT_DIR = tmp_path / "exports"


@pytest.fixture(scope="session")
def public_data():
    """The path of a public data set, which is no part of this project."""

    def find(name):
        if not (SHARED_DATA / name).exists():
            pytest.skip(f"the public data set {name} is not in ../shared/data")
        return SHARED_DATA / name

    return find


@pytest.fixture(autouse=True)
def _nothing_cached():
    cache.reset_all()


@pytest.fixture
def signed_in(db):
    """Makes a client that is signed in as a new user, whose name is their role."""

    def make(role):
        client = Client()
        client.force_login(User.objects.create_user(role, role=role))
        return client

    return make


@pytest.fixture
def analyst_client(signed_in):
    return signed_in("analyst")


@pytest.fixture
def api(db):
    """Makes a client that sends a new key with the given role."""
    return lambda role: Client(headers={"Authorization": f"Bearer {create_key(role, role)}"})


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real `tiebreak serve`, with its workers."""
    with Server(tmp_path_factory.mktemp("server") / "home") as running:
        yield running
