import json

import pytest
from click.testing import CliRunner

from ingest import inbox, store
from ingest.errors import InputError
from ingest.importing import import_files
from tests.ingest.events import event, stored
from tiebreak import boot
from tiebreak.commands.import_ import import_

pytestmark = pytest.mark.django_db


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text(f"{json.dumps(event())}\n{json.dumps(event(user_id=None))}\n")
    return path


def test_importing_again_changes_nothing(log):
    copy = log.with_name("copy")
    copy.write_bytes(log.read_bytes())
    assert import_files([log, copy, log]).accepted == 1
    before = store.current()
    assert import_files([copy]).files[0].already_imported
    assert (store.current(), len(stored()), inbox.rejected_count()) == (before, 1, 1)


def test_an_unreadable_file_leaves_nothing_behind(log):
    broken = log.with_name("broken")
    broken.write_text("[{")
    with pytest.raises(InputError, match="broken"):
        import_files([log, broken])
    assert (stored(), inbox.rejected_count()) == ([], 0)


def test_a_file_of_only_bad_rows_is_reported(log):
    log.write_text("{}\n")
    assert (import_files([log]).rejected, store.current()) == (1, None)


def test_the_command_reports_reasons_and_rows(log, monkeypatch):
    monkeypatch.setattr(boot, "ready", lambda: None)
    summary = json.loads(CliRunner().invoke(import_, [str(log), "--json"]).stdout)
    assert (summary["accepted"], summary["rejected"]) == (1, 1)
    assert summary["files"][0]["reasons"] == [{"reason": "user_id is required", "count": 1, "first_rows": [2]}]


def test_no_files_is_an_empty_import():
    assert import_files([]).accepted == 0
    assert store.current() is None
