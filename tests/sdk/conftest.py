import gzip
import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic

import pytest

from tests.sdk.documents import document, experiment
from tiebreak_sdk import Client, sender


class Mock(ThreadingHTTPServer):
    """Answers as the server does, unless a test has scripted something else."""

    key = "tb_secret_key"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.document = document(experiment())
        # The status of each GET; the time and events of each POST; the events that were accepted.
        self.fetches, self.posts, self.events = [], [], []
        # Answers for the next POSTs, and one for every request, each as (status, body, headers).
        self.script, self.outage = [], None
        self.max_events = 100_000
        self.answering = threading.Event()
        self.answering.set()

    def handle_error(self, request, address):
        """A client that gave up has closed its socket."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        assert self.path == "/api/v1/definitions"
        etag = f'"{zlib.crc32(json.dumps(document := self.server.document).encode())}"'
        usual = (304, None) if self.headers["If-None-Match"] == etag else (200, document, {"ETag": etag})
        answer = self.server.outage or usual
        self.server.fetches.append(answer[0])
        self.answer(*answer)

    def do_POST(self):
        assert self.path == "/api/v1/events"
        mock, body = self.server, gzip.decompress(self.rfile.read(int(self.headers["Content-Length"])))
        events = [json.loads(line) for line in body.split(b"\n")]
        mock.posts.append((monotonic(), events))
        if mock.outage or mock.script:
            self.answer(*(mock.outage or mock.script.pop(0)))
        elif len(events) > mock.max_events:
            self.answer(413, {})
        else:
            mock.events += events
            self.answer(202, {"accepted": len(events), "rejected": []})

    def answer(self, status, body, headers=None):
        self.server.answering.wait()
        self.send_response_only(status if self.headers["Authorization"] == f"Bearer {Mock.key}" else 401)
        for header in (headers or {}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if body is None else json.dumps(body).encode())


@pytest.fixture
def mock():
    with Mock() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.answering.set()
        server.shutdown()


@pytest.fixture
def connect(mock, monkeypatch):
    """Makes clients of the mock that retry quickly, and send only when flushed."""
    monkeypatch.setattr(sender, "FIRST_RETRY_SECONDS", 0.02)
    monkeypatch.setattr(sender, "SEND_EVERY_SECONDS", 60)
    clients = []

    def make(url=mock.url, key=mock.key, **options):
        clients.append(Client(url, key, **{"refresh_seconds": 0.02, "timeout": 20} | options))
        return clients[-1]

    yield make
    for client in clients:
        client.close(0)


@pytest.fixture
def sdk(connect):
    return connect()
