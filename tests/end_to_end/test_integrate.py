"""What an engineer does to wire a service up: the snippets, the live view, the API docs and the example app."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.end_to_end.client import Api
from tests.end_to_end.site import serving
from tests.ingest.events import event, stored
from tests.live import Server, wait_for

expect.set_options(timeout=60_000)
ROOT = Path(__file__).parents[2]
# Each would end a string, or be expanded, in one of the languages.
AWKWARD = ['it\'s "$(echo x)" `a` \\', "</code>${é}😀"]
RUNNERS = {"Python": [sys.executable, "-c"], "JavaScript": ["node", "--input-type=module", "-e"], "curl": ["sh", "-c"]}
DESIGNS = {
    "plain": {"targeting": {"staff": {"$exists": False}}},
    "rankings": {"trigger": {"kind": "rankings"}},
    "flag": {"trigger": {"kind": "flag"}},
    "elsewhere": {"trigger": {"kind": "rankings"}, "started_at": "2026-01-01T00:00:00Z"},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("integrate") / "home") as running:
        running.keys = {role: running.key(role) for role in ("admin", "server", "browser")}
        running.api = Api(running, "admin")
        yield running


@pytest.fixture(autouse=True)
def _servers_store(_own_event_store, server, settings):
    settings.EVENT_STORE = str(server.home / "events")


@pytest.fixture
def admin_page(page, server):
    page.goto(server.sign_in_url)
    return page


def start(server, key, **design):
    variants = [{"key": name, "weight": 1} for name in AWKWARD]
    if server.api.call("POST", "/experiments", {"key": key, "variants": variants, **design}, 201)["status"] == "draft":
        server.api.call("POST", f"/experiments/{key}/start")


def snippet(page, name):
    page.get_by_label(name, exact=True).check()
    return page.locator("[data-snippet]:visible code").text_content()


def status(page, check):
    return page.locator(f"[data-check={check}] .badge")


@pytest.mark.parametrize("design", DESIGNS)
def test_every_snippet_runs_as_copied(admin_page, server, design):
    if not all(map(shutil.which, ["node", "curl", "jq"])):
        pytest.skip("node, curl and jq are needed")
    start(server, design, **DESIGNS[design])
    wait_for(
        lambda: design == "elsewhere" or design in server.api.call("POST", "/assign", {"user_id": 1})["assignments"]
    )
    admin_page.goto(f"/experiments/{design}/")
    for language, runner in RUNNERS.items():
        before = max((row["arrival"] for row in stored()), default=0)
        env = server.env | {"TIEBREAK_KEY": server.keys["server"]}
        subprocess.run([*runner, snippet(admin_page, language)], env=env, check=True, timeout=60)
        rows = wait_for(lambda since=before: arrived_with_click(since))
        (search,), (click,) = ([row for row in rows if row["type"] == kind] for kind in ("search", "click"))
        exposures = [row for row in rows if row["experiment"] == design]
        assert click["search_id"] == search["search_id"]
        assert {row["variant"] for row in exposures} in [{name} for name in AWKWARD]
        triggers = [(row["rankings"], row["triggered"]) for row in exposures if row["search_id"] == search["search_id"]]
        if design == "flag":
            assert triggers == [(None, True)]
        elif design != "plain":
            assert triggers == [(sorted(zip(AWKWARD, [["d1", "d2"], ["d2", "d1"]], strict=True)), None)]
    for check in ("Exposures", "Searches", "Clicks", *([] if design == "plain" else ["Trigger"])):
        expect(status(admin_page, check)).to_have_text("Arriving")


@pytest.mark.parametrize("dates", [{}, {"started_at": "2026-01-01T00:00:00Z"}], ids=["here", "elsewhere"])
def test_every_interleaving_snippet_runs_as_copied(admin_page, server, dates):
    if not all(map(shutil.which, ["node", "curl", "jq"])):
        pytest.skip("node, curl and jq are needed")
    key = f"mix-{len(dates)}"
    start(server, key, kind="interleaving", **dates)
    wait_for(lambda: dates or key in str(server.api.call("GET", "/definitions")))
    admin_page.goto(f"/experiments/{key}/")
    for language, runner in RUNNERS.items():
        before = max((row["arrival"] for row in stored()), default=0)
        env = server.env | {"TIEBREAK_KEY": server.keys["server"]}
        subprocess.run([*runner, snippet(admin_page, language)], env=env, check=True, timeout=60)
        rows = {row["type"]: row for row in wait_for(lambda since=before: arrived_with_click(since))}
        assert rows["exposure"]["search_id"] == rows["search"]["search_id"] == rows["click"]["search_id"]
        assert dict(zip(rows["exposure"]["teams"], rows["search"]["results"], strict=True)) == {
            AWKWARD[0]: "d1",
            AWKWARD[1]: "d2",
        }


def arrived_with_click(since):
    rows = [row for row in stored() if row["arrival"] > since]
    return rows if any(row["type"] == "click" for row in rows) else None


def test_the_section_is_open_until_events_come_and_polls_only_while_open(admin_page, server):
    page, polls = admin_page, []
    start(server, "folding")
    page.goto("/experiments/folding/")
    expect(status(page, "Exposures")).to_have_text("None yet")
    html = snippet(page, "Browser").replace("BROWSER_KEY", server.keys["browser"])
    with serving({"/": html}) as site, page.context.new_page() as shop:
        shop.goto(site)
        shop.click("a")
    server.api.send([event("exposure", experiment="folding", variant=AWKWARD[1]), event("click")])
    expect(page.locator("#live-events")).to_contain_text(AWKWARD[1])
    expect(page.locator("#live-events")).to_contain_text("SEARCH_ID")
    expect(page.locator("#live-rejections")).to_contain_text("search_id is required when type is click")

    page.reload()
    page.on("request", lambda request: polls.append(request) if "/live/" in request.url else None)
    page.wait_for_timeout(2500)
    assert polls == []
    page.get_by_role("heading", name="Integrate").click()
    expect(status(page, "Exposures")).to_have_text("Arriving")


def test_the_api_docs_make_authorized_calls_and_ask_no_other_host(admin_page, server):
    page, asked = admin_page, []
    page.on("request", lambda request: asked.append(request.url))
    page.locator(".manage summary").click()
    page.get_by_role("link", name="API docs").first.click()
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").first.fill(server.keys["server"])
    page.locator(".modal-ux button.authorize").first.click()
    page.locator(".modal-ux .btn-done").first.click()
    page.locator(".opblock-summary-path[data-path='/api/v1/events']").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"accepted": 2')
    assert [url for url in asked if not url.startswith((server.url, "data:"))] == []


def example(server, key, *args):
    command = [sys.executable, "-m", "examples.recipes", "--tiebreak", server.url, "--port", "0", *args]
    env = server.env | {"TIEBREAK_KEY": key}
    return subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@contextmanager
def running_example(server, *args):
    with example(server, server.keys["admin"], *args) as app:
        try:
            line = app.stdout.readline()
            assert line, app.stderr.read()
            yield re.search(r"http\S+", line)[0]
        finally:
            # Not SIGINT, which a process started from a background shell ignores.
            app.terminate()
            app.wait(30)


@pytest.mark.parametrize("direct", [False, True], ids=["relayed", "with a browser key"])
def test_the_example_logs_both_rankings_a_click_and_its_dwell(page, server, direct):
    with running_example(server, *(["--browser-key", server.keys["browser"]] if direct else [])) as url:
        page.goto(url)
        page.get_by_label("Search recipes").fill('NOT "<b>')
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text("No recipe")
        page.goto(f"{url}?q=mushroom+soups")
        assert server.keys["admin"] not in page.content()
        search_id = page.locator("ol").get_attribute("data-tiebreak-search")
        shown = page.locator("li").evaluate_all("items => items.map(item => item.dataset.tiebreakDoc)")
        page.locator("li a").nth(1).click()
        page.wait_for_url("**/recipes/*")
        page.go_back()

        def all_four():
            rows = {row["type"]: row for row in stored() if row["search_id"] == search_id}
            return rows.keys() == {"exposure", "search", "click", "dwell"} and rows

        rows = wait_for(all_four)
    rankings = dict(rows["exposure"]["rankings"])
    assert rankings[rows["exposure"]["variant"]] == rows["search"]["results"] == shown
    assert rankings["control"] != rankings["treatment"]
    assert (rows["click"]["doc_id"], rows["click"]["position"]) == (shown[1], 2)
    assert len({row["user_id"] for row in rows.values()}) == 1


def test_the_example_says_when_its_key_has_the_wrong_role(server):
    _, errors = example(server, server.keys["server"]).communicate(timeout=60)
    assert "needs admin" in errors
    assert "Traceback" not in errors
