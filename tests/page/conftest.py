"""A real Chromium, in which a script error, a policy violation or an outside request fails."""

import pytest
from playwright.sync_api import expect

from benchmarks.browser import LAPTOP, Stage, chromium
from benchmarks.cluster import PATIENCE


@pytest.fixture(scope="package")
def stage(tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("stage")) as stage:
        yield stage


@pytest.fixture(scope="package")
def tab():
    """A tab and its faults so far. The tests share it: loading the page costs more than most.

    It ends with the package, as a second Playwright cannot start in a process while one runs.
    """
    faults = []

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            faults.append(f"outside request: {request.url}")

    def check_message(message):
        # A refused call is logged too; the tests check what the page makes of it.
        refused = "/v1/" in message.location["url"] and "Failed to load" in message.text
        if message.type == "error" and not refused:
            faults.append(message.text)

    with chromium() as browser:
        page = browser.new_page(reduced_motion="reduce")
        page.set_default_timeout(1000 * PATIENCE)
        expect.set_options(timeout=1000 * PATIENCE / 2)
        page.context.on("request", check_request)
        page.on("console", check_message)
        page.on("pageerror", lambda error: faults.append(error.stack))
        yield page, faults


@pytest.fixture
def page(tab):
    page, faults = tab
    faults.clear()
    page.set_viewport_size(LAPTOP)
    yield page
    page.unroute_all()
    assert faults == []
