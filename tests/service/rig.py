"""A cluster whose solvers follow orders: see rigged/sitecustomize.py."""

import copy
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
import psutil
import pytest

from benchmarks.cluster import STORES, Cluster, until
from graphshift.io import read_json
from graphshift.io.schema import JobRequest
from graphshift.solve import solve

EXAMPLE = JobRequest.model_json_schema()["examples"][0]
RIGGED = Path(__file__).with_name("rigged")
LEASE = 3.0  # Seconds: short, so that recovery is quick, yet safe on a busy machine.


# For what lies above the stores, which test_lifecycle.py holds to one behaviour.
on_sqlite, on_redis = (pytest.mark.parametrize("store", [store]) for store in STORES)


def assert_problem(reply, status, code):
    assert (reply.status_code, reply.json()["code"]) == (status, code), reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    assert len(reply.content) < 10_000
    return reply.json()["detail"]


@dataclass
class Ordered:
    """A submitted job."""

    rig: "Rig"
    id: str
    name: str
    request: dict

    @property
    def url(self):
        return f"/v1/jobs/{self.id}"

    def state(self):
        return self.rig.http.get(self.url).raise_for_status().json()

    def solver(self, attempt=1):
        """The process of that attempt, once it has begun."""
        marks = self.rig.marks
        until(lambda: len(list(marks.glob(f"{self.name}.*"))) >= attempt)
        return psutil.Process(int(sorted(marks.glob(f"{self.name}.*"))[attempt - 1].suffix[1:]))

    def release(self):
        """Let a job go on that was ordered to hold, or to kill its worker."""
        (self.rig.marks / f"go-{self.name}").touch()

    def assert_succeeds_once(self, attempts):
        """...and with the result of an undisturbed run."""
        self.release()
        job = self.rig.wait(self.id)
        assert (job["status"], job["attempts"]) == ("succeeded", attempts), job
        result = self.rig.http.get(f"{self.url}/result").json()
        expected = solve(*read_json(orjson.dumps(self.request)))
        np.testing.assert_allclose(result["filter"], expected.filter, atol=1e-9)
        np.testing.assert_allclose(result["shift"], expected.shift, atol=1e-9)
        assert len(until(lambda: self.rig.events("job succeeded", job=self.id))) == 1


class Rig(Cluster):
    def __init__(self, store, folder, env=None, **settings):
        self.marks = folder / "marks"
        self.marks.mkdir()
        rigged = {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(RIGGED), os.getenv("PYTHONPATH")])),
            "RIGGED_FOLDER": str(self.marks),
        }
        super().__init__(store, folder, rigged | (env or {}), **{"lease": LEASE} | settings)

    def order(self, order="solve", request=EXAMPLE, **options):
        name = secrets.token_hex(4)
        request = copy.deepcopy(request) | {"options": options}
        request["nodes"][0] = f"{order}:{name}"
        reply = self.http.post("/v1/jobs", json=request)
        assert reply.status_code == 202, reply.text
        return Ordered(self, reply.json()["id"], name, request)

    def metric(self, name):
        lines = self.http.get("/metrics").text.splitlines()
        values = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return float(values.get(f"graphshift_{name}", 0))


def known_filter(nodes):
    """A request that is quick to send and to check, whatever its size."""
    chain = np.eye(nodes) + np.eye(nodes, k=-1) / 2
    return {"nodes": [f"n{k}" for k in range(nodes)], "filter": chain.tolist()}
