import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.end_to_end.client import Api
from tests.live import Server


@pytest.fixture
def server(tmp_path):
    """A server of the test's own, since counts of events and the first page depend on all that it holds."""
    with Server(tmp_path / "home") as running:
        yield running


@pytest.fixture
def admin(server):
    return Api(server, "admin")


def chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


# Playwright keeps an event loop running, under which Django refuses queries, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser():
    path = chromium()
    if path is None:
        pytest.skip("neither Chromium nor Chrome is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, server):
    """A page in a new profile. An error in its console fails the test."""
    errors = []
    with browser.new_context(base_url=server.url) as context:
        page = context.new_page()
        page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert errors == []
