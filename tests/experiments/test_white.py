from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from numpy.random import default_rng

import graphshift
from benchmarks.experiments import draws
from graphshift.errors import NotIdentifiableError
from graphshift.experiments import run_experiment
from graphshift.simulate.trials import Design
from tests.experiments.checks import assert_model_holds, assert_recovered, solve

SYMMETRIC = {
    "ring": nx.cycle_graph(12),
    "path": nx.path_graph(9),
    "tree": nx.balanced_tree(2, 3),
    "regular": nx.random_regular_graph(3, 14, seed=1),
    "karate": nx.karate_club_graph(),
}


@pytest.mark.parametrize("samples", [None, 100_000])
@pytest.mark.parametrize("kind", ["fir", "iir"])
@pytest.mark.parametrize("seed", range(3))
def test_one_covariance_gives_an_undirected_graph(seed, kind, samples):
    rng = default_rng(seed)
    shift = draws.connected(rng)
    result = solve(draws.white(rng, shift, samples, kind))
    assert_recovered(result, shift, 0.05 if samples else 1e-6)
    assert_model_holds(result)


def test_the_sample_count_may_be_missing():
    rng = default_rng(0)
    experiment = draws.white(rng, draws.connected(rng), 1_000_000)
    uncounted = [replace(experiment.processes[0], samples=None)]
    assert_recovered(solve(replace(experiment, processes=uncounted)), experiment.true_shift)


@pytest.mark.parametrize("samples", [None, 100_000])
@pytest.mark.parametrize("name", SYMMETRIC)
def test_graphs_that_commute_with_many_others(name, samples):
    shift = nx.to_numpy_array(SYMMETRIC[name], weight=None)
    assert_recovered(solve(draws.white(default_rng(1), shift, samples)), shift)


@pytest.mark.parametrize(
    ("graph", "seed"),
    [(nx.grid_2d_graph(4, 5), 4), (nx.petersen_graph(), 0), (nx.petersen_graph(), 1)],
)
def test_where_another_graph_fits_no_false_edge_is_listed(graph, seed):
    shift = nx.to_numpy_array(graph)
    result = solve(draws.white(default_rng(seed), shift, 100_000))
    assert all(shift[int(edge.target), int(edge.source)] for edge in result.edges)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_few_nodes_need_no_unknowns_for_sensor_noise_unless_there_is_some(noise):
    shift = nx.to_numpy_array(nx.path_graph(7 if noise else 4))
    trial = run_experiment("white", shift, Design(samples=100_000, noise=noise), seed=1)
    assert_recovered(solve(trial), shift)


@pytest.mark.parametrize("method", ["joint", "two_step"])
@pytest.mark.parametrize("given", ["inputs", "input_covariance"])
def test_what_is_given_of_the_inputs_is_named_as_unused(given, method):
    rng, shift = default_rng(0), nx.to_numpy_array(nx.path_graph(6))
    inputs = rng.standard_normal((20_000, 6))
    process = {"observations": inputs @ (np.eye(6) + 0.4 * shift)}
    extra = {given: inputs if given == "inputs" else np.eye(6)}
    plain, result = (
        graphshift.infer([own], input_model="white", method=method)
        for own in (process, process | extra)
    )
    assert result.shift == pytest.approx(plain.shift, abs=1e-4)
    assert f"did not use the {given} of process 1" in " ".join(result.provenance["repairs"])


def test_a_handful_of_samples_is_refused():
    rng = default_rng(0)
    with pytest.raises(NotIdentifiableError, match="fewer samples than it takes to see 10 nodes"):
        solve(draws.white(rng, draws.connected(rng, 10), 7))
