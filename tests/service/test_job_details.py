"""A job's name, what it says of its data, and what its result predicts."""

import csv

import jsonschema_rs
import pytest

from graphshift import Client
from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.simulate import random_graph
from tests.service.rig import EXAMPLE, assert_problem, known_filter, on_redis


def test_a_job_is_renamed_at_any_time_and_counted_once(rig):
    job = rig.order("hold")
    job.solver()
    assert rig.http.patch(job.url, json={"name": " 脑 <b> "}).json()["name"] == "脑 <b>"
    job.assert_succeeds_once(attempts=1)
    ended, counted = job.state(), rig.metric('jobs_ended_total{status="succeeded"}')
    assert ended["name"] == "脑 <b>"
    assert rig.http.patch(job.url, json={"name": None}).json() == ended | {"name": None}
    assert rig.metric('jobs_ended_total{status="succeeded"}') == counted
    assert rig.http.get(f"{job.url}/result").is_success
    for body in ({"name": "x" * 201}, {"name": "a", "status": "queued"}, {}, []):
        assert_problem(rig.http.patch(job.url, json=body), 422, "invalid_input")
    assert_problem(rig.http.patch("/v1/jobs/0", json={"name": "a"}), 404, "not_found")


def test_a_job_is_named_in_its_request(server):
    for request in (
        {"json": known_filter(3) | {"name": "脑.csv"}},
        {"files": {"filter": b"1,0\n0.5,1\n"}, "data": {"name": "脑.csv"}},
    ):
        assert Client(server).request("POST", "/v1/jobs", **request).json()["name"] == "脑.csv"


def test_a_job_tells_its_experiments_and_samples(server):
    counted = [p | {"samples": 100 * k} for k, p in enumerate(EXAMPLE["processes"], 1)]
    for request, expected in [
        ({"processes": counted}, [["known"], 3, 600, [100, 300]]),
        (known_filter(3), [["filter"], 1, None, None]),
    ]:
        job = Client(server).request("POST", "/v1/jobs", json=request).json()
        assert [
            job[k] for k in ("experiments", "conditions", "samples", "sample_range")
        ] == expected


@on_redis
def test_a_result_predicts_and_ranks_as_in_python(rig):
    job = rig.order("hold")
    url = f"{job.url}/predict"
    assert_problem(rig.http.post(url, json={"b": 1}), 409, "no_result")
    job.assert_succeeds_once(attempts=1)
    result = Client(rig.url).result(job.id)
    expected = result.predict({"b": -2})
    for body in ({"moves": {"b": -2}}, {"b": -2}):
        changes = rig.http.post(url, json=body).json()
        assert changes == {node: pytest.approx(vars(c)) for node, c in expected.items()}
    assert changes["b"]["change"] == pytest.approx(-2)
    for body in ({"z": 1}, {"b": "far"}, {"b": None}, {"b": True}, {}, {"moves": {}}, [1]):
        assert_problem(rig.http.post(url, json=body), 422, "invalid_input")
    assert rig.http.get(f"{job.url}/targets").json() == [*map(vars, result.next_targets())]

    reply = rig.http.get(f"{job.url}/result", params={"format": "candidates"})
    assert reply.headers["content-disposition"].endswith('.csv"')
    confidence = [float(row["confidence"]) for row in csv.DictReader(reply.text.splitlines())]
    assert (len(confidence), confidence) == (12, sorted(confidence, reverse=True))


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_the_result_of_each_experiment_matches_its_schema(server, experiment):
    trial = run_experiment(experiment, random_graph(nodes=8, density=0.2, seed=1), seed=1)
    with Client(server) as client:
        client.infer(**trial.arguments(), name=experiment)
        (job,) = client.request("GET", "/v1/jobs?limit=1").json()["jobs"]
        result = client.request("GET", f"/v1/jobs/{job['id']}/result").json()
        document = client.request("GET", "/openapi.json").json()
    assert (job["name"], job["experiments"]) == (experiment, result["experiments"])
    reply = document["paths"]["/v1/jobs/{id}/result"]["get"]["responses"]["200"]
    schema = reply["content"]["application/json"]["schema"]
    jsonschema_rs.validate(schema | {"components": document["components"]}, result)
    assert result.keys() == document["components"]["schemas"]["Result"]["properties"].keys()
