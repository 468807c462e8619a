import json
import threading
from unittest.mock import Mock

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.test import RequestFactory

from accounts.keys import create_key
from assignment import services
from tests.assignment.bodies import body
from tiebreak import front

pytestmark = pytest.mark.django_db(transaction=True)


def call(application, path, sent=b"{}", **headers):
    request = RequestFactory().post(path, sent, "application/json", headers={"Host": "localhost"} | headers)
    start = Mock()
    content = b"".join(application(request.environ, start))
    return int(start.call_args[0][0][:3]), json.loads(content)


@pytest.mark.parametrize(
    ("path", "sent", "role", "host", "status", "fast"),
    [
        ("/api/v1/assign", b'{"user_id": 7}', "server", "localhost", 200, True),
        ("/api/v1/assign", b'\xef\xbb\xbf{"user_id": 7}', "server", "localhost", 200, False),
        ("/api/v1/assign", b'{"user_id": "\\ud83d"}', "server", "localhost", 200, False),
        ("/api/v1/assign", b'{"user_id": ""}', "server", "localhost", 422, False),
        ("/api/v1/assign", b'{"user_id": 1.5}', "server", "localhost", 422, False),
        ("/api/v1/assign", b"{", "server", "localhost", 400, False),
        ("/api/v1/assign", b'{"user_id": 7}', "client", "localhost", 403, False),
        ("/api/v1/assign", b'{"user_id": 7}', None, "localhost", 401, False),
        ("/api/v1/assign", b'{"user_id": 7}', "server", "other.example", 400, False),
        ("/api/v1/assign/", b'{"user_id": 7}', "server", "localhost", 404, False),
        ("/ofrep/v1/evaluate/flags", b'{"context": {"targetingKey": "u"}}', "server", "localhost", 200, True),
        ("/ofrep/v1/evaluate/flags/ranker", b'{"context": {"targetingKey": "u"}}', "server", "localhost", 200, True),
        ("/ofrep/v1/evaluate/flags/ranker", b"{}", None, "localhost", 401, True),
    ],
)
def test_the_fast_path_answers_as_django_does(path, sent, role, host, status, fast):
    services.start_experiment(services.create_experiment(body(), None), None)
    headers = {"Authorization": f"Bearer {create_key(role, role) if role else 'unknown'}", "Host": host}
    django = Mock(wraps=WSGIHandler())
    reply = call(front.fast_path(django), path, sent, **headers)
    assert (reply[0], not django.called) == (status, fast)
    assert reply == call(django, path, sent, **headers)


def test_the_gate_turns_requests_away_only_while_it_is_stuck(monkeypatch):
    entered, freed = threading.Event(), threading.Event()

    def django(environ, start):
        if environ["PATH_INFO"] == "/stuck":
            entered.set()
            freed.wait(30)
        start("200 OK", [])
        return [b"{}"]

    monkeypatch.setattr(front, "STUCK_SECONDS", 0.05)
    gate = front.Gate(django, places=1)
    stuck = threading.Thread(target=call, args=(gate, "/stuck"))
    stuck.start()
    entered.wait(30)
    assert [call(gate, path)[0] for path in ("/api/v1/events", "/healthz", "/api/v1/assign")] == [503, 200, 200]
    monkeypatch.setattr(front, "STUCK_SECONDS", 30)
    threading.Timer(0.05, freed.set).start()
    assert call(gate, "/api/v1/events")[0] == 200
    stuck.join()
