from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def _own_event_store(settings, tmp_path):
    settings.EVENT_STORE = str(tmp_path / "events")


@pytest.fixture(scope="session")
def public_data():
    """The path of a public data set, which is no part of this project."""

    def find(name):
        if not (SHARED_DATA / name).exists():
            pytest.skip(f"the public data set {name} is not in ../shared/data")
        return SHARED_DATA / name

    return find
