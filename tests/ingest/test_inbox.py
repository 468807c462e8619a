import pytest
from deltalake import DeltaTable
from deltalake.exceptions import CommitFailedError
from django.utils import timezone

from ingest import inbox, leases, rejections, store, tasks
from ingest.errors import InputError
from ingest.models import InboxBatch, Lease
from ingest.validation import check_records
from tests.ingest.events import event, search, stored

pytestmark = pytest.mark.django_db


def test_drain_moves_events_unchanged_and_numbers_arrivals():
    assert store.current() is None
    record = search(results=["d"], attributes={"a": "b"}, rankings={"a": ["d"], "b": []})
    for _ in range(2):
        inbox.accept([{}, record])
        inbox.drain()
    rows = sorted(stored(), key=lambda row: row["arrival"])
    assert [(row["arrival"], row["batch_index"]) for row in rows] == [(1, 1), (2, 1)]
    assert rows[0].items() >= check_records([record]).events.to_pylist()[0].items()
    assert (InboxBatch.objects.count(), rejections.count_between(None), store.current().version) == (0, 2, 2)


@pytest.mark.parametrize("committed", [True, False])
def test_a_crash_around_the_append_neither_loses_nor_repeats(monkeypatch, committed):
    append = store.Writer.append

    def crash(writer, batches):
        if committed:
            append(writer, batches)
        raise SystemExit

    inbox.accept([event(value=1)])
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(store.Writer, "append", crash)
        inbox.drain()
    inbox.accept([event(value=2)])
    inbox.drain()
    assert sorted(row["value"] for row in stored()) == [1, 2]


def test_a_stalled_writer_cannot_commit():
    stalled = store.Writer()
    inbox.accept([event()])
    batch = InboxBatch.objects.get()
    inbox.drain()
    with pytest.raises(CommitFailedError):
        stalled.append(inbox._unpack([batch]))
    assert len(stored()) == 1


def test_the_task_leaves_the_work_to_another_writer():
    inbox.accept([event()])
    with leases.hold(store.WRITER_LEASE):
        tasks.drain_inbox()
    assert stored() == []
    tasks.drain_inbox()
    assert len(stored()) == 1


def test_a_store_of_another_format_is_refused(settings):
    store.Writer()
    DeltaTable(settings.EVENT_STORE).alter.set_table_description("Tiebreak events, format 99")
    with pytest.raises(InputError, match="format 99"):
        store.current()


def test_the_store_may_be_in_a_folder_with_an_odd_name(settings, tmp_path):
    settings.EVENT_STORE = str(tmp_path / "my %41 événts" / "events")
    inbox.accept([event()])
    inbox.drain()
    assert len(stored()) == 1


def test_a_lease_has_one_holder_until_it_lapses():
    with leases.hold("work") as first:
        with leases.hold("work") as second:
            assert second is None
        first.confirm()
        Lease.objects.update(expires_at=timezone.now() - leases.DURATION)
        with leases.hold("work") as second:
            second.confirm()
            with pytest.raises(leases.LeaseLost):
                first.confirm()
