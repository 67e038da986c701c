"""Who is let in. Every request here goes to a service that the test started on loopback."""

import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from benchmarks.cluster import GRAPHSHIFT, STORES, Cluster, clean_environment, until
from graphshift import limits
from tests.service.rig import EXAMPLE, assert_problem

KEYS = ("key-of-the-first-lab", "key-of-the-second-lab")
FIRST, SECOND = ({"Authorization": f"Bearer {key}"} for key in KEYS)
CLIENT = "https://client.lab.example"


@pytest.fixture(scope="module", params=STORES)
def keyed(request, tmp_path_factory):
    """The API alone, so that jobs stay queued."""
    settings = {"api_keys": ", ".join(KEYS), "cors_origins": CLIENT, "max_queued": 2, "workers": 0}
    folder = tmp_path_factory.mktemp("keyed")
    (folder / "data").mkdir(mode=0o755)
    with Cluster(request.param, folder, **settings) as cluster:
        yield cluster


def refusal(*arguments, **environment):
    done = subprocess.run(
        [GRAPHSHIFT, *arguments],
        env=clean_environment(**environment),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done.stderr


def status_before_the_body(url, headers):
    """The status of a POST that announces a body and sends none."""
    address = httpx.URL(url)
    lines = ["POST /v1/jobs HTTP/1.1", "Host: localhost", *map(": ".join, headers.items()), "", ""]
    with socket.create_connection((address.host, address.port), timeout=30) as connection:
        connection.sendall("\r\n".join(lines).encode())
        return int(connection.recv(12).split()[1])


def test_without_keys_foreign_names_pages_and_proxies_are_refused(server):
    port = httpx.URL(server).port
    for headers in (
        {"Host": "lab.example"},
        {"Host": "localhost.lab.example"},
        {"Host": "["},
        {"Origin": "https://lab.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Proto": "https"},
        {"X-Real-IP": "127.0.0.1"},
        {"Forwarded": "for=127.0.0.1"},
        {"Via": "1.1 proxy"},
    ):
        assert_problem(httpx.get(f"{server}/v1/jobs", headers=headers), 403, "forbidden")
    for name in ("localhost", "127.0.0.1", "[::1]"):
        headers = {"Host": f"{name}:{port}", "Origin": f"http://{name}:{port}"}
        assert httpx.get(f"{server}/v1/jobs", headers=headers).status_code == 200


def test_without_keys_it_will_not_start_on_another_address(tmp_path):
    arguments = ["serve", "--host", "0.0.0.0", "--port", "0", "--data-dir", str(tmp_path)]
    assert "GRAPHSHIFT_API_KEYS" in refusal(*arguments, GRAPHSHIFT_API_KEYS=" , ")


def test_a_port_in_use_is_named(server, tmp_path):
    port = str(httpx.URL(server).port)
    assert port in refusal("serve", "--port", port, "--data-dir", str(tmp_path))


def test_every_route_but_the_public_ones_needs_a_key(keyed):
    public = {"/healthz": 200, "/readyz": 503, "/openapi.json": 200}
    assert {path: keyed.http.get(path).status_code for path in public} == public
    paths = keyed.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths.keys() - public.keys() for method in paths[path]]
    assert len(routes) >= 8
    for value in (b"Bearer", b"Bearer \xe9", f"Bearer {KEYS[0][:-1]}", f"Basic {KEYS[0]}", None):
        for method, path in routes:
            reply = keyed.http.request(
                method, path, headers={"Authorization": value} if value else {}
            )
            assert_problem(reply, 401, "unauthorized")
            assert reply.headers["www-authenticate"] == "Bearer"
    assert keyed.http.get("/metrics", headers=FIRST | {"Host": "lab.example"}).status_code == 200


def test_keys_and_sizes_are_checked_before_the_body_is_read(keyed):
    assert status_before_the_body(keyed.url, {"Content-Length": "1000"}) == 401
    for kind, limit in [
        ("application/json", limits.MAX_JSON_BYTES),
        ("multipart/form-data; boundary=b", limits.MAX_UPLOAD_BYTES),
    ]:
        headers = FIRST | {"Content-Type": kind, "Content-Length": str(limit + 1)}
        assert status_before_the_body(keyed.url, headers) == 413


