"""Known covariances of a symmetric filter, known means, and paired inputs."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.random import default_rng

import graphshift
from benchmarks.experiments import draws
from graphshift.errors import NotIdentifiableError
from graphshift.experiments import run_experiment
from graphshift.simulate.trials import Design
from tests.experiments.checks import assert_recovered, solve


@pytest.mark.parametrize("processes", [1, 2, 3])
@pytest.mark.parametrize("kind", ["fir", "iir"])
def test_a_symmetric_filter_with_coloured_inputs(kind, processes):
    rng = default_rng(processes)
    shift = draws.connected(rng, 14, 0.2)
    result = solve(draws.known(rng, shift, processes, kind, symmetric=True))
    assert_recovered(result, shift)
    np.testing.assert_array_equal(result.shift, result.shift.T)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("processes", "covariances"), [(16, False), (12, True), (2, True)])
def test_means_give_the_network_and_the_sign_of_h(processes, covariances, sign):
    rng = default_rng(2)
    drawn = draws.means(rng, draws.graph(rng, 12, 0.2), processes, covariances)
    result = graphshift.infer(
        [replace(p, output_mean=sign * p.output_mean) for p in drawn.processes]
    )
    assert_recovered(result, drawn.true_shift)
    assert np.linalg.norm(result.filter - sign * drawn.true_filter) < 0.02 * np.linalg.norm(
        result.filter
    )


def test_exact_means_of_rank_n_are_enough_and_fewer_are_not():
    rng = default_rng(3)
    drawn = draws.means(rng, draws.graph(rng, 12, 0.2), 12, covariances=False)
    exact = [
        replace(p, output_mean=drawn.true_filter @ p.input_mean, samples=None)
        for p in drawn.processes
    ]
    assert_recovered(graphshift.infer(exact), drawn.true_shift, 1e-6)
    with pytest.raises(NotIdentifiableError, match="means of rank 12"):
        graphshift.infer(exact[:11])


@pytest.mark.parametrize(
    ("samples", "noise"), [(16, 0), (16, 0.001), (18, 0.01), (25, 0.01), (500, 0.2)]
)
@pytest.mark.parametrize("seed", range(2))
def test_pairs_from_one_more_than_the_nodes(seed, samples, noise):
    rng = default_rng(seed)
    shift = draws.graph(rng, 15, 0.15)
    assert_recovered(
        solve(run_experiment("paired", shift, Design(samples=samples, noise=noise), rng)), shift
    )


def test_pairs_of_low_rank_are_refused():
    rng = default_rng(0)
    inputs = rng.standard_normal((200, 4)) @ rng.standard_normal((4, 6))
    with pytest.raises(NotIdentifiableError, match="never excite 2 of the 6"):
        graphshift.infer([{"inputs": inputs, "observations": inputs @ np.tri(6)}])
