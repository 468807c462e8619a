"""Batches, retries, bounds, forks and exits, against a mock of the server."""

import subprocess
import sys
import time
from email.message import Message
from email.utils import formatdate

import pytest

from tests.live import wait_for
from tiebreak_sdk import outbox, sender
from tiebreak_sdk.transport import Reply


def log(sdk, count):
    for number in range(count):
        sdk.log_event("u1", "ping", value=number)


def values(mock):
    return [event["value"] for event in mock.events]


def test_events_leave_unasked(connect, mock, monkeypatch):
    monkeypatch.setattr(sender, "SEND_EVERY_SECONDS", 0.01)
    log(connect(), 3)
    wait_for(lambda: values(mock) == [0, 1, 2])


def test_batches_are_bounded_and_in_order(sdk, mock):
    log(sdk, 2500)
    sdk.close()
    assert max(len(events) for _, events in mock.posts) == 1000
    assert values(mock) == list(range(2500))


def test_retries_back_off_and_keep_the_ids(sdk, mock):
    mock.script = [(500, {}), (429, {}), (200, "a proxy's page"), (401, {}), (502, {})]
    log(sdk, 1)
    assert sdk.flush()
    times, batches = zip(*mock.posts, strict=True)
    assert list(batches) == [mock.events] * 6
    # The fifth pause is at least half of 0.02 s doubled three times, if the flush cut one short.
    assert times[-1] - times[-2] >= 0.08


def test_retry_after_is_honoured_even_by_a_flush(sdk, mock):
    mock.script = [(503, {}, {"Retry-After": "1"})]
    log(sdk, 1)
    wait_for(lambda: sdk.flush(0.05))
    assert mock.posts[1][0] - mock.posts[0][0] >= 1


def test_retry_after_as_a_date_or_nonsense():
    def seconds(text):
        headers = Message()
        headers["Retry-After"] = text
        return Reply(503, headers, b"", "").retry_after

    assert seconds(formatdate(time.time() + 100, usegmt=True)) == pytest.approx(100, abs=10)
    assert [seconds(text) for text in ("soon", "-5", "", "9" * 30)] == [0, 0, 0, 300]


def test_a_batch_that_is_too_large_is_split(sdk, mock):
    mock.max_events = 3
    log(sdk, 20)
    assert sdk.flush()
    assert values(mock) == list(range(20))


def test_an_event_that_can_never_be_taken_is_dropped_and_exposed_afresh(sdk, mock, caplog):
    mock.script = [(413, {})]
    for _ in range(2):
        sdk.assign("ranker", "u1")
        assert sdk.flush()
    assert sdk.stats == (0, 1, 0, 1)
    assert "Dropped 1 events: the server answered HTTP 413" in caplog.text


def test_rejections_are_counted_and_logged(sdk, mock, caplog):
    mock.script = [(202, {"accepted": 0, "rejected": [{"index": 0, "reason": "doc_id is required"}]})]
    sdk.log_click("u1", "s1", None)
    assert sdk.flush()
    assert sdk.stats == (0, 0, 1, 0)
    assert "rejected 1 events: doc_id is required" in caplog.text


def test_a_full_queue_drops_counts_and_recovers(sdk, mock, monkeypatch, caplog):
    monkeypatch.setattr(outbox, "MAX_BYTES", 1000)
    monkeypatch.setattr(outbox, "MAX_EXPOSURES", 2)
    log(sdk, 50)
    for user in "abc":
        sdk.assign("ranker", user)
    queued, _, _, dropped = sdk.stats
    assert 2 < queued < 13
    assert queued + dropped == 53
    assert sdk.flush()
    assert f"Dropped {dropped} events: the queue is full" in caplog.text
    sdk.assign("ranker", "c")
    log(sdk, 1)
    assert sdk.flush()
    assert [event["user_id"] for event in mock.events[-2:]] == ["c", "u1"]


def test_closing_gives_up_in_time_and_counts_what_is_lost(sdk, mock, caplog):
    mock.answering.clear()
    log(sdk, 1500)
    sdk.close(0.1)
    assert "Dropped 1500 events" in caplog.text
    assert sdk.assign("ranker", "u1").variant == "a"
    log(sdk, 1)
    assert sdk.stats == (0, 0, 0, 1502)
    assert caplog.text.count("the client is closed") == 1


def run(mock, script):
    start = (
        f"import os, sys, tiebreak_sdk\nsdk = tiebreak_sdk.Client({mock.url!r}, {mock.key!r}, refresh_seconds=0.02)\n"
    )
    subprocess.run([sys.executable, "-c", start + script], check=True, timeout=60)
    return sorted(event["type"] for event in mock.events)


def test_exit_flushes(mock):
    assert run(mock, "sdk.log_event('u1', 'last')") == ["last"]


def test_after_a_fork_each_event_is_sent_once(mock):
    script = """
sdk.log_event('u1', 'before')
if os.fork() == 0:
    sdk.log_event('u1', 'child-' + sdk.peek('ranker', 'u1').variant)
    import threading
    sys.exit(0 if 'tiebreak-definitions' in [thread.name for thread in threading.enumerate()] else 1)
assert os.wait()[1] == 0
sdk.log_event('u1', 'after')
"""
    assert run(mock, script) == ["after", "before", "child-a"]
    assert len({event["event_id"] for event in mock.events}) == 3


def test_a_multiprocessing_worker_flushes_as_it_ends(mock):
    script = """
import multiprocessing
sdk.log_event('u1', 'parent')
worker = multiprocessing.get_context('fork').Process(target=sdk.log_event, args=['u1', 'worker'])
worker.start()
worker.join()
"""
    assert run(mock, script) == ["parent", "worker"]
