"""What the page is served from: its own files, and two routes."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from graphshift.experiments import EXPERIMENTS
from tests.page.user import named


def inspect(stage, files):
    parts = [("file", (name, content)) for name, content in files.items()]
    return stage.http.post("/v1/inspect", files=parts).raise_for_status().json()


def test_the_api_docs_load_nothing_from_elsewhere(page, stage):
    reply = page.goto(f"{stage.url}/docs")
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    expect(page.locator("[data-path='/v1/inspect']")).to_be_visible()


@pytest.mark.parametrize("path", ["/static/%2e%2e/page.py", "/static/js", "/static/%00"])
def test_only_the_static_files_are_served(stage, path):
    assert stage.http.get(path).status_code == 404


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_each_example_reads_the_same_zipped_and_unpacked(stage, experiment):
    bundle = stage.http.get("/v1/example", params={"experiment": experiment}).content
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        unpacked = inspect(stage, {name: archive.read(name) for name in archive.namelist()})
    zipped = inspect(stage, {"example.zip": bundle})
    field = "table" if experiment in ("perturbation", "white") else "bundle"  # One table is itself.
    assert [file["field"] for file in zipped["files"]] == [field]
    by_file_name = {"files": None, "conditions": None}
    assert zipped | by_file_name == unpacked | by_file_name
    contents = {"independent": "outputs", "white": "outputs", "perturbation": "perturbed"}
    assert zipped["contents"] == contents.get(experiment, experiment)
    assert len(zipped["nodes"]) == 16


def test_a_file_can_serve_every_process_and_a_repair_is_told_beside_its_file(stage):
    files = {name: text for name, text in named().items() if name not in ("cx2.csv", "cx3.csv")}
    files["cx.csv"] = files.pop("cx1.csv")
    files["y3.csv"] += "1,,3,4\n"
    report = inspect(stage, {f"x/{name}": text for name, text in files.items()})
    assert [(f["field"], f["processes"], len(f["repairs"])) for f in report["files"]] == [
        ("observations", [1], 0),
        ("observations", [2], 0),
        ("observations", [3], 1),
        ("input_covariance", [1, 2, 3], 0),
    ]


@pytest.mark.parametrize(
    ("change", "blamed"),
    [
        ({"cx2.csv": "1,2\n3,x"}, ["cx2.csv"]),
        ({"cx4.csv": "1,1,1,1"}, ["cx4.csv"]),
        ({"outputs1.csv": "1,2"}, ["y1.csv", "outputs1.csv"]),
        ({"options.json": '{"metod": 1}'}, ["options.json"]),
    ],
)
def test_a_fault_is_put_beside_the_files_that_caused_it(stage, change, blamed):
    report = inspect(stage, named() | change)
    assert [file["name"] for file in report["files"] if file["error"]] == blamed
    assert report["error"]["code"] == "invalid_input"
