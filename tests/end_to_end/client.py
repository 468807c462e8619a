"""The API of a live server, called as docs/ describes it."""

import json
from contextlib import closing
from http.client import HTTPConnection

from tests.live import wait_for


class Api:
    def __init__(self, server, role):
        self.port = server.port
        self.headers = {"Authorization": f"Bearer {server.key(role)}", "Content-Type": "application/json"}

    def call(self, method, path, body=None, status=200):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, f"/api/v1{path}", body and json.dumps(body), self.headers)
            reply = connection.getresponse()
            content = reply.read()
        assert reply.status == status, content
        return json.loads(content)

    def send(self, events):
        return self.call("POST", "/events", events, 202)

    def fresh_results(self, key):
        path = f"/experiments/{key}"
        request = self.call("POST", f"{path}/refresh", status=202)["request"]

        def served():
            refresh = self.call("GET", f"{path}/refresh")
            assert not refresh["error"]
            return refresh["done"] >= request

        wait_for(served)
        return self.call("GET", f"{path}/results")
