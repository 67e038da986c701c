"""graphshift as users get it: installed in a clean environment, far from the checkout."""

import re
import subprocess
import sys
import tomllib

import pytest
from uv import find_uv_bin

from benchmarks.cluster import clean_environment
from tests.project.pages import ROOT

HEAVY = {"celery", "cvxpy", "fastapi", "matplotlib", "pandas", "redis", "scipy"}
# The tests have pyarrow, which pandas and Polars would use unasked. Users do not.
WITHOUT_TEST_EXTRAS = """
import graphshift, pandas, polars
h = {"a": [1, 0.5, 0], "b": [0, 1, 0.5], "c": [0.0, 0, 1]}
polars.DataFrame(h, strict=False).write_parquet("h.parquet")
for table in ("h.parquet", pandas.DataFrame(h, index=list(h)), polars.read_parquet("h.parquet")):
    result = graphshift.infer(filter=table)
    assert result.nodes == tuple(h) and len(result.to_pandas()) == len(result.edges)
"""


def run(*command, folder):
    environment = clean_environment(PYTHONPATH="", XDG_DATA_HOME=str(folder))
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    """It is built from the source distribution, so that is tested too."""
    run(find_uv_bin(), "build", "--python", sys.executable, "-o", folder, ROOT, folder=folder)
    return str(next(folder.glob("*.whl")))


def git_url(folder):
    """A new repository of the files as they are now, committed or not."""
    git = ["git", "--git-dir", folder / "graphshift.git", "--work-tree", ROOT]
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    run("git", "init", "--bare", "graphshift.git", folder=folder)
    run(*git, "add", "--all", folder=folder)
    run(*git, *author, "commit", "--no-gpg-sign", "--no-verify", "-m", "Test", folder=folder)
    return f"graphshift @ git+{(folder / 'graphshift.git').as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_runs_from_a_clean_install(tmp_path, source):
    run(find_uv_bin(), "venv", "--python", sys.executable, "clean", folder=tmp_path)
    install = [find_uv_bin(), "pip", "install", "--python", "clean", "-c", ROOT / "constraints.txt"]
    run(*install, source(tmp_path), folder=tmp_path)
    report = run(tmp_path / "clean/bin/graphshift", "demo", folder=tmp_path)
    assert "Verdict: reliable" in report
    assert "Edge F1 1.000" in report
    run(tmp_path / "clean/bin/python", "-c", WITHOUT_TEST_EXTRAS, folder=tmp_path)


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("import graphshift", {*HEAVY, "numpy"}),
        ("import graphshift.cli", {*HEAVY, "numpy"}),
        ("from graphshift import Client, Process, Result", HEAVY),
        ("from graphshift import infer", HEAVY - {"scipy"}),
    ],
)
def test_an_import_loads_only_what_it_needs(tmp_path, statement, unwanted):
    script = f"{statement}; import sys; print(*sys.modules)"
    assert not unwanted & {*run(sys.executable, "-c", script, folder=tmp_path).split()}


def test_every_dependency_is_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    needed = [*project["dependencies"], *extras["test"], *extras["lint"]]
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = [line for line in lines if not line.startswith("#")]
    assert all(re.fullmatch(r"[\w-]+==[\w.]+", pin) for pin in pins)
    assert {re.match(r"[\w-]+", n)[0] for n in needed} <= {pin.split("==")[0] for pin in pins}
