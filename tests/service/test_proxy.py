"""Behind a real nginx, under a path prefix: as the manual sets it up, and with its defaults."""

import json
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import pytest

from benchmarks.browser import chromium
from benchmarks.cluster import PATIENCE, free_port, until
from graphshift import Client
from graphshift.errors import TooLargeError
from tests.service.rig import EXAMPLE, Rig, assert_problem

KEY = "the-key-of-the-lab"
MANUAL = (Path(__file__).parents[2] / "docs/deployment.md").read_text()
LOCATION = re.search(r"```nginx\n(.*?)```", MANUAL, re.S)[1]


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Rig("sqlite", tmp_path_factory.mktemp("keyed"), workers=1, api_keys=KEY) as rig:
        rig.http.headers["Authorization"] = f"Bearer {KEY}"
        yield rig


@pytest.fixture(scope="module")
def proxy(keyed, server, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    manual = LOCATION.replace("http://127.0.0.1:8000", keyed.url)
    keyless = LOCATION.replace("http://127.0.0.1:8000", server).replace("/graphshift/", "/keyless/")
    spools = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
        http {{
            access_log off; {"".join(f"{name}_temp_path {name};" for name in spools)}
            server {{
                listen 127.0.0.1:{port}; {manual} {keyless}
                location /plain/ {{ proxy_pass {keyed.url}/; }}
            }}
        }}""")
    command = ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    url, headers = f"http://127.0.0.1:{port}", keyed.http.headers

    def answers():
        assert nginx.poll() is None
        with suppress(httpx.ConnectError):
            return http.get("/plain/healthz").is_success

    with (
        subprocess.Popen(command) as nginx,
        httpx.Client(base_url=url, headers=headers, timeout=PATIENCE, trust_env=False) as http,
    ):
        try:
            until(answers)
            yield http
        finally:
            nginx.kill()


@pytest.mark.parametrize("prefix", ["/graphshift", "/plain"])
def test_a_job_is_found_at_its_location_and_its_events_stream(keyed, proxy, prefix):
    reply = proxy.post(f"{prefix}/v1/jobs", json=EXAMPLE)
    assert proxy.get(reply.url.join(reply.headers["location"])).json()["id"] == reply.json()["id"]
    job = keyed.order("hold")
    with proxy.stream("GET", f"{prefix}{job.url}/events") as stream:
        for line in filter(None, stream.iter_lines()):
            job.release()  # It ends only if an event comes through while it has not.
            status = json.loads(line.removeprefix("data: "))["status"]
    assert status == "succeeded"


def test_the_client_works_and_names_the_limit_of_the_proxy(proxy):
    large = np.eye(400) + np.eye(400, k=-1) / 2  # Past nginx's megabyte.
    with Client(str(proxy.base_url.join("/plain")), KEY) as client:
        assert len(client.infer(filter=large[:3, :3]).nodes) == 3
        with pytest.raises(TooLargeError, match="proxy"):
            client.infer(filter=large)


def test_a_service_without_keys_refuses_the_proxy(proxy):
    assert "proxy" in assert_problem(proxy.get("/keyless/v1/jobs"), 403, "forbidden")


def test_the_page_and_the_docs_stay_under_the_prefix(proxy):
    base, asked = str(proxy.base_url.join("/graphshift/")), []
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("response", lambda reply: asked.append((reply.url, reply.status)))
        page.goto(base)
        page.get_by_label("API key").fill(KEY)
        with page.expect_response(lambda reply: "/v1/jobs" in reply.url and reply.ok):
            page.keyboard.press("Enter")
        page.goto(f"{base}docs")
        page.get_by_text("/healthz").click()
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response("**/healthz"):
            page.get_by_role("button", name="Execute").click()
    assert (f"{base}healthz", 200) in asked
    assert not [url for url, status in asked if status == 404]
