from dataclasses import replace

import numpy as np
import pytest
from numpy.random import default_rng

import graphshift
from benchmarks.experiments import draws
from graphshift.simulate import random_graph
from graphshift.simulate.trials import stable
from tests.experiments.checks import assert_recovered, codes, message, solve

RING = 0.5 * np.roll(np.eye(8), 1, axis=0)
SIGNED = stable(random_graph("no_mutual", 8, 0.2, signed=True, seed=1)) / 2
TRANSITIONS = {
    "ring": RING,
    "negative": -RING,
    "signed": SIGNED,
    "one loop for all": RING + 0.3 * np.eye(8),
    "loops on most": RING + np.diag([0.4] * 5 + [0] * 3),
    "loops of both signs": RING + np.diag([-0.3, 0.3, 0, 0, 0.4, 0, -0.4, 0]),
    "one unit root": RING + 0.5 * np.eye(8),
    "dense": 0.2 * (1 - np.eye(4)),
    "two nodes": np.array([[0, 0], [0.5, 0]]),
}


def entry(target, source, weight):
    return weight * np.outer(np.eye(8)[target], np.eye(8)[source])


@pytest.mark.parametrize("name", TRANSITIONS)
def test_the_shift_is_the_transition_matrix(name):
    truth = TRANSITIONS[name]
    experiment = draws.series(default_rng(1), truth, 8000)
    natural, scaled = solve(experiment, scale="natural"), solve(experiment)
    assert_recovered(natural, truth, 0.08)
    np.testing.assert_array_equal(natural.shift != 0, truth != 0)
    np.testing.assert_allclose(natural.shift, truth, atol=0.04)
    largest = max(abs(edge.weight) for edge in natural.edges)
    np.testing.assert_allclose(scaled.shift, natural.shift / largest)
    assert natural.provenance["options"]["self_loops"] == truth.diagonal().any()


def test_correlated_noise_alone_does_no_harm():
    rows = default_rng(0).multivariate_normal(np.zeros(8), np.eye(8) + 0.3, 5000)
    for t in range(1, len(rows)):
        rows[t] += RING @ rows[t - 1]
    assert_recovered(graphshift.infer(series=rows), RING)


def test_an_effect_within_a_step_is_an_open_link_and_not_a_delayed_edge():
    result = solve(draws.series(default_rng(0), RING, instant=entry(5, 1, 0.6)))
    assert "'1' and '5'" in message(result, "instantaneous")
    assert {(e.source, e.target) for e in result.edges if e.direction_open} == {
        ("1", "5"),
        ("5", "1"),
    }
    np.testing.assert_array_equal(result.shift != 0, RING + entry(5, 1, 1) + entry(1, 5, 1) != 0)


def test_a_series_sampled_too_slowly_still_gives_its_links():
    instant = entry(2, 0, 0.5) + entry(2, 1, 0.5) + entry(3, 2, -0.5)
    result = solve(draws.series(default_rng(0), 0.4 * np.eye(8), instant=instant))
    edges = (result.shift != 0) & ~np.eye(8, dtype=bool)
    assert "instantaneous" in codes(result)
    np.testing.assert_array_equal(edges | edges.T, instant + instant.T != 0)


def test_a_longer_delay_is_named():
    result = solve(draws.series(default_rng(0), RING, second=entry(5, 1, 0.4)))
    assert "predict '5'," in message(result, "long_memory")


@pytest.mark.parametrize("transition", [np.eye(8), 2.003 * RING])
def test_a_series_that_drifts_or_grows_is_named(transition):
    assert "unstable" in codes(solve(draws.series(default_rng(0), transition, 2000)))


@pytest.mark.parametrize("seed", range(5))
def test_bursts_of_noise_raise_no_false_alarm(seed):
    rows = (
        default_rng(seed).standard_t(5, (5000, 8)) * np.exp(np.sin(np.arange(5000) / 200))[:, None]
    )
    for t in range(1, len(rows)):
        rows[t] += RING @ rows[t - 1]
    assert_recovered(graphshift.infer(series=rows), RING, 0.08)


def test_reordering_the_nodes_only_reorders_a_doubtful_answer():
    experiment = draws.series(default_rng(0), RING, instant=entry(5, 1, 0.6))
    order = default_rng(1).permutation(8)
    moved = solve(replace(experiment, series=experiment.series[:, order]))
    np.testing.assert_allclose(
        moved.shift, solve(experiment).shift[np.ix_(order, order)], atol=1e-3
    )
