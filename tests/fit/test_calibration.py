"""Errors, confidence and verdicts are worth what they say: a quick sample of the benchmark."""

import numpy as np
import pytest
from numpy.random import default_rng

import graphshift
from benchmarks import calibration
from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.simulate import diffuse, random_graph, simulate
from graphshift.simulate.trials import Design
from tests.experiments.checks import codes

SHIFT = 0.25 * random_graph(nodes=20, density=0.1, weighted=True, seed=2)
FILTER = np.linalg.inv(np.eye(20) - SHIFT)
APART = ~np.eye(20, dtype=bool)


@pytest.mark.parametrize("kind", EXPERIMENTS)
def test_data_without_a_network_list_no_edge_under_any_law(kind):
    (line,) = calibration.null(kind, range(len(calibration.LAWS)))
    assert line.among >= 3
    assert not line.seeds


@pytest.mark.parametrize("kind", EXPERIMENTS)
def test_tiny_networks_are_mostly_reliable_and_then_right(kind):
    reliable, wrong = calibration.tiny(kind, range(7, 15, 2))
    assert reliable.value >= 0.5
    assert not wrong.seeds


@pytest.mark.parametrize("family", ["auto", "iir", "heat"])
@pytest.mark.parametrize("nodes", [3, 8])
def test_noise_given_as_a_filter_is_no_network(nodes, family):
    noise = np.eye(nodes) + 0.1 * default_rng(nodes).standard_normal((nodes, nodes))
    result = graphshift.infer(filter=noise, filter_family=family)
    assert (result.verdict, result.edges) == ("doubtful", ())
    assert result.confidence.max() < 0.5


def test_a_diagonal_that_was_set_to_one_vouches_for_no_edge():
    noise = 0.1 * default_rng(0).standard_normal((8, 8))
    np.fill_diagonal(noise, 1)
    assert not graphshift.infer(filter=noise, order=1).edges


def test_a_full_table_of_positive_effects_is_inverted_but_not_vouched_for():
    direct = default_rng(0).uniform(0.02, 0.15, (5, 5))
    total = np.linalg.inv(np.eye(5) - direct)
    result = graphshift.infer(filter=total, filter_family="iir", scale="natural")
    assert result.shift == pytest.approx(direct)
    assert codes(result) == {"too_dense"}
    assert min(edge.q_value for edge in result.edges) > 0.01


def test_a_noisy_filter_of_few_nodes_is_not_fitted_with_every_pair():
    shift = 0.5 * np.eye(4, k=-1)
    measured = np.linalg.inv(np.eye(4) - shift) + default_rng(0).normal(0, 0.003, (4, 4))
    result = graphshift.infer(filter=measured, filter_family="iir")
    assert result.verdict == "reliable"
    assert np.array_equal(result.shift != 0, shift != 0)


@pytest.mark.parametrize("options", [{}, {"filter_family": "polynomial"}, {"order": 2}])
def test_a_search_that_few_samples_mislead_lists_no_false_edge(options):
    rng = default_rng(1)
    drawn = simulate(random_graph(nodes=20, seed=rng), samples=60, seed=rng)
    result = graphshift.infer(drawn.processes, **options)
    assert not result.shift[APART & (drawn.shift == 0)].any()
    assert (result.verdict == "reliable") == (len(result.edges) == np.count_nonzero(drawn.shift))


def ranking(result, truth):
    """The average precision of `score`."""
    apart = ~np.eye(len(truth), dtype=bool)
    hits = (truth != 0)[apart][np.argsort(-result.score[apart])]
    return np.mean((np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits])


def test_every_pair_has_a_weight_whose_interval_covers_the_truth():
    results = [graphshift.infer(diffuse(FILTER, observations=False, seed=k)) for k in range(3)]
    errors = np.array([(r.weight - SHIFT)[APART] / r.std_error[APART] for r in results])
    assert 0.92 < np.mean(np.abs(errors) < 1.96) < 0.98
    for result in results:
        assert np.array_equal(result.confidence > 0.5, SHIFT != 0)
        assert np.array_equal(result.weight[SHIFT != 0], result.shift[SHIFT != 0])


def test_forbidden_and_required_pairs_are_certain_and_an_undirected_link_is_shared():
    trial = run_experiment("white", SHIFT, Design(samples=50_000), seed=0)
    (a, b), (c, d) = (
        np.argwhere(trial.true_shift)[0],
        np.argwhere(APART & (trial.true_shift == 0))[0],
    )
    known = {"required_edges": [(str(a), str(b))], "forbidden_edges": [(str(c), str(d))]}
    result = graphshift.infer(**trial.arguments(), **known)
    assert np.array_equal(result.confidence, result.confidence.T)
    assert (result.confidence[a, b], result.confidence[c, d]) == (1, 0)


def test_misfit_lowers_the_confidence_and_keeps_the_ranking():
    rng = default_rng(0)
    uneven = 0.03 * rng.standard_normal((20, 20)) * rng.exponential(size=(20, 20)) ** 0.5
    clean, bent = (
        graphshift.infer(diffuse(h, observations=False)) for h in (FILTER, FILTER + uneven)
    )
    assert bent.verdict == "doubtful"
    assert ranking(bent, SHIFT) > 0.9
    assert np.median(bent.std_error[APART]) > 5 * np.median(clean.std_error[APART])


@pytest.mark.parametrize(("kind", "least"), [("known", 0.4), ("paired", 0.4), ("white", 0.25)])
def test_fewer_samples_than_nodes_give_a_ranking(kind, least):
    trial = run_experiment(kind, 1.5 * SHIFT, Design(kind="iir", samples=16, noise=0.05), seed=0)
    result = graphshift.infer(**trial.arguments(), nodes=range(20))
    assert result.verdict == "doubtful"
    assert ranking(result, trial.true_shift) > least
    assert not result.shift[APART & (trial.true_shift == 0)].any()


@pytest.mark.parametrize(("kind", "of"), [("known", "conditions"), ("paired", "blocks of samples")])
def test_a_network_predicts_what_it_did_not_see_and_no_network_does_not(kind, of):
    design = Design(kind="iir", samples=2000, noise=0.2)
    real, none = (
        graphshift.infer(**run_experiment(kind, shift, design, seed=1).arguments()).held_out
        for shift in (2 * SHIFT, 0 * SHIFT)
    )
    assert real.of == of
    assert real.baseline + 0.05 < real.explained < 1
    assert none.explained == pytest.approx(none.baseline, abs=0.005)


def test_noise_beside_one_strong_edge_invents_no_units():
    reliable, wrong = calibration.tiny("filter", [80103, 80173])
    assert (reliable.value, wrong.seeds) == (1, ())


def test_pushes_turn_round_a_triangle_that_the_covariance_leaves_open():
    reliable, wrong = calibration.tiny("perturbation", [80053])
    assert (reliable.value, wrong.seeds) == (1, ())
