"""The whole job as a team does it, in headless Chromium. The tests share one server, which the first finds empty."""

import re
import subprocess
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import expect

from assignment.metrics import HEADLINE
from tests.end_to_end import worked
from tests.end_to_end.client import Api
from tests.live import Server

expect.set_options(timeout=60_000)

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
# Plotly would draw the link, and a page both the link and the image.
MARKUP = '</script><a href="planted">a</a><img src="planted">'
SHIPPED = "/experiments/synonyms/"
ADMIN_PAGES = ["/people/", "/keys/", "/alerts/", "/audit/"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("browser") / "home") as running:
        yield running


@pytest.fixture(scope="module")
def admin(server):
    return Api(server, "admin")


@pytest.fixture(scope="module")
def cookies(browser, server):
    """Each role's session, begun by the link that the server or the command printed."""

    @cache
    def of(role):
        printed = server.log.read_text() if role == "admin" else server.run("users", "add", role, "--role", role).stdout
        with browser.new_context() as context:
            context.new_page().goto(re.search(r"http://\S+/sign-in/\S+", printed)[0])
            return context.cookies()

    return of


@pytest.fixture
def visit(page, cookies):
    """Opens a page in a role, and waits for its fragments."""

    def go(path, role="admin"):
        page.context.add_cookies(cookies(role))
        reply = page.goto(path)
        expect(page.locator("[hx-trigger=load]")).to_have_count(0)
        return reply

    return go


