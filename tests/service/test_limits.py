"""Bad and oversized input gets a short, clear refusal, in little memory."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.cluster import Cluster, clean_environment, track_memory
from graphshift import limits
from graphshift_app.uploads import MAX_PARTS
from tests.service.rig import EXAMPLE, Rig, assert_problem, known_filter, on_redis

MEMORY_CAP = 400 * 2**20  # Bytes above the idle API: a fraction of what any bomb here unpacks to.
BOMB = 2 * 2**30


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """Without a worker, so that no time goes into the jobs that it accepts."""
    with Cluster("sqlite", tmp_path_factory.mktemp("limits"), workers=0) as cluster:
        yield cluster


def zipped(name, beside=()):
    """A member of `BOMB` bytes, made in a moment by repeating one deflated block."""
    block, packer = b"0" * 2**24, zlib.compressobj(wbits=-15)
    packed = packer.compress(block) + packer.flush(zlib.Z_FULL_FLUSH)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for other in beside:
            archive.writestr(other, "<a/>")
        archive.writestr(name, packed * (BOMB // len(block)) + packer.flush())
        member = archive.getinfo(name)
        member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, BOMB
    return file.getvalue()


def terabyte_npy():
    file = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (2**30, 2**7)}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + bytes(1024)


def workbook():
    return zipped("xl/worksheets/sheet1.xml", ["[Content_Types].xml", "xl/workbook.xml"])


OVERSIZED = {
    "zip": lambda: {"files": {"bundle": ("data.zip", zipped("observations_1.csv"))}},
    "xlsx": lambda: {"files": {"series": ("y.xlsx", workbook())}},
    "gzip": lambda: {"files": {"series": ("y.csv.gz", gzip.compress(b"1,2\n" * 2**22) * 128)}},
    "npy": lambda: {"files": {"series": ("y.npy", terabyte_npy())}},
    "nodes": lambda: {"json": {"nodes": list(range(limits.MAX_NODES + 1)), "filter": [[1]]}},
    "processes": lambda: {"json": {"processes": EXAMPLE["processes"] * limits.MAX_PROCESSES}},
    "parts": lambda: {"files": [("samples", (None, "1"))] * (MAX_PARTS + 1)},
    "nesting": lambda: {"content": b"[" * 100_000},
    "unannounced": lambda: {
        "content": (b" " * 2**20 for _ in range(2 * limits.MAX_JSON_BYTES >> 20))
    },
}


@pytest.mark.parametrize("case", OVERSIZED)
def test_input_past_a_limit_is_refused_in_little_memory(api, case):
    growth = track_memory(api.api)
    reply = api.http.post("/v1/jobs", **OVERSIZED[case]())
    # A file that is shorter than its header claims is damaged as much as it is large.
    damaged = case == "npy" and reply.status_code == 422
    assert_problem(reply, *((422, "invalid_input") if damaged else (413, "too_large")))
    assert growth() < MEMORY_CAP


def test_many_faults_give_one_short_reply(api):
    for request in (
        {"filter": [["\N{SNOWMAN}" * 50] * 300] * 300},
        {"\x01" * 5000 + str(k): 1 for k in range(100)},
        EXAMPLE | {"options": {"method": "\ud800" * 10**5}},
    ):
        assert_problem(api.http.post("/v1/jobs", content=json.dumps(request)), 422, "invalid_input")


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_a_damaged_form_is_never_a_fault_of_the_service(api, data):
    files = {"filter": ("h.csv", b"a,b\n1,0\n0.5,1\n"), "options": (None, "{}")}
    kind = {"Content-Type": "multipart/form-data; boundary=b"}
    body = api.http.build_request("POST", "/", files=files, headers=kind).read()
    start = data.draw(st.integers(0, len(body)))
    end = data.draw(st.integers(start, len(body)))
    damaged = body[:start] + data.draw(st.binary(max_size=4)) + body[end:]
    reply = api.http.post("/v1/jobs", content=damaged, headers=kind)
    if reply.status_code != 202:
        assert_problem(reply, 422, "invalid_input")


def test_odd_requests_get_problem_documents(rig):
    worker = rig.events("worker ready")[-1]["worker"]  # The key of a record that is no job.
    assert_problem(rig.http.get(f"/v1/jobs/{worker}"), 404, "not_found")
    for odd in ("%00", "*", "%F0%9F%98%80", "a%0D%0Ab", "a" * 5000):
        assert_problem(rig.http.delete(f"/v1/jobs/{odd}"), 404, "not_found")
    for cursor in ("-", "0", "f" * 5000):
        assert rig.http.get("/v1/jobs", params={"cursor": cursor}).is_success
    assert_problem(rig.http.get("/v2/jobs"), 404, "not_found")
    assert_problem(rig.http.put("/v1/jobs"), 405, "method_not_allowed")
    assert_problem(rig.http.get("/v1/jobs/a?wait=nan"), 422, "invalid_input")
    for kind in ("multipart/form-data", f"multipart/form-data; boundary={'b' * 5000}", "\x7e;*=;"):
        reply = rig.http.post("/v1/jobs", content=b"--", headers={"Content-Type": kind})
        assert_problem(reply, 422, "invalid_input")


@on_redis
def test_schemathesis_finds_no_fault(rig, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    checks += ",response_schema_conformance,errors_are_short"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{rig.url}/openapi.json"]
    command += ["--checks", checks, "--max-examples", "15", "--generation-deterministic"]
    command += ["--suppress-health-check", "all", "--request-timeout", "60"]
    command += ["--phases", "examples,coverage,fuzzing"]
    hooks = clean_environment(SCHEMATHESIS_HOOKS=str(Path(__file__).with_name("short_errors.py")))
    run = subprocess.run(command, cwd=tmp_path, env=hooks, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    for job in rig.http.get("/v1/jobs", params={"limit": 1000}).json()["jobs"]:
        rig.http.delete(f"/v1/jobs/{job['id']}")


def test_a_job_too_large_for_the_workers_never_starts(tmp_path):
    with Rig("sqlite", tmp_path, workers=0) as rig:
        early = rig.order(request=known_filter(600))  # No worker is there to refuse it.
        rig.kill(rig.api)
        rig.start_api(workers=2, memory=0.3)
        job = rig.wait(early.id)
        assert (job["error"]["code"], job["attempts"]) == ("too_large", 0)
        reply = rig.http.post("/v1/jobs", json=known_filter(600))
        assert "0.3 GB" in assert_problem(reply, 413, "too_large")
        first, second = rig.order("hold"), rig.order()  # Each fits, but not both.
        first.solver()
        assert rig.http.get(second.url, params={"wait": 1}).json()["status"] == "queued"
        for job in (first, second):
            job.assert_succeeds_once(attempts=1)
