"""The client against a real server."""

from collections import Counter

from tests.end_to_end.client import Api
from tests.live import wait_for
from tiebreak_sdk import Client

KEY = "sdk-ranker"


def test_from_definitions_to_a_result(server):
    admin = Api(server, "admin")
    variants = [{"key": "control", "weight": 1}, {"key": "treatment", "weight": 1, "params": {"boost": 2}}]
    admin.call("POST", "/experiments", {"key": KEY, "variants": variants}, 201)
    with Client(server.url, server.key("server"), refresh_seconds=0.1, timeout=30) as client:
        assert client.ready
        assert client.peek(KEY, "u1").variant is None
        admin.call("POST", f"/experiments/{KEY}/start")
        wait_for(lambda: client.peek(KEY, "u1").variant)
        users = Counter()
        for user in (f"sdk-用户-{n}" for n in range(30)):
            mine = client.assign(KEY, user, {"country": "DE"})
            theirs = admin.call("POST", "/assign", {"user_id": user, "experiments": [KEY]})["assignments"][KEY]
            assert theirs == {"variant": mine.variant, "bucket": mine.bucket, "params": mine.params}
            users[mine.variant] += 1
            rankings = {"control": ["d1", "d2"], "treatment": ["d2", "d1"]}
            found = client.log_search(user, "shoes", rankings[mine.variant], assignment=mine, rankings=rankings)
            client.log_click(user, found, "d1", dwell_seconds=40)
    assert client.stats == (0, 120, 0, 0)
    assert admin.fresh_results(KEY)["users"] == users
    admin.call("POST", f"/experiments/{KEY}/stop")
