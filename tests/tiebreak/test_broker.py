import sqlite3
from contextlib import closing

from kombu import Connection

from tiebreak.beat import Scheduler
from tiebreak.celery import app, waiting


def test_delivered_messages_leave_the_file_and_waiting_ones_stay(settings):
    with Connection("sqlite://") as connection, connection.SimpleQueue("jobs", no_ack=True) as queue:
        for number in range(3):
            queue.put(number)
        assert [queue.get(timeout=5).payload for _ in range(2)] == [0, 1]
    with closing(sqlite3.connect(settings.BROKER_FILE)) as file:
        assert file.execute("select count(*) from kombu_message").fetchone() == (1,)


def test_ticks_do_not_pile_up_while_no_worker_is_free():
    waiting("ingest"), waiting("analysis")
    app.control.purge()
    scheduler = Scheduler(app)
    for _ in range(5):
        for entry in scheduler.schedule.values():
            scheduler.apply_entry(entry)
    assert (waiting("ingest"), waiting("analysis")) == (1, 1)


def test_every_scheduled_task_exists():
    app.loader.import_default_modules()
    assert {entry["task"] for entry in app.conf.beat_schedule.values()} <= set(app.tasks)
