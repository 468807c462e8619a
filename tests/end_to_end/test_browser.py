"""The whole job as an analyst does it, in headless Chromium."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from assignment.metrics import HEADLINE
from tests.end_to_end import worked

expect.set_options(timeout=60_000)


def sign_in(page, server):
    page.goto(re.search(r"http://\S+/sign-in/\S+", server.log.read_text())[0])


def define(page):
    page.get_by_role("button", name="New experiment").first.click()
    page.locator("[name=key]").fill(worked.KEY)
    rows = page.locator(".rows-variant .row")
    page.get_by_role("button", name="Add a variant").click()
    for index, key in enumerate(["control", "mistake", "treatment"]):
        rows.nth(index).locator("[name$=-key]").fill(key)
    rows.nth(1).get_by_role("button", name="Remove this variant").click()
    page.get_by_role("button", name="Save experiment").click()


def test_from_the_printed_link_to_interval_bars(page, server, admin):
    sign_in(page, server)
    define(page)
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("heading", name="No results yet")).to_be_visible()
    variants = admin.call("GET", f"/experiments/{worked.KEY}")["variants"]
    assert [variant["key"] for variant in variants] == ["control", "treatment"]

    admin.call("POST", "/assign", {"user_id": "new", "expose": True})
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator("#progress progress")).to_be_visible()
    expect(page.locator(".results-bar")).to_contain_text(re.compile(r"· 1 user\b"))

    # The one user in both variants would make so small an experiment invalid.
    admin.send([event for event in worked.events() if event["user_id"] != "both-variants"])
    page.get_by_role("button", name="Refresh").click()
    for metric in HEADLINE:
        expect(page.locator(f"[data-metric={metric}] .chart .point").first).to_be_visible()
    control, treatment = worked.rates("satisfied", "searches")
    chart = page.locator("[data-metric=satisfied_click_rate] .chart").first
    drawn = chart.evaluate("chart => chart.data.flatMap(trace => trace.x)")
    assert pytest.approx(100 * (treatment - control)) in drawn


def test_the_first_page_gives_a_command_that_works_here(page, server, tmp_path):
    sign_in(page, server)
    command = page.locator("pre.command code", has_text="keys create").inner_text()
    shell = {"PATH": server.env["PATH"], "HOME": str(tmp_path)}
    key = subprocess.check_output(["sh", "-c", f'{command} && printf %s "$KEY"'], env=shell, cwd=tmp_path, text=True)
    reply = page.request.post("/api/v1/assign", data={"user_id": "u1"}, headers={"Authorization": f"Bearer {key}"})
    assert reply.json() == {"assignments": {}}
