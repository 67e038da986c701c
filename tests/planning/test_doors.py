"""Python, the client, the command line and HTTP give the same plan, and the same errors."""

import json

import httpx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import graphshift
from graphshift.cli import main
from graphshift.errors import InvalidInputError, TimeLimitError
from graphshift.planning.request import PlanRequest
from graphshift_app import plan as route
from graphshift_app.uploads import Body

NODES = ["01", "NA", "=b", "ü", "e"]
ROOTS = np.random.default_rng(0).integers(-3, 4, (3, 5, 7))
INPUTS = (ROOTS @ ROOTS.mT).astype(float)
EXAMPLE = PlanRequest.model_json_schema()["examples"][0]


@pytest.fixture(scope="module")
def expected():
    return graphshift.plan(INPUTS, nodes=NODES, density=0.3)


@pytest.fixture
def files(tmp_path):
    """The later files list the nodes in another order."""
    paths = [tmp_path / f"{name}.csv" for name in ("design_a", "design_b", "design_c")]
    for k, (path, covariance) in enumerate(zip(paths, INPUTS, strict=True)):
        order = np.roll(NODES, k)
        pd.DataFrame(covariance, NODES, NODES).loc[order, order].to_csv(path)
    return paths


def command(*arguments):
    return CliRunner().invoke(main, ["plan", *map(str, arguments)])


def test_python_takes_files_processes_and_bundles(files, tmp_path, expected):
    assert graphshift.plan(files, density=0.3) == expected
    processes = [graphshift.Process(input_covariance=c) for c in INPUTS]
    assert graphshift.plan(processes, nodes=NODES, density=0.3) == expected
    np.savez(tmp_path / "design.npz", input_covariance=INPUTS, nodes=NODES)
    bundled = graphshift.plan(bundle=tmp_path / "design.npz", density=0.3)
    assert (bundled.nodes, bundled.samples) == (expected.nodes, expected.samples)


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, pd.DataFrame])
def test_a_lone_covariance_is_one_process(form):
    assert graphshift.plan(form(abs(INPUTS[0])), density=0.3).processes == 1


def test_the_command_takes_files_a_folder_or_a_server(files, tmp_path, server, expected):
    for arguments in (files, [tmp_path], [*files, "--server", server]):
        run = command(*arguments, "--density", 0.3, "--json")
        assert run.exit_code == 0, run.output
        assert graphshift.Plan(**json.loads(run.stdout)) == expected


def test_the_command_takes_a_lone_table(files, tmp_path):
    for path in files[1:]:
        path.unlink()
    assert command(tmp_path, "--density", 0.3).stdout.startswith("Not identifiable: 1 process")
    screen = ["--out", str(tmp_path / "screen"), "--experiment", "perturbation", "--nodes", "5"]
    CliRunner().invoke(main, ["simulate", *screen, "--samples", "100"])
    table = tmp_path / "screen/table.csv"
    ranked = [target.node for target in graphshift.infer(table=table).next_targets()]
    assert [row.split(",")[0] for row in command("--next", table).stdout.split()[1:]] == ranked
    assert "--next" in command(table).stderr


def test_the_exit_code_tells_a_useless_design_from_bad_input(files):
    useless = command(files[0], "--density", 0.3)
    assert (useless.exit_code, useless.stdout[:16]) == (4, "Not identifiable")
    unguessed = command(*files)
    assert unguessed.exit_code == 2
    assert "density" in unguessed.stderr


def test_http_takes_json_and_files(files, server, expected):
    processes = [{"input_covariance": c.tolist()} for c in INPUTS]
    document = {"nodes": NODES, "processes": processes, "options": {"density": 0.3}}
    form = [("input_covariance", (path.name, path.read_bytes())) for path in files]
    for body in ({"json": document}, {"files": form, "data": {"options": '{"density": 0.3}'}}):
        reply = httpx.post(f"{server}/v1/plan", timeout=60, **body)
        assert graphshift.Plan(**reply.raise_for_status().json()) == expected
    assert httpx.post(f"{server}/v1/plan", json=EXAMPLE, timeout=60).json()["samples"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"options": {}}, "density"),
        ({"options": {"density": 30}}, "less than or equal to 1"),
        ({"options": {"densty": 0.3}}, "Did you mean density?"),
        ({"processes": []}, "input_covariance of each process"),
        ({"processes": [{"input_covariance": "README.md"}]}, "is not an array"),
        ({"processes": [{"input_covariance": [1, 2]}]}, "has 2 nodes"),
        ({"nodes": None, "processes": [{"input_covariance": [[1, 2], [2, 1]]}]}, "semidefinite"),
    ],
)
def test_a_bad_request_names_its_fault(server, change, cause):
    reply = httpx.post(f"{server}/v1/plan", json=EXAMPLE | change, timeout=60)
    assert (reply.status_code, reply.json()["code"]) == (422, "invalid_input")
    assert cause in reply.json()["detail"]


def test_the_client_raises_what_python_does(server):
    with graphshift.Client(server) as client:
        for plan in (graphshift.plan, client.plan):
            with pytest.raises(InvalidInputError, match="process 2: it has no input_covariance"):
                plan([INPUTS[0], None], density=0.3)


def test_a_foreign_page_cannot_plan(server):
    reply = httpx.post(f"{server}/v1/plan", json=EXAMPLE, headers={"Origin": "null"}, timeout=60)
    assert reply.status_code == 403


def test_the_service_stops_a_plan_at_its_time_limit(monkeypatch):
    monkeypatch.setattr(route, "TIME_LIMIT", -1)
    with pytest.raises(TimeLimitError):
        route._answer(Body(json=json.dumps(EXAMPLE).encode()))
