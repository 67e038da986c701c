"""What must never be called reliable, and what must be refused."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import graphshift
from benchmarks import calibration, faults
from graphshift.errors import NotIdentifiableError
from graphshift.simulate import diffuse, edge_f1, random_filter, random_graph, shift_error, simulate


def test_a_filter_is_not_taken_for_its_own_network():
    scores = []
    for kind, seed in product(["erdos_renyi", "dag", "disconnected"], range(2)):
        shift = random_graph(kind, 20, 0.15, weighted=True, signed=True, seed=seed)
        h = np.eye(20) + 0.2 * shift + shift @ shift
        result = graphshift.infer(diffuse(h, observations=False))
        scores += [edge_f1(result.shift, shift)] * (result.verdict == "reliable")
    assert len(scores) >= 3
    assert min(scores) >= 0.9


def test_edges_near_the_limit_of_detection_are_a_reason_for_doubt():
    shift = random_graph(nodes=16, density=0.2, seed=0)
    shift *= 10 ** np.random.default_rng(0).uniform(-3, 0, shift.shape)
    result = graphshift.infer(diffuse(np.linalg.inv(np.eye(16) - shift / 2), observations=False))
    assert "faint_edges" in [reason.code for reason in result.reasons]
    assert result.edges
    assert not result.shift[shift == 0].any()


@pytest.mark.parametrize("scales", [[1], [1, 1, 1], [1, 2, 5]])
def test_one_input_covariance_in_any_size_is_refused(scales):
    h = random_filter(random_graph(nodes=10, density=0.2))
    (one,) = diffuse(h, 1, observations=False)
    processes = [
        replace(
            one,
            input_covariance=c * one.input_covariance,
            output_covariance=c * one.output_covariance,
        )
        for c in scales
    ]
    with pytest.raises(NotIdentifiableError, match=r"(?i)measure"):
        graphshift.infer(processes)


def test_a_process_with_the_wrong_input_covariance_is_named():
    processes = simulate(random_graph(nodes=10, density=0.2), observations=False).processes
    processes[3] = replace(processes[3], input_covariance=processes[3].input_covariance[::-1, ::-1])
    (reason,) = graphshift.infer(processes).reasons
    assert reason.code == "poor_fit"
    assert "'process 4'" in reason.message


def test_two_step_is_doubtful_on_sampled_data_and_says_why():
    drawn = simulate(random_graph(nodes=10, density=0.3, seed=1), observations=False)
    result = graphshift.infer(drawn.processes, method="two_step")
    assert [reason.code for reason in result.reasons] == ["poor_fit"]
    assert not result.fit_test.passed


def test_two_step_is_reliable_when_its_network_fits():
    drawn = simulate(random_graph(nodes=12, density=0.25, seed=1), samples=None, seed=1)
    result = graphshift.infer(drawn.processes, method="two_step")
    assert shift_error(result.shift, drawn.shift) < 1e-4
    assert result.verdict == "reliable"


def test_each_process_has_its_relative_misfit():
    drawn = simulate(random_graph(nodes=10, density=0.2), "iir", observations=False)
    result = graphshift.infer(drawn.processes)
    h = drawn.filter
    for misfit, p in zip(result.residuals.covariance, drawn.processes, strict=True):
        sampling = p.output_covariance - h @ p.input_covariance @ h.T
        expected = np.linalg.norm(sampling) / np.linalg.norm(p.output_covariance)
        assert misfit == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("nodes", "order"), [(3, 2), (5, 3), (5, 4), (10, 2)])
def test_a_ring_is_not_taken_for_one_of_its_powers(nodes, order, seed):
    ring = random_graph("ring", nodes, signed=seed % 2 == 1, seed=seed)
    drawn = simulate(ring, order=order, observations=False, seed=seed)
    result = graphshift.infer(drawn.processes)
    arrows = [edge for edge in result.edges if not edge.direction_open]
    assert all(ring[int(edge.target), int(edge.source)] for edge in arrows)
    assert result.confidence[ring != 0].min() > 0.1
    if order < nodes - 1:  # At that order, every power of the ring fits as well.
        assert (result.verdict, edge_f1(result.shift, ring)) == ("reliable", 1)


@pytest.mark.parametrize("seed", range(3))
def test_a_model_with_as_many_unknowns_as_numbers_is_doubtful(seed):
    h = random_filter(1 - np.eye(3), order=4, seed=seed)
    process = graphshift.Process(output_covariance=h @ h, samples=10_000)
    result = graphshift.infer([process], input_model="white")
    assert (result.verdict, result.edges) == ("doubtful", ())


@pytest.mark.filterwarnings("error")
def test_white_noise_alone_shows_no_edge():
    process = graphshift.Process(observations=np.random.default_rng(0).standard_normal((50, 4)))
    assert not graphshift.infer([process], input_model="white").edges


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["iir", "heat"])
def test_two_step_is_not_reliable_just_because_its_network_fits(kind, seed):
    shift = random_graph("disconnected", 10, 0.15, seed=seed)
    drawn = simulate(shift, kind, processes=3, samples=50, seed=seed)
    result = graphshift.infer(drawn.processes, method="two_step")
    assert edge_f1(result.shift, shift) < 0.9
    assert result.verdict == "doubtful"


def test_a_filter_without_an_inverse_does_not_break_the_search():
    h = np.triu(np.random.default_rng(0).standard_normal((20, 20)), 1) + 1e-9 * np.eye(20)
    assert graphshift.infer(filter=h).verdict == "doubtful"


@pytest.mark.parametrize("seed", range(4))
def test_a_rival_that_needs_a_higher_order_raises_no_doubt(seed):
    loop = np.roll(np.eye(5), 1, axis=0)
    result = graphshift.infer(diffuse(np.eye(5) + 0.5 * loop + 0.2 * loop @ loop, seed=seed))
    narrow = ["narrow_fit"] * (result.fit_test.p_value < 0.01)
    assert [reason.code for reason in result.reasons] == narrow
    assert edge_f1(result.shift, loop) == 1
    assert result.shift.max() == 1


def test_a_cycle_is_not_run_backwards_under_a_higher_order():
    trial = calibration.tiny_trial("filter", 80043)
    assert edge_f1(graphshift.infer(**trial.arguments()).shift, trial.true_shift) == 1


def test_a_filter_whose_paths_are_half_lost_in_noise_is_not_taken_for_its_network():
    drawn = faults.draw(faults.hidden_beside_pairs, "fir", 52001)
    assert edge_f1(graphshift.infer(drawn.processes).shift, drawn.shift) == 1


def test_a_weight_that_runs_away_is_not_reliable():
    rng = np.random.default_rng([82992, *b"dag fir"])  # Its filter has a faint linear term.
    drawn = simulate(
        random_graph("dag", 32, 0.1, seed=rng), samples=1000, observations=False, seed=rng
    )
    result = graphshift.infer(drawn.processes)
    assert (result.verdict == "reliable") == (shift_error(result.shift, drawn.shift) < 0.3)
    assert edge_f1(result.shift, drawn.shift) > 0.8
