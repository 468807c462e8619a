"""Other products' own clients, against a real server. They are separate implementations, so they check our SDK too."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
import requests
from deltalake import DeltaTable
from growthbook import GrowthBook
from openfeature.contrib.provider.ofrep import OFREPProvider
from openfeature.evaluation_context import EvaluationContext

from tests.assignment.serving import scenario
from tests.assignment.serving.scenario import KEYS, ROOT
from tests.live import Server, wait_for
from tiebreak_sdk import Definitions

USERS = 100_000
# These make a request for each answer.
API_USERS, OFREP_USERS = (USERS, USERS) if os.environ.get("TIEBREAK_TEST_ALL_USERS") else (5000, 500)

needs_node = pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "node_modules" / "@growthbook").exists()),
    reason="GrowthBook's JavaScript SDK needs node and `npm install`",
)


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("clients") / "home")
    scenario.build_in(server)
    with server:
        server.keys = {role: server.key(role) for role in ("client", "server", "browser")}
        server.headers = {"Authorization": f"Bearer {server.keys['server']}"}
        yield server


@pytest.fixture(scope="module")
def sdk(live):
    return Definitions(requests.get(f"{live.url}/api/v1/definitions", headers=live.headers).json())


def expected(sdk, user, attributes):
    assignments = (sdk.assign(key, user, attributes) for key in KEYS)
    return [[each.variant, each.params, list(map(list, each.exposures))] for each in assignments]


def test_even_the_fewest_users_meet_every_outcome(sdk):
    reasons = {sdk.assign(key, *user).reason for user in scenario.users(500) for key in KEYS}
    assert reasons == {"split", "override", "rollout", "paused", "targeting", "holdout", "layer", "traffic"}


def test_growthbook_for_python_agrees(live, sdk):
    def track(experiment, result, user_context):
        tracked.append([experiment.key, result.key])

    connected = GrowthBook(api_host=live.url, client_key=live.keys["client"])
    connected.load_features()
    # A client with a key goes back to its cache before every evaluation, which is slow.
    client = GrowthBook(features=connected.get_features(), on_experiment_viewed=track)
    for user, attributes in scenario.users(USERS):
        tracked = []
        client.set_attributes(attributes | {"id": user})
        values = {key: value for key in KEYS if (value := client.get_feature_value(key, None))["variant"]}
        ours = sdk.assign_all(user, attributes, KEYS)
        assert values == {key: {"variant": each.variant, "params": each.params} for key, each in ours.items()}, user
        # It tracks the holdout once a user, however many experiments ask.
        assert tracked == list(map(list, ours.exposures)), user


@needs_node
def test_growthbook_for_javascript_agrees(live, sdk):
    users = list(scenario.users(USERS))
    job = json.dumps({"url": live.url, "key": live.keys["client"], "experiments": KEYS, "users": users})
    output = subprocess.check_output(["node", Path(__file__).with_name("growthbook.mjs")], input=job, text=True)
    for user, line in zip(users, output.splitlines(), strict=True):
        assert json.loads(line) == expected(sdk, *user), user


def test_the_openfeature_provider_agrees(live, sdk):
    provider = OFREPProvider(live.url, headers_factory=lambda: live.headers)
    provider.session.trust_env = False  # Looking for proxies takes longer than the request.
    for user, attributes in scenario.users(OFREP_USERS):
        for key, (variant, params, exposures) in zip(KEYS, expected(sdk, user, attributes), strict=True):
            flag = provider.resolve_string_details(key, "default", EvaluationContext(str(user), attributes))
            assert flag.value == (variant or "default")
            assert json.loads(flag.flag_metadata["params"]) == params
            assert json.loads(flag.flag_metadata["exposures"]) == dict(exposures)


def test_the_api_agrees(live, sdk):
    with closing(HTTPConnection("127.0.0.1", live.port, timeout=30)) as connection:
        for user, attributes in scenario.users(API_USERS):
            call = json.dumps({"user_id": user, "attributes": attributes}).encode()
            connection.request("POST", "/api/v1/assign", call, live.headers)
            assert json.load(connection.getresponse())["assignments"] == {
                key: {"variant": each.variant, "bucket": each.bucket, "params": each.params}
                for key, each in sdk.assign_all(user, attributes).items()
            }


def stored_exposures(live, user):
    folder = str(live.home / "events")
    events = DeltaTable(folder).to_pyarrow_dataset().to_table().to_pylist() if DeltaTable.is_deltatable(folder) else []
    return Counter((event["experiment"], event["variant"]) for event in events if event["user_id"] == user)


def user_with(sdk, reason, prefix):
    names = (f"{prefix}-{n}" for n in range(1000))
    return next(name for name in names if sdk.assign("ranker-v2", name, {"country": "DE"}).reason == reason)


@pytest.mark.parametrize("reason", ["split", "holdout"])
def test_the_api_logs_what_the_sdk_would(live, sdk, reason):
    user = user_with(sdk, reason, "api")
    call = {"user_id": user, "attributes": {"country": "DE"}, "expose": True}
    assert "logged" in requests.post(f"{live.url}/api/v1/assign", json=call, headers=live.headers).json()
    assert wait_for(lambda: stored_exposures(live, user)) == Counter(sdk.assign_all(user, {"country": "DE"}).exposures)


@pytest.mark.parametrize("index", [0, pytest.param(1, marks=needs_node), 2], ids=["python", "js", "openfeature"])
def test_the_documented_example_logs_its_exposures(live, sdk, index):
    language, code = re.findall(r"```(python|js)\n(.*?)```", (ROOT / "docs/clients.md").read_text(), re.DOTALL)[index]
    user = user_with(sdk, "split", f"docs-{index}")
    program = [sys.executable, "-c"] if language == "python" else ["node", "--input-type=module", "-e"]
    keys = {f"TIEBREAK_{role.upper()}_KEY": key for role, key in live.keys.items()}
    env = os.environ | keys | {"TIEBREAK_URL": live.url}
    printed = subprocess.check_output([*program, re.sub(r"user-\d", user, code)], env=env, cwd=ROOT, timeout=60)
    ours = sdk.assign("ranker-v2", user, {"country": "DE"})
    assert printed.decode().strip() == ours.variant
    wait_for(lambda: stored_exposures(live, user).total() >= 2, 30)
    assert stored_exposures(live, user) == Counter([("holdout", "rest"), ("ranker-v2", ours.variant)])


def test_no_key_reaches_the_log(live):
    address = f"{live.url}/api/features/{live.keys['client']}"
    assert requests.get(address, headers={"Host": "not-allowed.example"}).status_code == 400
    assert requests.get(f"{address}/more").status_code == 404
    assert requests.get(f"{address}0").status_code == 400
    assert "not-allowed.example" in live.log.read_text()
    assert live.keys["client"][3:] not in live.log.read_text()
