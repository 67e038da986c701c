"""A real Chromium, in which a script error, a policy violation or an outside request fails."""

import pytest
from playwright.sync_api import expect

from benchmarks.browser import LAPTOP, Stage, chromium
from benchmarks.cluster import PATIENCE


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=1000 * PATIENCE / 2)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def stage(tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("stage")) as stage:
        yield stage


@pytest.fixture
def page(browser):
    faults = []

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            faults.append(f"outside request: {request.url}")

    def check_message(message):
        # A refused call is logged too; the tests check what the page makes of it.
        refused = "/v1/" in message.location["url"] and "Failed to load" in message.text
        if message.type == "error" and not refused:
            faults.append(message.text)

    with browser.new_context(viewport=LAPTOP) as context:
        context.set_default_timeout(1000 * PATIENCE / 2)
        context.on("request", check_request)
        page = context.new_page()
        page.on("console", check_message)
        page.on("pageerror", lambda error: faults.append(error.stack))
        yield page
    assert faults == []
