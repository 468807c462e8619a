"""Changes and outages, on a real server with two web processes."""

import json
import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest

from tests.assignment.bodies import body
from tests.end_to_end.client import Api
from tests.live import Server, wait_for
from tests.tiebreak.test_serve import children, processes

PROMISED_SECONDS = 2
EVENT = {"type": "purchase", "user_id": "u", "timestamp": "2026-01-01T00:00:00Z"}


@contextmanager
def started(home, workers):
    with Server(home, "--workers", str(workers)) as server:
        server.admin, server.secret = Api(server, "admin"), server.key("server")
        server.admin.call("POST", "/experiments", body(), 201)
        server.admin.call("POST", "/experiments/ranker/start")
        yield server


def connect(server, timeout=10):
    return HTTPConnection("127.0.0.1", server.port, timeout=timeout)


def post(connection, key, path="/api/v1/assign", sent=None):
    connection.request("POST", path, json.dumps(sent or {"user_id": "u"}).encode(), {"Authorization": f"Bearer {key}"})
    reply = connection.getresponse()
    return reply.status, json.load(reply)


def post_once(server, *call, key=None, timeout=10):
    with closing(connect(server, timeout)) as connection:
        return post(connection, key or server.secret, *call)


def connection_to(server, worker, others):
    """The kernel chooses who gets a connection, but a process that is suspended cannot answer."""

    def attempt():
        connection = connect(server, timeout=0.3)
        try:
            post(connection, server.secret)
        except TimeoutError:
            return connection.close()
        connection.sock.settimeout(10)
        return connection

    for other in others - {worker}:
        os.kill(other, signal.SIGSTOP)
    try:
        return wait_for(attempt)
    finally:
        for other in others:
            os.kill(other, signal.SIGCONT)


def test_changes_reach_every_web_process(tmp_path):
    with started(tmp_path / "home", workers=2) as server:
        web = children(server)[f"web 127.0.0.1 {server.port} 2"]
        workers = {pid for pid, parent, _, args in processes() if parent == web and "resource_tracker" not in args}
        assert len(workers) == 2
        connections = [connection_to(server, worker, workers) for worker in workers]

        def everywhere(key):
            return [post(connection, key) for connection in connections]

        new_key = server.run("keys", "create", "new", "--role", "server").stdout.strip()
        assert [status for status, _ in everywhere(new_key)] == [200, 200]
        wait_for(lambda: all(reply["assignments"] for _, reply in everywhere(server.secret)))
        server.run("keys", "revoke", "new")
        server.admin.call("POST", "/experiments/ranker/stop")
        time.sleep(PROMISED_SECONDS - 0.5)
        assert [status for status, _ in everywhere(new_key)] == [401, 401]
        assert everywhere(server.secret) == [(200, {"assignments": {}})] * 2


@pytest.fixture
def server(tmp_path):
    with started(tmp_path / "home", workers=1) as running:
        yield running


def answers(server):
    return [
        post_once(server),
        post_once(server, "/ofrep/v1/evaluate/flags/ranker", {"context": {"targetingKey": "u"}}),
        server.admin.call("GET", "/definitions"),
    ]


def test_assignment_goes_on_while_the_database_and_broker_are_locked(server):
    before = answers(server)
    assert before[0][1]["assignments"]
    locks = [sqlite3.connect(server.home / name, timeout=30) for name in ("tiebreak.sqlite3", "broker.sqlite3")]
    for lock in locks:
        lock.execute("BEGIN EXCLUSIVE")
    with ThreadPoolExecutor(80) as pool:
        # More of each than the server has threads. A write waits 20 seconds for the lock, and `post_once` only 10.
        events = [pool.submit(post_once, server, "/api/v1/events", EVENT, timeout=60) for _ in range(40)]
        exposing = {"user_id": "u", "expose": True}
        exposed = list(pool.map(lambda _: post_once(server, "/api/v1/assign", exposing), range(200)))
        assert exposed == [(200, before[0][1] | {"logged": False})] * 200
        assert answers(server) == before
        for lock in locks:
            lock.close()
    assert {event.result()[0] for event in events} == {202, 503}
    wait_for(lambda: post_once(server, "/api/v1/assign", exposing)[1]["logged"])


def test_assignment_goes_on_while_the_data_is_gone_and_catches_up_after(server):
    def rename_tables(pattern):
        with closing(sqlite3.connect(server.home / "tiebreak.sqlite3", timeout=30)) as database:
            for table in ("accounts_apikey", "assignment_revision", "assignment_experiment", "ingest_inboxbatch"):
                database.execute(pattern.format(table))

    before = answers(server)
    # Deleting the file would prove nothing: an open connection goes on reading it.
    rename_tables("ALTER TABLE {0} RENAME TO gone_{0}")
    (server.home / "broker.sqlite3").write_bytes(b"no database" * 1000)
    wait_for(lambda: server.log.read_text().count("Answering from memory") == 2)
    assert answers(server) == before
    assert post_once(server, "/api/v1/assign", {"user_id": "u", "expose": True})[1]["logged"] is False
    assert post_once(server, key="unknown")[0] == 503
    rename_tables("ALTER TABLE gone_{0} RENAME TO {0}")
    wait_for(lambda: post_once(server, key="unknown")[0] == 401)
    server.admin.call("POST", "/experiments/ranker/stop")
    wait_for(lambda: post_once(server) == (200, {"assignments": {}}), 10)
