"""The page from a dropped file to a figure, in Firefox. Playwright drives only its own build."""

import json
import shutil
import subprocess
from contextlib import suppress

import pytest
from marionette_driver.marionette import Marionette

from benchmarks.browser import DRAWN, KEY
from benchmarks.cluster import PATIENCE, free_port, until
from tests.page.user import READ, graded, named, write


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "Install Firefox, as scripts/test does."
    port, profile = free_port(), tmp_path / "profile"
    settings = {
        "marionette.port": port,
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(own)});" for name, own in settings.items())
    write(profile, {"user.js": "\n".join(lines)})
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            browser = Marionette("127.0.0.1", port=port, startup_timeout=PATIENCE)
            browser.start_session()
            browser.timeout.implicit = PATIENCE
            yield browser
            with suppress(OSError):
                browser.delete_session()
        finally:
            process.terminate()


def test_files_become_a_job_and_a_result_becomes_a_figure(firefox, stage, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def shown(text):
        return firefox.find_element("xpath", f"//main//*[contains(text(), '{text}')]")

    firefox.navigate(stage.url)
    find("dialog[open] input").send_keys(KEY)
    find("dialog[open] button").click()
    files = write(tmp_path / "lab", named())
    picker = find("input[multiple]")
    firefox.execute_script("arguments[0].hidden = false", [picker])  # Marionette must reach it.
    picker.send_keys("\n".join(map(str, files.iterdir())))
    shown(READ)
    shown("Infer the network").click()
    shown("Waiting for a free worker")
    stage.finish(stage.claim(firefox.get_url().rpartition("/")[2]), graded())

    find(DRAWN)
    assert find(".banner h2").text == "Doubtful: 3 edges among 4 nodes"
    assert find(".map image").rect["width"] > 200
    find("[type=range]").send_keys("\ue010")  # End.
    shown("2 candidates")
    find("[type=search]").send_keys("n2")
    shown("Causes of")
    shown("PDF").click()
    until(lambda: any(path.read_bytes()[:4] == b"%PDF" for path in tmp_path.glob("*.pdf")))
