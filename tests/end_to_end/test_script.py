"""The browser script in Chromium, from another origin, as far as the event store.

A click is satisfied at 3 seconds here. Expected dwells are the times that each test waits.
"""

import time
from datetime import UTC, datetime
from uuid import uuid4

import pytest

from tests.end_to_end.client import Api
from tests.end_to_end.conftest import chromium
from tests.end_to_end.site import serving
from tests.ingest.events import event, stored
from tests.live import Server, wait_for

# Headless pages are always visible.
SET_HIDDEN = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("script") / "home") as running:
        running.browser_key, running.api = running.key("browser"), Api(running, "server")
        yield running


@pytest.fixture
def user():
    return uuid4().hex


@pytest.fixture
def site(server, user):
    tag = (
        f'<script src="{server.url}/static/ingest/tiebreak.js" data-key="{server.browser_key}"'
        ' data-satisfied-seconds="3" defer></script>'
    )
    with serving({"/": "<h1>Elsewhere</h1>"}) as elsewhere:
        links = {"own": "/own", "moved": "/moved", "external": f"{elsewhere}/", "forwarded": "/forwarded"}
        results = "".join(
            f'<li data-tiebreak-doc="{doc}" data-tiebreak-position="{at}"><a id="{doc}" href="{url}"><b>{doc}</b></a>'
            for at, (doc, url) in enumerate(links.items(), 1)
        )
        pages = {
            "/": f'{tag}{tag}<a id="about" href="/next">About</a><ol data-tiebreak-search="s" '
            f'data-tiebreak-user="{user}">{results}</ol><script>onpageshow = e => window.cached = e.persisted</script>',
            "/own": f'{tag}<a id="next" href="/next">Next</a> <a id="out" href="{elsewhere}/">Out</a>',
            "/next": tag,
            "/moved": ("redirect", "/own"),
            "/forwarded": f'{tag}<script>onload = () => location.replace("{elsewhere}/")</script>',
        }
        with serving(pages) as origin:
            yield origin


@pytest.fixture
def results(page, site):
    page.goto(site)
    return page


@pytest.fixture
def logged(server, user, settings):
    """The user's stored events of a type, once all that was sent before has arrived."""
    settings.EVENT_STORE = str(server.home / "events")

    def read():
        time.sleep(0.3)
        marker = uuid4().hex
        server.api.send([event(user_id=marker)])
        wait_for(lambda: any(row["user_id"] == marker for row in stored()))
        rows = sorted((row for row in stored() if row["user_id"] == user), key=lambda row: row["timestamp"])
        assert len({row["event_id"] for row in rows} - {None}) == len(rows)
        clicks = [row for row in rows if row["type"] == "click"]
        return clicks, [row["dwell_seconds"] for row in rows if row["type"] == "dwell"]

    return read


def follow(page, link, seconds):
    with page.expect_navigation():
        page.click(link)
    page.wait_for_timeout(1000 * seconds)


def about(seconds):
    """A busy machine only ever adds time."""
    return pytest.approx(seconds + 0.7, abs=0.9)


def test_mouse_middle_button_and_keyboard_each_log_one_click_on_the_servers_clock(page, site, logged):
    page.clock.set_fixed_time(datetime(2001, 1, 1, tzinfo=UTC))
    page.goto(site)
    page.click("#external", button="middle")
    page.click("#moved", modifiers=["Control"])
    page.click("#forwarded", button="right")
    page.click("ol", position={"x": 500, "y": 5})
    page.press("#own", "Enter")
    page.wait_for_url("**/own")
    clicks, _ = logged()
    assert sorted((row["position"], row["doc_id"]) for row in clicks) == [(1, "own"), (2, "moved"), (3, "external")]
    assert {(row["search_id"], row["timestamp"].year > 2001) for row in clicks} == {("s", True)}


@pytest.mark.parametrize("link", ["#own", "#moved", "#external"])
def test_back_ends_a_short_dwell(results, logged, link):
    follow(results, link, 1)
    results.go_back()
    results.wait_for_timeout(2500)
    assert max(logged()[1]) == about(1)


def test_the_first_heartbeat_waits_until_the_click_is_satisfied(results, logged):
    follow(results, "#own", 4.5)
    assert logged()[1] == [about(3)]


def test_hidden_time_does_not_count(results, logged):
    follow(results, "#own", 0.5)
    results.evaluate(SET_HIDDEN, True)
    results.wait_for_timeout(2500)
    results.evaluate(SET_HIDDEN, False)
    results.wait_for_timeout(1000)
    results.go_back()
    assert max(logged()[1]) == about(1.5)


def test_reading_on_is_one_dwell_and_closing_the_tab_ends_it(results, logged):
    follow(results, "#own", 0.5)
    follow(results, "#next", 0.7)
    results.close(run_before_unload=True)
    assert logged()[1] == [about(1.2)]


@pytest.mark.parametrize("links", [["#external"], ["#own", "#out"], ["#forwarded"]], ids=str)
def test_a_dwell_that_never_ended_is_not_reported(results, logged, links):
    for link in links:
        follow(results, link, 0.5)
    results.close(run_before_unload=True)
    clicks, dwells = logged()
    assert (len(clicks), dwells) == (1, [])


def test_a_new_tab_measures_its_own_dwell_and_the_results_page_adds_none(results, logged):
    results.evaluate("own.target = '_blank'")
    with results.context.expect_page() as opened:
        results.click("#own")
    results.evaluate(SET_HIDDEN, True)
    opened.value.wait_for_load_state()
    opened.value.wait_for_timeout(500)
    opened.value.evaluate(SET_HIDDEN, True)
    results.wait_for_timeout(2500)
    results.evaluate(SET_HIDDEN, False)
    assert logged()[1] == [about(0.5)]


def test_other_links_log_nothing(results, logged):
    follow(results, "#about", 0.2)
    results.go_back()
    assert logged() == ([], [])


def test_blocked_storage_loses_only_the_dwell(page, site, logged):
    page.add_init_script("Storage.prototype.getItem = Storage.prototype.setItem = () => { throw new Error('no'); }")
    page.goto(site)
    follow(page, "#own", 0.2)
    page.go_back()
    clicks, dwells = logged()
    assert (len(clicks), dwells) == (1, [])


@pytest.mark.parametrize("link", ["#own", "#external"])
def test_pages_restored_from_the_back_forward_cache(browser, site, logged, link):
    options = {"args": ["--disable-gpu", "--disable-quic"], "ignore_default_args": ["--disable-back-forward-cache"]}
    with browser.browser_type.launch(executable_path=chromium(), **options) as caching:
        page = caching.new_page()
        page.goto(site)
        follow(page, link, 1)
        page.evaluate("history.back()")
        time.sleep(2.5)
        restored = page.context.new_cdp_session(page).send("Runtime.evaluate", {"expression": "window.cached"})
        assert restored["result"]["value"] is True
        assert max(logged()[1]) == about(1)
