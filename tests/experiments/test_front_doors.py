"""Every experiment and option gives the same answer through HTTP and the command line."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.random import default_rng

from benchmarks.experiments import draws, simulated
from benchmarks.experiments.tables import Bench
from graphshift import Client, Result
from graphshift.cli import main
from graphshift.experiments import run_experiment
from graphshift.simulate.trials import Design
from tests.experiments.checks import assert_recovered, codes, solve
from tests.experiments.test_series import RING, entry
from tests.experiments.test_shift_options import DIRECTED, SHIFTS, UNDIRECTED, pairs

EXPERIMENTS = {
    **{
        name: lambda rng, name=name: run_experiment(name, DIRECTED, Design(samples=5000), rng)
        for name in ("paired", "independent", "series", "filter")
    },
    **{
        name: lambda rng, name=name: draws.known(rng, SHIFTS[name][0], **SHIFTS[name][1])
        for name in ("signed", "self-loops", "laplacian", "normalized", "random walk")
    },
    "white": lambda rng: draws.white(rng, UNDIRECTED, 100_000),
    "means": lambda rng: draws.means(rng, DIRECTED, 18, covariances=False),
    "one process": lambda rng: draws.known(rng, UNDIRECTED, 1, symmetric=True),
    "edge lists": lambda rng: draws.known(
        rng, DIRECTED, required_edges=pairs(DIRECTED)[:2], forbidden_edges=pairs(DIRECTED == 0)[:9]
    ),
}


def command(*arguments):
    outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.stderr


def write_files(experiment, folder):
    """Each table as a file, named on the command line by its flag."""
    fields = [item for process in experiment.processes for item in vars(process).items()]
    fields += [("filter", experiment.filter), ("series", experiment.series)]
    for index, (field, value) in enumerate(fields):
        if isinstance(value, np.ndarray):
            np.save(folder / f"{index}.npy", value)
            value = folder / f"{index}.npy"
        if value is not None:
            yield from (f"--{field.replace('_', '-')}", value)
    (folder / "options.json").write_text(json.dumps(experiment.options))
    yield from ("--options", folder / "options.json")


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_http_and_the_command_line_recover_the_network(name, server, tmp_path):
    experiment = EXPERIMENTS[name](default_rng(4))
    with Client(server) as client:
        served = solve(experiment, client.infer)
    assert_recovered(served, experiment.true_shift, 0.08)
    command("infer", *write_files(experiment, tmp_path), "--out", tmp_path / "result.json")
    np.testing.assert_allclose(Result.load(tmp_path / "result.json").shift, served.shift, atol=1e-3)


def test_the_doubts_of_a_series_survive_http(server):
    experiment = draws.series(
        default_rng(0), RING, second=entry(3, 6, 0.3), instant=entry(5, 1, 0.6)
    )
    with Client(server) as client:
        served = solve(experiment, client.infer)
    assert codes(served) == {"long_memory"}
    (instant,) = (edge for edge in served.edges if edge.lag == 0)
    assert (instant.source, instant.target, instant.direction_open) == ("1", "5", False)


def test_the_benchmark_measures_its_targets(capsys):
    bench = Bench(seed=0, quick=True, peers=False)
    simulated.means_and_pairs(bench)
    assert bench.targets == [("Pairs: median F1 at least 0.99", "1.000", True)]
    assert "| 25 means alone | graphshift | 2 |" in capsys.readouterr().out
