"""One table of samples, and the terms that it shares with conditions and pushes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.random import default_rng

import graphshift
from benchmarks.experiments import draws
from graphshift import Process
from graphshift.experiments.series import simulate_series
from graphshift.fit.stepwise import Quadratic
from graphshift.model.fisher import Fisher
from graphshift.model.mean_shifts import MeanShifts
from graphshift.model.samples import Samples
from graphshift.model.shapes import Table
from graphshift.model.structure import Structure, evaluate
from graphshift.simulate import edge_f1, random_graph
from tests.experiments.checks import assert_recovered, codes, solve

CHAIN = np.eye(4, k=-1)


def graph(seed, kind="erdos_renyi"):
    return random_graph(kind, 8, 0.2, weighted=True, signed=True, seed=seed)


def listed(result):
    """'01' is an arrow from 0 to 1, and '0-1' a link whose direction is open."""
    return {
        "-".join(sorted(e.source + e.target)) if e.direction_open else e.source + e.target
        for e in result.edges
    }


def noted(result):
    return {note.code: note.nodes for note in result.notes}


@pytest.mark.parametrize("law", ["uniform", "skewed", "heavy"])
def test_shapes_orient_cycles_through_sensor_noise(law):
    trial = draws.table(default_rng(0), graph(0), law, noise=0.3)
    result = solve(trial)
    assert_recovered(result, trial.true_shift, 0.1)
    np.testing.assert_allclose(result.shift, trial.true_shift, atol=0.1)
    assert noted(result).keys() == {"non_gaussian", "sensor_noise"}


def test_gaussian_links_are_open_but_for_colliders_and_what_follows():
    shift = np.zeros((8, 8))
    shift[[2, 2, 3, 5, 6, 7], [0, 1, 2, 4, 5, 6]] = 1
    result = solve(draws.table(default_rng(0), shift, "gaussian"))
    assert listed(result) == {"02", "12", "23", "4-5", "5-6", "6-7"}
    assert codes(result) == {"alike_inputs"} and not result.notes
    np.testing.assert_allclose(result.confidence[[6, 5], [5, 6]], 0.5, atol=0.1)


def test_knowledge_of_one_direction_carries_down_a_chain():
    trial = draws.table(default_rng(0), CHAIN, "gaussian")
    assert listed(solve(trial, forbidden_edges=[("1", "0")])) == {"01", "12", "23"}


def test_a_push_orients_a_gaussian_chain():
    trial = draws.table(default_rng(0), CHAIN, "gaussian", samples=2000)
    control, pushed = np.split(trial.processes[0].observations, 2)
    processes = [
        Process(observations=control, targets=[]),
        Process(observations=pushed + 2 * trial.true_filter[:, 0], targets=["0"]),
    ]
    np.testing.assert_allclose(graphshift.infer(processes).confidence, CHAIN, atol=0.1)


def test_a_hidden_cause_is_named_only_where_edges_will_not_do():
    trial = draws.table(default_rng(1), graph(1, "dag"), "skewed", reached=4)
    result = solve(trial)
    assert noted(result)["hidden_cause"] == ("0", "1", "2", "3")
    assert edge_f1(result.shift, trial.true_shift) == 1
    star = np.zeros((4, 4))
    star[1:, 0] = 1
    assert listed(solve(draws.table(default_rng(0), star, "gaussian"))) == {"0-1", "0-2", "0-3"}


def test_gaps_cost_no_direction():
    trial = draws.table(default_rng(2), graph(2, "dag"), "skewed", samples=3000, gaps=0.25)
    assert edge_f1(solve(trial).shift, trial.true_shift) == 1


def test_neither_memory_nor_one_coincidence_makes_an_edge():
    rng = default_rng(0)
    smooth = np.lib.stride_tricks.sliding_window_view(rng.normal(size=(3000, 8)), 12, axis=0)
    assert not graphshift.infer([Process(observations=smooth.mean(axis=2))]).edges
    rare = (rng.random((2000, 6)) < 0.003) * 1.0
    rare[0, :2] = 1
    assert not graphshift.infer([Process(observations=rare)]).edges


def test_fewer_samples_than_nodes_give_a_ranking():
    shift = np.zeros((30, 30))
    shift[np.arange(1, 10, 2), np.arange(0, 10, 2)] = 1
    rows = default_rng(0).normal(size=(25, 30)) @ (np.eye(30) + 2 * shift).T
    chances = graphshift.infer(
        [Process(observations=rows)], nodes=list(map(str, range(30)))
    ).confidence
    links = np.tril(chances + chances.T)
    assert links[shift != 0].min() > links[shift == 0].max()


def test_held_out_samples_are_predicted_as_well_as_the_truth_does():
    trial = draws.table(default_rng(0), CHAIN, "uniform")
    rows = trial.processes[0].observations
    left = (rows - rows @ trial.true_shift.T).var(axis=0) / rows.var(axis=0)
    assert solve(trial).held_out.explained == pytest.approx(1 - left.mean(), abs=0.01)


def _model(rng, blurred):
    """Two conditions that a structure explains exactly, with skewed rows and a push."""
    n, size = 4, 4 + blurred
    weights = np.pad(
        rng.uniform(0.2, 0.4, (n, size)) * ~np.eye(n, size, dtype=bool), ((0, blurred), (0, 0))
    )
    noise = rng.uniform(0.1, 0.2, n * blurred)
    structure = Structure(weights, weights != 0, rng.uniform(0.8, 1.2, (2, size)), noise, True)
    effects = np.linalg.inv(np.eye(size) - weights)[:n]
    covariances = (effects * structure.variances[:, None]) @ effects.T + np.diag(
        noise if blurred else np.zeros(n)
    )
    rows = (rng.exponential(size=(500, size)) - 1) @ effects.T
    pushed = np.eye(3, n, dtype=bool)
    return structure, Samples(
        units=np.ones(n),
        covariances=covariances,
        counts=np.array([300.0, 500.0]),
        pushed=np.zeros((2, n), dtype=bool),
        tables={1: Table(rows, rows.T @ rows / len(rows))},
        pushes=MeanShifts(rng.normal(size=(3, n)), 50.0 * ~pushed, pushed),
        counted=True,
        shape_count=400.0,
        orders=(3, 4),
    )


@pytest.mark.parametrize("blurred", [False, True])
def test_the_score_is_minus_half_the_gradient(blurred):
    rng, step = default_rng(0), 1e-3
    structure, data = _model(rng, blurred)
    point = evaluate(structure, data)
    scores = {"weights": point.score, "variances": point.variance_score, "noise": point.noise_score}
    for name in scores if blurred else ["weights"]:
        value = getattr(structure, name)
        way = rng.normal(size=value.shape) * (value != 0)
        moved = (
            value + s * way if name == "weights" else value * np.exp(s * way) for s in (-step, step)
        )
        before, after = (
            evaluate(replace(structure, **{name: own}), data).deviance for own in moved
        )
        assert (before - after) / (4 * step) == pytest.approx(np.vdot(scores[name], way), rel=0.01)


@pytest.mark.parametrize("blurred", [False, True])
def test_the_information_is_half_the_curvature_where_the_model_is_exact(blurred):
    rng, step = default_rng(1), 1e-4
    structure, data = _model(rng, blurred)
    data, at = replace(data, shape_count=0.0, pushes=None), np.nonzero(structure.support)
    known = Fisher(evaluate(structure, data), data).of(*at)
    way = rng.normal(size=len(known.score))

    def deviance(size):
        weights = structure.weights.copy()
        weights[at] += size * way
        variances = structure.variances * np.exp(known.following @ way * size if blurred else 0)
        return evaluate(replace(structure, weights=weights, variances=variances), data).deviance

    curvature = (deviance(step) - 2 * deviance(0) + deviance(-step)) / step**2
    assert curvature / 2 == pytest.approx(way @ known.matrix @ way, rel=0.02)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 5), max_size=20), st.integers(0, 100))
def test_any_toggles_give_least_squares_on_the_free_parameters(toggles, seed):
    rng = default_rng(seed)
    x, y = rng.normal(size=(20, 6)), rng.normal(size=20)
    model = Quadratic(x.T @ x, x.T @ y, np.zeros(6), rng.random(6) < 0.5)
    for k in toggles:
        model.toggle(k)
    for k in range(6):
        own = model.free | (np.arange(6) == k)
        inverse, place = np.linalg.inv(x[:, own].T @ x[:, own]), own[:k].sum()
        assert model.estimates[k] == pytest.approx((inverse @ x[:, own].T @ y)[place], abs=1e-8)
        assert model.variances[k] == pytest.approx(inverse[place, place])


@pytest.mark.parametrize("law", ["gaussian", "skewed"])
def test_a_hidden_cause_of_most_nodes_leaves_the_links_as_they_are(law):
    rng = np.random.default_rng(3)
    truth = random_graph("dag", 40, 0.04, weighted=True, signed=True, seed=rng)
    result = graphshift.infer(**draws.table(rng, truth, law, reached=36).arguments())
    found = result.shift != 0
    assert edge_f1(found | found.T, (truth + truth.T) != 0) > 0.95
    assert [len(note.nodes) for note in result.notes if note.code == "hidden_cause"] == [36]


def test_a_field_that_no_network_made_leaves_most_directions_open():
    rng = default_rng(0)
    places = rng.random((25, 2))
    field = np.exp(-2 * np.linalg.norm(places[:, None] - places, axis=2) ** 1.7)
    result = graphshift.infer(table=rng.multivariate_normal(np.zeros(25), field, 400))
    assert result.verdict == "doubtful" and len(result.edges) >= 20
    assert np.mean([edge.direction_open for edge in result.edges]) > 0.5


def test_a_prediction_allows_for_both_directions_of_an_open_link():
    rows = default_rng(0).standard_normal((3000, 2)) @ [[1, 0.8], [0, 0.6]]
    result = graphshift.infer(table=rows, nodes=["a", "b"])
    for moved, other in ("ab", "ba"):
        change = result.predict({moved: 1.0})[other]
        assert change.low < 0.05 and change.high > 0.75


@pytest.mark.parametrize(("spread", "conditions"), [(2, 1), (0.1, 1), (0.3, 3)])
def test_no_direction_is_claimed_in_a_gaussian_tree_however_strong(spread, conditions):
    rng, shift = default_rng(0), np.zeros((12, 12))
    shift[range(1, 12), [rng.integers(max(k - 3, 0), k) for k in range(1, 12)]] = 1
    inputs = rng.standard_normal((conditions, 3000, 12)) * np.r_[1, [spread] * 11]
    rows = inputs @ np.linalg.inv(np.eye(12) - shift).T
    result = graphshift.infer([Process(observations=own) for own in rows])
    assert edge_f1(result.shift + result.shift.T, shift + shift.T) == 1
    assert all(edge.direction_open for edge in result.edges)


@pytest.mark.parametrize("seed", range(2))
def test_strong_gaussian_edges_give_their_links_and_no_wrong_arrow(seed):
    rng = default_rng(seed)
    shift = random_graph("dag", 50, 0.04, weighted=True, signed=True, seed=rng)
    rows = rng.standard_normal((5000, 50)) @ np.linalg.inv(np.eye(50) - shift).T
    result = graphshift.infer(table=rows)
    assert edge_f1(abs(result.shift) + abs(result.shift.T), abs(shift) + abs(shift.T)) > 0.98
    assert all(shift[int(e.target), int(e.source)] for e in result.edges if not e.direction_open)


def test_inputs_that_are_all_slightly_correlated_add_few_firm_links():
    rng, shift = default_rng(0), np.eye(16, k=-1)
    places = rng.random((16, 2))
    shared = np.exp(-np.linalg.norm(places[:, None] - places, axis=2) / 0.25) + np.eye(16)
    inputs = rng.multivariate_normal(np.zeros(16), shared, 500)
    result = graphshift.infer(table=inputs @ np.linalg.inv(np.eye(16) - shift).T)
    assert "poor_fit" in codes(result)
    assert edge_f1(abs(result.shift) + abs(result.shift.T), shift + shift.T) > 0.9


def test_a_series_that_is_given_as_samples_is_doubted_for_that_first():
    rng = default_rng(0)
    rows = simulate_series(0.4 * (graph(0) != 0) + 0.4 * np.eye(8), 20_000, rng)
    assert graphshift.infer(table=rows).reasons[0].code == "dependent_rows"