def clear_win(start):
    """800 users in ten days. Two in five are satisfied and the rest reword, but the variant always answers MARKUP."""
    for user in range(800):
        treated, odd_query, odd_device = user % 2, user // 2 % 2, user // 4 % 2
        time, query = start + timedelta(days=user // 80, hours=20), MARKUP if odd_query else "sofa"
        ids = {"user_id": f"w{user}", "search_id": f"w{user}", "timestamp": time.isoformat()}
        search = ids | {"type": "search", "experiment": "synonyms", "variant": MARKUP if treated else "control"}
        yield search | {"query": query, "attributes": {"device": MARKUP if odd_device else "desktop"}}
        if (treated and odd_query) or user // 8 % 5 < 2:
            yield ids | {"type": "click", "doc_id": "d", "position": 1, "dwell_seconds": 60}
        else:
            later = (time + timedelta(seconds=9)).isoformat()
            yield search | {"query": f"{query} bed", "search_id": f"again{user}", "timestamp": later}


@pytest.fixture(scope="module")
def judged(admin):
    """An experiment that is ready to ship, and a draft, with markup wherever people's text goes."""
    start = datetime.now(UTC) - timedelta(days=10)
    variants = [{"key": "control", "weight": 1}, {"key": MARKUP, "weight": 1}]
    described = {"variants": variants, "hypothesis": MARKUP, "tags": [MARKUP]}
    admin.send(list(clear_win(start)))
    admin.call("POST", "/experiments", described | {"key": "next-up"}, 201)
    admin.call("POST", "/experiments", described | {"key": "synonyms", "started_at": start.isoformat()}, 201)
    admin.fresh_results("synonyms")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab_to(page, target):
    expect(target).to_be_visible()
    handle = target.element_handle()
    for _ in range(150):
        if handle.evaluate("target => target === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {target}")


def press(page, target, key="Enter"):
    tab_to(page, target)
    page.keyboard.press(key)


def type_in(page, target, text):
    tab_to(page, target)
    page.keyboard.insert_text(text)


def unfold(page):
    page.evaluate("document.querySelectorAll('main details:not(.dropdown)').forEach(each => each.open = true)")


def test_the_first_page_gives_a_command_that_works_here(page, visit, server, tmp_path):
    visit("/")
    command = page.locator("pre.command code", has_text="keys create").inner_text()
    shell = {"PATH": server.env["PATH"], "HOME": str(tmp_path)}
    key = subprocess.check_output(["sh", "-c", f'{command} && printf %s "$KEY"'], env=shell, cwd=tmp_path, text=True)
    reply = page.request.post("/api/v1/assign", data={"user_id": "u1"}, headers={"Authorization": f"Bearer {key}"})
    assert reply.json() == {"assignments": {}}


def define(page):
    press(page, button(page, "New experiment").first)
    type_in(page, page.locator("[name=key]"), worked.KEY)
    rows = page.locator(".rows-variant .row")
    press(page, button(page, "Add a variant"))
    for index, key in enumerate(["control", "mistake", "treatment"]):
        rows.nth(index).locator("[name$=-key]").fill(key)
    rows.nth(1).get_by_role("button", name="Remove this variant").press("Enter")
    press(page, button(page, "Save experiment"))


def test_an_analyst_creates_starts_and_reads_by_keyboard(page, visit, admin):
    visit("/", "analyst")
    define(page)
    press(page, button(page.locator("#checklist"), "Start"))
    expect(page.get_by_role("heading", name="No results yet")).to_be_visible()
    variants = admin.call("GET", f"/experiments/{worked.KEY}")["variants"]
    assert [variant["key"] for variant in variants] == ["control", "treatment"]

    # The one user in both variants would make so small an experiment invalid.
    admin.send([event for event in worked.events() if event["user_id"] != "both-variants"])
    button(page, "Refresh").press("Enter")
    for metric in HEADLINE:
        expect(page.locator(f"[data-metric={metric}] .chart .point").first).to_be_visible()
    control, treatment = worked.rates("satisfied", "searches")
    chart = page.locator("[data-metric=satisfied_click_rate] .chart").first
    drawn = chart.evaluate("chart => chart.data.flatMap(trace => trace.x)")
    assert pytest.approx(100 * (treatment - control)) in drawn


@pytest.mark.parametrize("role", ["viewer", "analyst", "admin"])
def test_each_role_is_offered_and_allowed_only_its_own(page, visit, judged, role):
    visit(SHIPPED, role)
    expect(page.locator(".verdict .decision strong")).to_have_text("Ship")
    writes = role != "viewer"
    for name in ["Edit", "Stop", "Refresh", "Add comment"]:
        assert button(page, name).count() == writes, name
    assert page.locator(".deciding form").count() == writes
    assert page.locator("header a[href='/people/']").count() == (role == "admin")

    assert page.request.get("/new/").status == (200 if writes else 403)
    assert {page.request.get(path).status for path in ADMIN_PAGES} == {200 if role == "admin" else 403}
    token = page.locator("[name=csrfmiddlewaretoken]").first.input_value()
    posted = page.request.post(f"{SHIPPED}comments/", form={"text": role, "csrfmiddlewaretoken": token})
    assert posted.status == (200 if writes else 403)


def test_a_visitor_is_asked_to_sign_in(page):
    page.goto("/review/")
    expect(button(page, "Sign in")).to_be_visible()


def test_the_review_takes_a_decision_by_keyboard(page, visit, judged):
    visit("/", "analyst")
    press(page, page.get_by_role("link", name="Review", exact=True))
    press(page, button(page, "Decide on synonyms"))
    press(page, page.get_by_role("radio", name="Follows the verdict"), "Space")
    type_in(page, page.get_by_label("Takeaway"), "Synonyms help.")
    press(page, button(page, "Record"))
    expect(page.locator(".takeaway")).to_have_text("Synonyms help.")

    visit("/review/", "viewer")
    card = page.locator(".item", has_text="Synonyms help.")
    expect(card.locator(".made")).to_contain_text(f"Ship {MARKUP}")
    assert page.locator("main button").count() == 0
    press(page, card.get_by_role("link", name="Snapshot"))
    expect(page.locator("h1")).to_contain_text("synonyms · snapshot")


def test_markup_stays_text(page, visit, judged):
    planted = page.locator("xpath=//*[@*[local-name() = 'href' or name() = 'src'] = 'planted']")
    visit(SHIPPED)
    page.locator("#history textarea").fill(MARKUP)
    button(page, "Add comment").click()
    unfold(page)
    for place in [".verdict", ".hypothesis", ".experiment-head .muted", ".said", ".moved-query", ".segments tbody th"]:
        expect(page.locator(place).filter(has_text=MARKUP).first).to_be_visible()
    expect(page.locator(".chart:not(.js-plotly-plot)")).to_have_count(0)
    assert page.locator(".chart svg text").count() > 0
    assert planted.count() == 0
    for path in ["/", "/review/", "/experiments/next-up/"]:
        visit(path)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert planted.count() == 0, path


def test_the_content_security_policy_stops_an_inline_script(browser, server, cookies):
    with browser.new_context() as context:
        context.add_cookies(cookies("admin"))
        page = context.new_page()
        page.goto(server.url)
        with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
            page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
        assert page.evaluate("window.ran") is None


def serious_faults(page):
    """Only contrast depends on the theme, so the dark one is checked for that alone."""
    page.evaluate(AXE.read_text(encoding="utf-8"))
    for scheme, options in [("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})]:
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        run = "async options => (await axe.run({...options, resultTypes: ['violations']})).violations"
        for fault in page.evaluate(run, options):
            if fault["impact"] in ("serious", "critical"):
                yield from (f"{scheme} {node['target']}: {node['failureSummary']}" for node in fault["nodes"])


@pytest.mark.skipif(not AXE.exists(), reason="axe-core is not installed: run npm install")
@pytest.mark.parametrize(
    "path",
    ["/", "/new/", "/experiments/next-up/", SHIPPED, "/review/", "/metrics/", "/data/", "/allocation/", "/people/"],
)
def test_a_main_page_is_accessible_and_fits_a_phone(page, visit, judged, path):
    visit(path)
    unfold(page)
    assert list(serious_faults(page)) == []
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.evaluate("new Promise(requestAnimationFrame).then(() => document.documentElement.scrollWidth)") <= 375