def test_one_key_cannot_touch_the_jobs_of_another(keyed):
    same = {"Idempotency-Key": "same"}
    mine, theirs = (
        keyed.http.post("/v1/jobs", json=EXAMPLE, headers=key | same).headers["location"]
        for key in (FIRST, SECOND)
    )
    assert mine != theirs
    for method, path in [
        ("GET", ""),
        ("GET", "/result"),
        ("GET", "/events"),
        ("GET", "/targets"),
        ("POST", "/cancel"),
        ("DELETE", ""),
    ]:
        assert_problem(keyed.http.request(method, mine + path, headers=SECOND), 404, "not_found")
    for method, path, body in [("PATCH", "", {"name": "x"}), ("POST", "/predict", {"a": 1})]:
        reply = keyed.http.request(method, mine + path, headers=SECOND, json=body)
        assert_problem(reply, 404, "not_found")
    for key, url in [(FIRST, mine), (SECOND, theirs)]:
        (job,) = keyed.http.get("/v1/jobs", headers=key).json()["jobs"]
        assert (f"/v1/jobs/{job['id']}", job["status"], job["name"]) == (url, "queued", None)
        keyed.http.delete(url, headers=key).raise_for_status()


def test_each_key_has_its_own_queue_limit(keyed):
    def post(key, name):
        return keyed.http.post("/v1/jobs", json=EXAMPLE, headers=key | {"Idempotency-Key": name})

    accepted = [(FIRST, post(FIRST, "a")), (FIRST, post(FIRST, "b")), (SECOND, post(SECOND, "a"))]
    refused = post(FIRST, "c")
    assert_problem(refused, 429, "queue_full")
    assert "retry-after" in refused.headers
    assert status_before_the_body(keyed.url, FIRST | {"Content-Length": "1000"}) == 429
    assert post(FIRST, "a").json() == accepted[0][1].json()  # A repeat is no new job.
    cancelled = keyed.http.post(f"{accepted[0][1].headers['location']}/cancel", headers=FIRST)
    assert cancelled.json()["status"] == "cancelled"
    for key, reply in [*accepted, (FIRST, post(FIRST, "c"))]:
        keyed.http.delete(reply.headers["location"], headers=key).raise_for_status()


def test_the_queue_limit_holds_in_a_race(keyed):
    with ThreadPoolExecutor(12) as pool:
        replies = list(
            pool.map(lambda _: keyed.http.post("/v1/jobs", json=EXAMPLE, headers=FIRST), range(12))
        )
    assert sorted(reply.status_code for reply in replies) == [202] * 2 + [429] * 10
    for reply in replies:
        if reply.is_success:
            keyed.http.delete(reply.headers["location"], headers=FIRST).raise_for_status()


def test_cors_is_an_allow_list(keyed):
    asks = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type,idempotency-key",
    }
    for origin, allowed in [(CLIENT, CLIENT), ("https://other.example", None)]:
        preflight = keyed.http.options("/v1/jobs", headers=asks | {"Origin": origin})
        assert preflight.is_success == bool(allowed)
        for reply in (preflight, keyed.http.get("/v1/jobs", headers={"Origin": origin})):
            assert reply.headers.get("access-control-allow-origin") == allowed


def test_no_secret_reaches_a_log_a_reply_or_the_disk(keyed):
    reply = keyed.http.post("/v1/jobs", json=EXAMPLE, headers=FIRST)
    until(lambda: keyed.events("job queued", job=reply.json()["id"]))
    paths = ("/v1/jobs", f"/v1/jobs?key={KEYS[0]}", "/metrics", "/readyz")
    replies = [keyed.http.get(path, headers=FIRST).text for path in paths]
    stored = b"".join(path.read_bytes() for path in keyed.folder.rglob("*") if path.is_file())
    assert reply.json()["id"].encode() in stored
    for secret in (*KEYS, keyed.password):
        assert secret not in "".join(keyed.lines + replies)
        assert secret.encode() not in stored
    keyed.http.delete(reply.headers["location"], headers=FIRST)


def test_the_data_folder_is_private(keyed):
    data = keyed.folder / "data"
    kept = [data, *data.iterdir()] if keyed.store == "sqlite" else list(data.iterdir())
    assert len(kept) > 2 if keyed.store == "sqlite" else not kept
    assert not [path for path in kept if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_a_redis_that_cannot_serve_is_refused_without_its_password(cluster):
    cluster.start_redis("--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru")
    assert "noeviction" in refusal("worker", "--redis", cluster.redis_url)
    for wrong, advice in [("hunter2", "password"), ("hunter2/x", "percent-encoded")]:
        message = refusal("worker", "--redis", cluster.redis_url.replace(cluster.password, wrong))
        assert advice in message
        assert "hunter2" not in message
