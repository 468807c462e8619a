import pytest


@pytest.fixture(autouse=True)
def _own_folders(settings, tmp_path, monkeypatch):
    settings.SCRATCH_DIR = tmp_path / "scratch"
    monkeypatch.setenv("TIEBREAK_HOME", str(tmp_path))
