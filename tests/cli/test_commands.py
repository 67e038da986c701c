import csv
import io
import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from graphshift import Options, Result
from graphshift.cli import main
from graphshift.experiments import EXPERIMENTS
from graphshift.io import read_graph, read_problem
from graphshift.io.schema import JobRequest

COMMAND = [sys.executable, "-c", "from graphshift.cli import main; main()"]


def run(*arguments, code=0, env=None):
    outcome = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert outcome.exit_code == code, outcome.stderr
    return outcome


def edges(text):
    return {(row["source"], row["target"]) for row in csv.DictReader(io.StringIO(text))}


def truth(folder):
    return edges(Path(folder, "truth/edges.csv").read_text())


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("simulate", "--out", "data", "--nodes", 6, "--graph", "ring", "--samples", 2000)


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_infer_finds_what_simulate_hid(experiment):
    run("simulate", "--out", "run", "--experiment", experiment, "--nodes", 10, "--density", 0.2)
    outcome = run("infer", "run")
    assert edges(outcome.stdout) == truth("run")
    assert any(line.startswith("Reliable") for line in outcome.stderr.splitlines()[:2])


def test_files_flags_and_a_bundle_are_one_problem():
    shutil.make_archive("all", "zip", "data")
    flags = [
        word
        for k in range(1, 6)
        for field in ("observations", "input_covariance")
        for word in (f"--{field.replace('_', '-')}", f"data/{field}_{k}.csv")
    ]
    outcomes = [
        run("infer", *arguments, "--format", "json")
        for arguments in (["data"], Path("data").glob("*.csv"), flags, ["all.zip"])
    ]
    assert len({json.loads(o.stdout)["provenance"]["input_digest"] for o in outcomes}) == 1


@pytest.mark.parametrize("name", ["screen.csv", "responses.csv", "screen.xlsx"])
def test_a_lone_table_is_read_by_its_columns_whatever_its_name(name):
    run("simulate", "--out", "run", "--experiment", "perturbation", "--nodes", 5, "--samples", 200)
    frame = pd.read_csv("run/table.csv").assign(plate=lambda own: own.index % 2)
    (frame.to_csv if name.endswith("csv") else frame.to_excel)(name, index=False)
    outcome = run("infer", name)
    assert edges(outcome.stdout) == truth("run")
    assert "conditions from `perturbed`" in outcome.stderr
    assert "adjusted for `plate`" in outcome.stderr


def test_every_series_is_a_run_and_lists_are_typed_with_commas():
    run("simulate", "--out", "run", "--experiment", "series", "--nodes", 4, "--samples", 3000)
    frame = pd.read_csv("run/series.csv").set_axis(list("abcd"), axis=1).assign(age=0.5)
    frame[:1500].to_csv("one.csv", index=False)
    frame[1500:].to_csv("two.csv", index=False)
    lists = "--covariates age --missing-values -999,lost --tiers a,b --tiers c,d"
    flags = ["infer", "--series", "one.csv", "--series", "two.csv", *lists.split(), "-o", "r.json"]
    CliRunner().invoke(main, flags, catch_exceptions=False)
    result = Result.load("r.json")
    assert (result.nodes, "2 runs from 2 tables" in result.reading) == (tuple("abcd"), True)
    options = result.provenance["options"]
    assert options["tiers"] == [["a", "b"], ["c", "d"]]
    assert options["missing_values"] == ["-999", "lost"]


def test_a_json_request_runs_as_it_does_over_http():
    (example,) = JobRequest.model_json_schema()["examples"]
    Path("job.json").write_text(json.dumps(example | {"options": {"seed": 1, "time_limit": 99}}))
    result = json.loads(run("infer", "job.json", "--seed", 2, "--format", "json").stdout)
    assert {e["source"] + e["target"] for e in result["edges"]} == {"ab", "bc", "cd", "da", "ac"}
    assert result["provenance"]["options"].items() >= {"seed": 2, "time_limit": 99}.items()
    assert "one of the inputs" in run("infer", "job.json", "--out", "job.json", code=2).stderr


def test_out_writes_every_file_and_leaves_standard_output_empty():
    outcome = run("infer", "data", "--out", "data/r.npz", "--out", "r.csv")
    assert outcome.stdout == ""
    assert Result.load("data/r.npz").summary() in outcome.stderr
    assert edges(Path("r.csv").read_text()) == truth("data")
    assert "Not used: 'r.npz'" in run("infer", "data", "--quiet").stderr


