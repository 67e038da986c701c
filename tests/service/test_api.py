"""The routes, on both stores."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import polars
import pytest

from benchmarks.cluster import until
from graphshift import infer
from graphshift.io import MEDIA_TYPES
from graphshift.simulate import filter_error, random_graph, simulate
from tests.service.rig import EXAMPLE, assert_problem, on_sqlite


def as_csv(table):
    file = io.BytesIO()
    np.savetxt(file, table, delimiter=",")
    return file.getvalue()


def as_npy(table):
    file = io.BytesIO()
    np.save(file, table)
    return file.getvalue()


def test_the_documented_example_runs_and_exports(rig):
    schemas = rig.http.get("/openapi.json").json()["components"]["schemas"]
    reply = rig.http.post("/v1/jobs", json=schemas["JobRequest"]["examples"][0])
    assert reply.status_code == 202
    url = reply.headers["location"]
    job = rig.http.get(url, params={"wait": 100}).json()
    assert (job["status"], job["progress"], job["attempts"], job["nodes"]) == ("succeeded", 1, 1, 4)
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    assert (job["options"]["method"], job["expires_at"]) == ("joint", None)
    result = rig.http.get(f"{url}/result").json()
    assert (result["nodes"], result["verdict"]) == (EXAMPLE["nodes"], job["verdict"])
    for format, media_type in MEDIA_TYPES.items():
        export = rig.http.get(f"{url}/result", params={"format": format})
        assert export.status_code == 200
        assert export.headers["content-type"].startswith(media_type)
    assert_problem(rig.http.get(f"{url}/result?format=pdf"), 422, "invalid_input")


@on_sqlite
def test_uploaded_files_give_the_true_filter(rig):
    truth = simulate(random_graph(nodes=8, density=0.2, seed=1), seed=1)
    files = []
    for k, process in enumerate(truth.processes):
        # Odd processes go as text parts, which are over a megabyte each.
        files.append(
            ("observations", (None if k % 2 else f"y{k}.csv", as_csv(process.observations)))
        )
        files.append(("input_covariance", (f"cx{k}.npy", as_npy(process.input_covariance))))
    reply = rig.http.post("/v1/jobs", files=files, data={"options": '{"seed": 7}'})
    job = rig.wait(reply.raise_for_status().json()["id"])
    assert (job["status"], job["options"]["seed"]) == ("succeeded", 7)
    result = rig.http.get(f"/v1/jobs/{job['id']}/result").json()
    assert filter_error(np.array(result["filter"]), truth.filter) < 0.05


@pytest.mark.parametrize(
    ("covariance", "cause"),
    [
        (np.eye(3), "3"),
        (np.diag([1, np.nan, 1, 1]), "row 2"),
        (np.eye(4) + np.eye(4, k=1), "symmetric"),
        (np.eye(4) + 3 * np.eye(4)[::-1], "semidefinite"),
    ],
)
def test_a_bad_matrix_is_named(server, covariance, cause):
    first, second, third = EXAMPLE["processes"]
    processes = [first, second | {"input_covariance": covariance.tolist()}, third]
    reply = httpx.post(f"{server}/v1/jobs", content=json.dumps({"processes": processes}))
    detail = assert_problem(reply, 422, "invalid_input")
    assert all(words in detail.lower() for words in ("process 2", "input_covariance", cause))


@on_sqlite
def test_a_long_table_gives_the_local_result_and_one_job_for_one_key(rig):
    """Long enough to be spooled to disk, and to be read in many batches."""
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((400_000, 4))
    outputs = inputs @ (np.eye(4) + np.eye(4, k=1) / 2) + rng.normal(0, 0.1, inputs.shape)
    files = {
        name: polars.DataFrame(table).write_csv().encode()
        for name, table in [("observations", outputs), ("inputs", inputs)]
    }

    def submit():
        return rig.http.post("/v1/jobs", files=files, headers={"Idempotency-Key": "long"})

    job = rig.wait(submit().json()["id"])
    local = infer([{"observations": outputs, "inputs": inputs}])
    served = rig.http.get(f"/v1/jobs/{job['id']}/result").json()
    np.testing.assert_allclose(served["shift"], local.shift, atol=1e-9)
    assert submit().json()["id"] == job["id"]
    digit = files["inputs"].index(b"1", 20 * 10**6)
    files["inputs"] = files["inputs"][:digit] + b"2" + files["inputs"][digit + 1 :]
    assert submit().status_code == 409


@on_sqlite
def test_an_upload_that_breaks_off_leaves_nothing_open(rig):
    def spooled():
        return [f for f in Path(f"/proc/{rig.api.pid}/fd").iterdir() if is_deleted(f)]

    def is_deleted(link):
        with suppress(FileNotFoundError):
            return str(link.readlink()).endswith("(deleted)")

    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="observations"\r\n\r\n'
        yield as_csv(np.random.default_rng(0).standard_normal((1000, 8))) * 200
        until(lambda: len(spooled()) == before + 1)
        raise ConnectionAbortedError

    before = len(spooled())
    with pytest.raises(ConnectionAbortedError):
        kind = {"Content-Type": "multipart/form-data; boundary=b"}
        rig.http.post("/v1/jobs", content=body(), headers=kind)
    until(lambda: len(spooled()) == before)


def test_slips_with_curl_are_named(server):
    jobs = f"{server}/v1/jobs"
    for reply, status, advice in [
        (httpx.post(f"{jobs}?method=two_step", json=EXAMPLE), 422, "go in its body"),
        (httpx.get(f"{jobs}/a/result?fmt=csv"), 422, "only format"),
        (httpx.post(f"{jobs}/", json=EXAMPLE), 404, "last slash"),
        (httpx.post(jobs, files={"filter": (None, "data/h.csv")}), 422, "put an @"),
    ]:
        code = "not_found" if status == 404 else "invalid_input"
        assert advice in assert_problem(reply, status, code)


def test_a_running_job_reports_progress_until_it_ends(rig):
    job = rig.order("hold")
    job.solver()
    assert rig.http.get(job.url, params={"wait": 0.1}).json()["status"] == "running"
    assert "running" in assert_problem(rig.http.get(f"{job.url}/result"), 409, "no_result")
    states = []
    with rig.http.stream("GET", f"{job.url}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        for line in filter(None, stream.iter_lines()):
            states.append(json.loads(line.removeprefix("data: ")))
            if states[-1]["stage"]:
                job.release()
    assert "threads 1" in [state["stage"] for state in states]
    assert states[-1] == job.state()
    assert states[-1]["status"] == "succeeded"


def test_a_fault_in_the_solver_fails_the_job_and_is_logged(rig):
    failures = rig.metric('job_failures_total{code="internal_error"}')
    job = rig.order("raise")
    state = rig.wait(job.id)
    assert (state["status"], state["error"]["code"]) == ("failed", "internal_error")
    assert "ZeroDivisionError" in until(lambda: rig.events("solver fault", job=job.id))[0]["cause"]
    assert rig.metric('job_failures_total{code="internal_error"}') == failures + 1
    rig.order().assert_succeeds_once(attempts=1)


@on_sqlite
def test_data_that_cannot_determine_the_network_fail_with_advice(rig):
    job = rig.order(request=EXAMPLE | {"processes": EXAMPLE["processes"][:1] * 3})
    error = rig.wait(job.id)["error"]
    assert error["code"] == "not_identifiable"
    assert error["detail"] in assert_problem(rig.http.get(f"{job.url}/result"), 409, "no_result")


def test_jobs_are_listed_newest_first_in_pages(rig):
    ids = [rig.order().id for _ in range(5)]
    first = rig.http.get("/v1/jobs", params={"limit": 2}).json()
    assert rig.http.delete(f"/v1/jobs/{ids[3]}").status_code == 204  # The one that `next` names.
    second = rig.http.get("/v1/jobs", params={"limit": 3, "cursor": first["next"]}).json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]] == ids[::-1]
    assert rig.http.get("/v1/jobs", params={"limit": 1000}).json()["next"] is None
    for path in ("", "/result", "/events"):
        assert_problem(rig.http.get(f"/v1/jobs/{ids[3]}{path}"), 404, "not_found")


def test_cancelling_an_ended_job_keeps_its_result(rig):
    job = rig.order()
    rig.wait(job.id)
    assert rig.http.post(f"{job.url}/cancel").json()["status"] == "succeeded"
    job.assert_succeeds_once(attempts=1)


def test_one_idempotency_key_gives_one_job_even_in_a_race(rig):
    submitted = rig.metric("jobs_submitted_total")

    def post(filter):
        files = {"filter": ("h.npy", as_npy(filter))}  # Each call draws its own boundary.
        return rig.http.post("/v1/jobs", files=files, headers={"Idempotency-Key": "race"})

    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(post, [np.tri(3)] * 12))
    assert {reply.status_code for reply in replies} == {202}
    assert len({reply.json()["id"] for reply in replies}) == 1
    assert rig.metric("jobs_submitted_total") == submitted + 1
    assert_problem(post(2 * np.tri(3)), 409, "idempotency_conflict")


def test_metrics_and_logs_follow_a_job(rig):
    until(lambda: rig.metric("queue_depth") == rig.metric("jobs_running") == 0)
    done = rig.metric('job_duration_seconds_bucket{le="+Inf"}')
    jobs = [rig.order("hold") for _ in range(3)]
    for job in jobs[:2]:
        job.solver()
    gauges = ["queue_depth", "jobs_running", "workers_live", "solvers_live"]
    until(lambda: [rig.metric(name) for name in gauges] == [1, 2, 1, 2])
    for job in jobs:
        job.assert_succeeds_once(attempts=1)
    assert rig.metric('job_duration_seconds_bucket{le="+Inf"}') == done + 3
    assert rig.metric("job_duration_seconds_sum") > 0
    entries = [json.loads(line) for line in rig.lines]
    steps = {entry["event"] for entry in entries if entry.get("job") == jobs[2].id}
    assert steps == {"job queued", "job running", "job succeeded"}
