"""graphshift as users get it: installed in a clean environment, far from the checkout."""

import re
import subprocess
import sys
import tomllib
import zipfile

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
print(len(result.nodes))
"""


def run(*command, folder, **variables):
    environment = clean_environment(PYTHONPATH="", **variables)
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def wheel(folder):
    """It is built from the source distribution, so that is tested too."""
    run(find_uv_bin(), "build", "--python", sys.executable, "-o", folder, ROOT, folder=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A new repository of the files as they are now, committed or not."""
    git = ["git", "--git-dir", folder / "graphshift.git", "--work-tree", ROOT]
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    run("git", "init", "--bare", "graphshift.git", folder=folder)
    run(*git, "add", "--all", folder=folder)
    run(*git, *author, "commit", "--no-gpg-sign", "--no-verify", "-m", "Test", folder=folder)
    return f"graphshift @ git+{(folder / 'graphshift.git').as_uri()}"


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """An environment with graphshift from a Git URL, and nothing else."""
    folder = tmp_path_factory.mktemp("install")
    run(find_uv_bin(), "venv", "--python", sys.executable, "clean", folder=folder)
    install = [find_uv_bin(), "pip", "install", "--python", "clean", "-c", ROOT / "constraints.txt"]
    run(*install, git_url(folder), folder=folder)
    return folder / "clean"


def test_the_demo_recovers_its_network_and_leaves_nothing(clean, tmp_path, dead_proxy):
    homes = dict.fromkeys(["TMPDIR", "XDG_DATA_HOME"], str(tmp_path))
    report = run(clean / "bin/graphshift", "demo", folder=tmp_path, **homes, **dead_proxy)
    assert report.splitlines()[-2] == "Verdict: reliable"
    assert report.splitlines()[-1].startswith("Edge F1 1.000")
    assert not list(tmp_path.iterdir())


def test_no_test_extra_is_needed(clean, tmp_path):
    assert run(clean / "bin/python", "-c", WITHOUT_TEST_EXTRAS, folder=tmp_path) == "3\n"


def test_the_wheel_installs_the_same_with_the_page_and_each_licence(clean, tmp_path):
    (installed,) = clean.glob("lib/*/site-packages")
    with zipfile.ZipFile(wheel(tmp_path)) as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    assert [name for name in held if (installed / name).read_bytes() != held[name]] == [
        name
        for name in held
        if name.endswith("RECORD")  # The installer adds to it.
    ]
    static = ROOT / "app/graphshift_app/static"
    needed = [path for path in static.rglob("*") if path.is_file()]
    needed += [library / "LICENSE" for library in static.glob("vendor/*/")]
    assert len(needed) > 30
    assert {path.relative_to(ROOT / "app").as_posix() for path in needed} <= held.keys()
    assert {path.name for path in installed.glob("graphshift*/**/*.py")} <= {
        name.rpartition("/")[2] for name in held
    }


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("import graphshift", {*HEAVY, "numpy"}),
        ("import graphshift.cli", {*HEAVY, "numpy"}),
        ("from graphshift import Client, Process, Result", {*HEAVY, "polars"}),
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
