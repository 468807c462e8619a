import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ingest import importing, inbox, rejections, store
from ingest.errors import InputError
from ingest.importing import import_files
from ingest.models import Import, RejectedEvents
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
    assert (store.current(), len(stored()), rejections.count_between(None)) == (before, 1, 1)


def test_an_unreadable_file_leaves_nothing_behind(log):
    broken = log.with_name("broken")
    broken.write_text("[{")
    with pytest.raises(InputError, match="broken"):
        import_files([log, broken])
    assert (stored(), rejections.count_between(None)) == ([], 0)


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


def test_the_inbox_drains_during_an_import(log):
    seen = []

    def meanwhile(fraction):
        inbox.accept([event(user_id="live")])
        inbox.drain(wait=False)
        seen.append(([row["user_id"] for row in stored()], store.current().version))

    import_files([log], meanwhile)
    assert (seen[0][0], len(stored())) == (["live"], len(seen) + 1)
    assert store.earliest_event_since(seen[-1][1]) == stored()[0]["timestamp"]


@pytest.mark.parametrize("committed", [False, True])
def test_an_import_that_is_killed_is_all_or_nothing(log, monkeypatch, settings, committed):
    adopt = store.Writer.adopt

    def die(writer, staging):
        if committed:
            adopt(writer, staging)
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(store.Writer, "adopt", die)
        patch.setattr(importing, "_conclude", lambda record: None)
        with pytest.raises(SystemExit):
            import_files([log])
    importing.settle()
    files = list(Path(settings.EVENT_STORE).rglob("*.parquet"))
    assert [len(stored()), len(files), RejectedEvents.objects.count(), Import.objects.count()] == [int(committed)] * 4
    assert import_files([log]).files[0].already_imported == committed
