"""`tiebreak serve`, as real processes."""

import json
import os
import re
import signal
import socket
import subprocess
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.live import Server, free_port, wait_for


def call(server, method, path, key="", body=None):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
        connection.request(method, path, body, {"Authorization": f"Bearer {key}"})
        reply = connection.getresponse()
        return reply.status, reply.read()


def processes():
    listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,pgid=,stat=,args="], text=True)
    rows = (line.split(None, 4) for line in listing.splitlines())
    return [(int(pid), int(parent), int(group), args) for pid, parent, group, state, args in rows if state[0] != "Z"]


def children(server):
    return {
        args.split("tiebreak.child ")[-1]: pid for pid, parent, _, args in processes() if parent == server.process.pid
    }


def test_it_serves_static_files(server):
    for path in ("tiebreak/base.css", "plotly/plotly.min.js", "ninja/swagger-ui.css"):
        assert call(server, "GET", f"/static/{path}")[0] == 200


def test_keys_made_and_revoked_by_another_process_take_effect(server):
    key = server.run("keys", "create", "short-lived", "--role", "client").stdout.strip()
    assert call(server, "GET", "/api/v1/openapi.json", key)[0] == 200
    server.run("keys", "revoke", "short-lived")
    assert wait_for(lambda: call(server, "GET", "/api/v1/openapi.json", key)[0] == 401, 10)


def test_a_chunked_body_is_read(server):
    line = b'{"type": "purchase", "user_id": "chunked", "timestamp": "2026-01-01T00:00:00Z"}\n'
    status, body = call(server, "POST", "/api/v1/events", server.key("server"), iter([line[:20], line[20:], line]))
    assert (status, json.loads(body)["accepted"]) == (202, 2)


def test_a_second_server_on_one_home_is_refused(server):
    done = server.run("serve", "--port", free_port(), check=False)
    assert done.returncode == 1
    assert f"Another Tiebreak server is using {server.home}, at {server.url}" in done.stderr


def test_a_taken_port_is_named(tmp_path):
    other = Server(tmp_path / "home")
    with socket.create_server(("127.0.0.1", other.port), reuse_port=True):
        assert f"Port {other.port} is in use" in other.run("serve", "--port", other.port, check=False).stderr


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_dead_child_is_replaced_and_none_outlives_the_server(tmp_path, ending, status):
    with Server(tmp_path / "home") as server:
        link = re.search(r"/sign-in/\S+", server.log.read_text())[0]
        assert call(server, "GET", link)[0] == 302
        before = children(server)
        assert len(before) == 4
        os.kill(before["worker analysis"], signal.SIGKILL)
        wait_for(lambda: children(server).get("worker analysis") not in (None, before["worker analysis"]))
        groups = set(children(server).values())
        server.process.send_signal(ending)
        assert server.process.wait(30) == status
        wait_for(lambda: not groups & {group for _, _, group, _ in processes()}, 10)
        assert "Traceback" not in server.log.read_text()
