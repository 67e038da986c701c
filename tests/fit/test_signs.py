"""A weight has the sign of its effect, in natural units where the data fix them."""

import numpy as np
import pytest

import graphshift
from graphshift.experiments import run_experiment
from graphshift.simulate import diffuse, random_graph, simulate
from graphshift.simulate.trials import Design
from tests.experiments.checks import assert_model_holds, codes

GRAPH = random_graph(nodes=12, density=0.2, seed=1)
CHAIN = np.eye(4, k=-1)


def feedback(shift):
    return np.linalg.inv(np.eye(len(shift)) - shift)


@pytest.mark.parametrize("filter", ["fir", "iir", "heat"])
@pytest.mark.parametrize("kind", ["known", "paired", "white", "filter"])
def test_the_result_and_the_simulator_agree_on_every_sign(kind, filter):
    sign = -1 if kind in ("paired", "white") else 1
    trial = run_experiment(kind, sign * GRAPH / 5, Design(kind=filter, samples=50_000), seed=4)
    result = graphshift.infer(**trial.arguments())
    edges = trial.true_shift != 0
    assert np.array_equal(np.sign(result.shift), np.sign(trial.true_shift))
    assert np.mean(np.sign(trial.true_filter[edges]) == np.sign(trial.true_shift[edges])) > 0.9


@pytest.mark.parametrize("method", ["joint", "two_step"])
@pytest.mark.parametrize("scale", ["auto", "natural"])
@pytest.mark.parametrize(("weight", "gain"), [(-0.2, 1), (0.2, -0.8), (-0.2, -30)])
def test_a_feedback_filter_gives_natural_units_at_any_gain(weight, gain, scale, method):
    result = graphshift.infer(filter=gain * feedback(weight * GRAPH), scale=scale, method=method)
    assert result.shift == pytest.approx(weight * GRAPH, abs=1e-4)
    assert result.provenance["options"]["scale"] == "natural"


@pytest.mark.parametrize(("weight", "gain"), [(-0.5, 1), (0.5, -0.8)])
def test_a_short_chain_keeps_its_sign_under_a_named_family(weight, gain):
    result = graphshift.infer(filter=gain * feedback(weight * CHAIN), filter_family="iir")
    assert result.verdict == "reliable"
    assert result.shift == pytest.approx(weight * CHAIN)


@pytest.mark.parametrize("gain", [2, -2])
def test_a_polynomial_leaves_the_scale_open_but_not_the_sign(gain):
    result = graphshift.infer(filter=gain * (np.eye(12) - 0.4 * GRAPH + 0.1 * GRAPH @ GRAPH))
    assert result.shift == pytest.approx(-GRAPH)
    assert result.provenance["options"]["scale"] == "max"
    assert_model_holds(result)


def test_a_few_loops_do_not_hide_a_negative_gain():
    shift = 0.2 * GRAPH + np.diag(0.3 * (np.arange(12) < 3))
    result = graphshift.infer(filter=-0.8 * feedback(shift), scale="natural")
    assert result.shift == pytest.approx(shift, abs=1e-6)


@pytest.mark.parametrize("lowest", [-1, 1])
def test_pushes_of_any_size_and_direction_leave_the_signs_of_the_edges(lowest):
    pushes = -np.linspace(0.5, 0.9, 12) * np.resize([1, 1, lowest], 12)
    result = graphshift.infer(filter=feedback(0.2 * GRAPH) * pushes)
    assert [edge.weight > 0 for edge in result.edges] == [True] * int(GRAPH.sum())
    assert len(result.provenance["repairs"]) == (lowest < 0)


def test_a_laplacian_keeps_its_convention():
    laplacian = (np.diag(GRAPH.sum(axis=1)) - GRAPH) / 3
    drawn = simulate(laplacian, "heat", observations=False)
    result = graphshift.infer(drawn.processes, shift_type="laplacian")
    assert np.array_equal(np.sign(result.shift), np.sign(laplacian))
    assert np.array_equal(drawn.shift, laplacian)
    assert not result.notes


def test_unsigned_weights_that_inhibit_are_said_to():
    result = graphshift.infer(filter=feedback(-0.2 * GRAPH), signed=False)
    assert result.shift == pytest.approx(0.2 * GRAPH)
    assert [note.code for note in result.notes] == ["inhibits"]


@pytest.mark.parametrize("seed", range(4))
def test_a_required_edge_that_is_not_there_is_positive_and_said_to_lack_support(seed):
    assert not GRAPH[0, 1]
    processes = diffuse(feedback(0.2 * GRAPH), observations=False, seed=seed)
    result = graphshift.infer(processes, signed=False, required_edges=[("1", "0")])
    assert 0 < result.shift[0, 1] < 0.01
    assert codes(result) == {"unsupported_edges"}
    assert result.reasons[0].nodes == ("0", "1")
