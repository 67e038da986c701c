"""A real Chromium, in which a script error, a policy violation or an outside request fails."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.cluster import PATIENCE

LAPTOP = {"width": 1366, "height": 768}


@pytest.fixture(scope="package")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    expect.set_options(timeout=1000 * PATIENCE / 4)
    with sync_playwright() as playwright:  # Without a path, it takes the one that it installed.
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport=LAPTOP)
    page = context.new_page()
    faults = []

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            faults.append(f"outside request: {request.url}")

    def check_message(message):
        # A refused call is logged too; the tests check what the page makes of it.
        refused = "/v1/" in message.location["url"] and "Failed to load" in message.text
        if message.type in ("error", "warning") and not refused:
            faults.append(message.text)

    context.on("request", check_request)
    page.on("console", check_message)
    page.on("pageerror", lambda error: faults.append(error.stack))
    yield page
    context.close()
    assert faults == []
