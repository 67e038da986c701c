"""Pairs as labs record them: with artefacts, rare events, or fewer samples than nodes."""

import numpy as np
import pytest
from numpy.random import default_rng

import graphshift
from graphshift.simulate import random_graph
from tests.experiments.checks import assert_recovered, codes

SHIFT = 0.3 * random_graph(nodes=10, density=0.2, seed=1)
FILTER = np.linalg.inv(np.eye(10) - SHIFT)
NODE = 3


def with_artefacts(side, noise):
    rng = default_rng(0)
    inputs = rng.standard_normal((2000, 10))
    process = {
        "inputs": inputs,
        "observations": inputs @ FILTER.T + rng.normal(0, noise, (2000, 10)),
    }
    process[side][5::50, NODE] += 300 * rng.choice([-1, 1], 40)
    return process


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("side", ["observations", "inputs"])
def test_artefacts_that_recur_are_left_out(side, noise):
    assert SHIFT[NODE].any() and SHIFT[:, NODE].any()
    result = graphshift.infer([with_artefacts(side, noise)])
    assert_recovered(result, SHIFT)
    (note,) = result.notes
    assert note.code == "artefacts"
    assert "1,960 of 2,000" in note.message


def test_a_node_too_noisy_to_show_its_edges_is_named():
    rng = default_rng(0)
    inputs, noise = rng.standard_normal((2000, 10)), np.where(np.arange(10) == NODE, 40, 0.2)
    outputs = inputs @ FILTER.T + noise * rng.standard_normal((2000, 10))
    result = graphshift.infer([{"inputs": inputs, "observations": outputs}])
    assert result.verdict == "doubtful"
    assert result.reasons[0].nodes == (str(NODE),)


@pytest.mark.parametrize("coincidences", [1, 2])
def test_a_coincidence_of_rare_events_is_no_edge(coincidences):
    inputs, outputs = 1.0 * (default_rng(coincidences).random((2, 3000, 4)) < 0.003)
    inputs[[100, 2000][:coincidences], 0] = outputs[[100, 2000][:coincidences], 1] = 1
    result = graphshift.infer([{"inputs": inputs, "observations": outputs}])
    assert not result.edges
    assert "no_edges" in codes(result)
    assert result.confidence.max() < 0.5


def test_rare_events_that_pass_along_edges_show_them():
    rng = default_rng(0)
    inputs = 1.0 * (rng.random((3000, 10)) < 0.005)
    outputs = inputs @ FILTER.T + rng.normal(0, 0.01, inputs.shape)
    assert_recovered(graphshift.infer([{"inputs": inputs, "observations": outputs}]), SHIFT)