def test_flags_beat_variables_which_beat_the_folder():
    Path("data/options.json").write_text('{"seed": 1, "time_limit": 100, "false_edge_risk": 0.01}')
    arguments = ["--seed", 3, "--signed", "false", "--forbidden-edges", "n1", "n1"]
    variables = {
        "GRAPHSHIFT_SEED": "2",
        "GRAPHSHIFT_TIME_LIMIT": "200",
        "GRAPHSHIFT_FORMAT": "json",
    }
    options = json.loads(run("infer", "data", *arguments, env=variables).stdout)["provenance"][
        "options"
    ]
    assert (options["seed"], options["time_limit"], options["false_edge_risk"]) == (3, 200, 0.01)
    assert (options["signed"], options["forbidden_edges"]) == (False, [["n1", "n1"]])


def test_every_option_is_a_flag():
    help = run("infer", "--help").stdout
    assert all(f"--{name.replace('_', '-')} " in help for name in Options.model_fields)


def test_infer_on_a_server(server):
    assert edges(run("infer", "data", "--server", server).stdout) == truth("data")


def test_a_doubtful_result_is_written_and_has_its_own_exit_code():
    for a, b in ((1, 0), (2, 1), (0, 2)):
        Path(f"data/input_covariance_{a}.csv").rename(f"data/input_covariance_{b}.csv")
    run("infer", "data", "--out", "r.json", code=3)
    assert Result.load("r.json").verdict == "doubtful"


def test_labels_may_be_typed_and_an_unused_option_is_named():
    labels = Path("data/observations_1.csv").read_text().splitlines()[0].replace('"', "").split(",")
    outcome = run(
        "infer", "data", "--nodes", ",".join(labels[::-1]), "--cost", "max", "-o", "r.json"
    )
    assert Result.load("r.json").nodes == tuple(labels[::-1])
    assert "did not use cost" in outcome.stderr
    assert "holds a result" in run("infer", "r.json", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("data/observations_1.csv data/input_covariance_1.csv --symmetric false", 4, "not_identif"),
        ("data --time-limit 1e-9", 1, "time_limit"),
        ("data --time-limit 1e-9 --out r.docx", 2, "end the name in one of .json"),
        ("data --time-limit 1e-9 --out none/r.json", 2, "none is not a folder"),
        ("data --out data/observations_1.csv", 2, "is one of the inputs"),
        ("data --method best", 2, "method: should be 'joint' or 'two_step', not 'best'"),
        ("data/observations_1.csv data/truth/edges.csv", 2, "does not tell what it holds"),
        ("--observations a --observations b --inputs c", 2, "2 observations, 1 inputs"),
        ("--series none.csv", 2, "series (none.csv): the file cannot be opened"),
        ("", 2, "Give the files"),
    ],
)
def test_a_failure_has_its_code_and_one_message(arguments, code, message):
    outcome = run("infer", *arguments.split(), code=code)
    assert message in outcome.stderr
    assert outcome.stdout == ""


def test_simulate_uses_a_named_graph_and_its_labels():
    Path("g.csv").write_text("source,target,weight\n=a,01,2\n01,NA,6\n")
    run("simulate", "--out", "own", "--graph", "g.csv", "--samples", 50)
    nodes, shift = read_graph("own/truth/edges.csv")
    assert nodes == ("=a", "01", "NA") == read_problem(series="own/observations_1.csv").nodes
    assert shift.tolist() == [[0, 0, 0], [0.5, 0, 0], [0, 1.5, 0]]
    assert np.array_equal(read_problem(filter="own/truth/shift.csv").filter, shift)


def test_simulate_overwrites_only_its_own_files_and_leaves_none_stale():
    run("simulate", "--out", "data", "--samples", 10)
    assert "observations_5" in run("simulate", "--out", "data", "--processes", 4, code=2).stderr
    shutil.rmtree("data/truth")
    run("simulate", "--out", "data", code=2)


def test_a_terminal_gets_a_progress_bar():
    terminal, device = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "infer", "data"],
        stdout=subprocess.PIPE,
        stderr=device,
        env=os.environ | {"TERM": "xterm"},
    ) as process:
        os.close(device)
        shown = b""
        with suppress(OSError):
            while piece := os.read(terminal, 4096):
                shown += piece
        assert process.stdout.read().startswith(b"source,target")
    os.close(terminal)
    assert b"Reading the files" in shown


def test_help_loads_nothing_slow():
    listed = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    assert "simulate" in listed.stdout
    assert not any(name in listed.stderr for name in ("numpy", "pydantic", "httpx", "celery"))
