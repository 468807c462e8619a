"""A merge must leave the same rows as were there before it."""

import json
from operator import itemgetter
from pathlib import Path

import pytest

from ingest import importing, inbox, leases, store, tasks, upkeep
from ingest.models import InboxBatch
from tests.ingest.events import search, stored

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _three_are_many(monkeypatch):
    monkeypatch.setattr(upkeep, "TINY_FILES", 3)


def drain(*users):
    for user in users:
        inbox.accept([search(user_id=user, results=["d"], attributes={"a": "b"}, rankings={"a": ["d"], "b": []})])
        inbox.drain()


def rows():
    return sorted(stored(), key=itemgetter("user_id"))


def test_a_merge_keeps_every_value_and_the_files_of_a_running_analysis():
    drain("a", "b", "c")
    before, read = rows(), store.current()
    with leases.hold(store.WRITER_LEASE):
        tasks.tidy_store()
    assert store.current() == read
    tasks.tidy_store()
    assert (rows(), len(store.current().files)) == (before, 1)
    assert all(Path(file).exists() for file in read.files)
    assert store.Writer().stored([row["batch"] for row in before], after=2) == {before[2]["batch"]}
    drain("d")
    assert rows()[3]["arrival"] > before[2]["arrival"]


def test_replaced_files_go_in_time_and_an_import_can_still_be_undone(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(upkeep, "REPLACED_FILES_STAY_HOURS", 0)
    (tmp_path / "log.json").write_text(json.dumps([search(user_id="imported")]))
    record = importing.import_files([tmp_path / "log.json"]).record
    with store.Staging("unfinished") as staging:
        staging.add(inbox._unpack([InboxBatch(payload=inbox._pack(inbox.check_records([search()])))]))
    drain("a", "b", "c")
    tasks.tidy_store()
    assert len(list(Path(settings.EVENT_STORE).glob("*.parquet"))) == 1
    assert all(file.exists() for file in staging.files)
    importing.remove_events(record)
    assert [row["user_id"] for row in rows()] == ["a", "b", "c"]
