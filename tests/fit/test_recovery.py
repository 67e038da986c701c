"""Default options find the true network: a small sample of each row of the accuracy table."""

from statistics import median

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphshift
from benchmarks.accuracy import draws
from benchmarks.accuracy.cases import CASES, confidently_wrong
from benchmarks.accuracy.graphs import KINDS, Graph
from benchmarks.accuracy.runs import run
from graphshift.fit import assembly, information
from graphshift.simulate import diffuse, edge_f1, random_graph, shift_error, simulate

BASE = CASES[0]
BROKEN = [case for case in CASES if case.name.startswith("Broken")]
SOUND = [case for case in CASES[1:-1] if case not in BROKEN]


def infer(drawn, **options):
    return graphshift.infer(drawn.processes, **options)


@pytest.mark.parametrize("filter", ["fir", "iir"])
@pytest.mark.parametrize("kind", KINDS)
def test_base_case(kind, filter):
    scores = [run(BASE, Graph(kind, kind, weighted=True), filter, seed) for seed in range(3)]
    assert median(score.f1 for score in scores) >= 0.99
    assert median(score.error for score in scores) < 0.01
    assert all(score.f1 > (0.95 if score.reliable else 0.9) for score in scores)
    assert all(score.reliable == (score.error < 0.3) for score in scores)


@pytest.mark.parametrize("case", SOUND, ids=lambda case: case.name)
def test_each_case_meets_its_target(case):
    graphs = [Graph(kind, kind) for kind in ("erdos_renyi", "scale_free", "no_mutual")]
    scores = [run(case, g, case.kinds[k % len(case.kinds)], seed=0) for k, g in enumerate(graphs)]
    assert case.target.met(scores)
    assert median(score.f1 for score in scores) >= 0.99
    assert not confidently_wrong(scores)


@pytest.mark.parametrize("case", BROKEN, ids=lambda case: case.name)
def test_data_against_the_model_is_doubtful_and_still_gets_its_filter(case):
    rng = np.random.default_rng(0)
    result = infer(case.draw(random_graph(nodes=12, density=0.2, seed=rng), "fir", rng))
    assert result.verdict == "doubtful"
    assert [reason.code for reason in result.reasons] == ["poor_fit"]
    assert np.isfinite(result.filter).all()
    assert result.filter.any()
    assert len(result.residuals.covariance) == 5


def test_a_dense_filter_lists_no_edge():
    rng = np.random.default_rng(0)
    assert not infer(draws.dense_filter(random_graph(nodes=16), "fir", rng)).edges


def test_intervals_cover_the_true_weights():
    graph = Graph("erdos_renyi", "erdos_renyi", weighted=True)
    scores = [run(BASE, graph, kind, seed) for kind in BASE.kinds for seed in range(5)]
    assert 0.9 < sum(s.covered for s in scores) / sum(s.intervals for s in scores) < 0.99


@pytest.mark.parametrize(
    ("coefficients", "order"),
    [((1, 0.6), 1), ((1, 0.6, 0.4), 2), ((1, 0.6, 0.4, 0.3), 3), ((1, 0.7, 0.4, 0.2, 0.15), 4)],
)
def test_the_order_and_coefficients_come_from_the_data(coefficients, order):
    shift = random_graph(nodes=24, density=0.1, seed=3)
    h = sum(c * np.linalg.matrix_power(shift, k) for k, c in enumerate(coefficients))
    result = graphshift.infer(diffuse(h, observations=False, samples=10**5))
    assert (result.verdict, edge_f1(result.shift, shift)) == ("reliable", 1)
    assert result.provenance["options"]["order"] == order
    assert result.filter_model.coefficients == pytest.approx(coefficients, rel=0.03)


@pytest.mark.parametrize(("kind", "family"), [("iir", "iir"), ("heat", "heat")])
def test_the_family_comes_from_the_data(kind, family):
    drawn = simulate(random_graph(nodes=20, density=0.15, seed=1), kind, observations=False)
    assert infer(drawn).filter_model.family == family


@pytest.mark.parametrize("kind", ["fir", "iir"])
def test_self_loops_are_found_when_the_data_demand_them(kind):
    shift = random_graph(nodes=20, density=0.15, seed=2)
    shift[[1, 5, 9], [1, 5, 9]] = 1
    result = infer(simulate(shift, kind, observations=False))
    assert np.array_equal(result.shift != 0, shift != 0)


@pytest.mark.parametrize("seed", range(6))
def test_a_polynomial_is_found_where_most_nodes_have_a_loop(seed):
    shift = random_graph("scale_free", nodes=25, density=0.12, seed=seed)
    shift += np.diag(np.arange(25) < 15)
    result = infer(simulate(shift, "fir", observations=False, seed=seed))
    assert np.array_equal(result.shift != 0, shift != 0)


@pytest.mark.parametrize(("kind", "seed"), [("scale_free", 15), ("erdos_renyi", 24)])
def test_a_full_fit_of_few_nodes_does_not_end_the_search(kind, seed):
    """Twice the true links fit these heat filters too."""
    rng = np.random.default_rng(seed)
    shift = random_graph(kind, 12, 0.2, weighted=seed % 4 < 2, seed=seed)
    shift += np.diag(rng.random(12) < rng.uniform(0.1, 0.7))
    result = infer(simulate(shift, "heat", observations=False, seed=seed))
    assert edge_f1(result.shift, shift) == 1


@pytest.mark.parametrize("gap", [1e-3, 1e-5])
def test_a_filter_near_resonance_is_not_taken_for_faulty_channels(gap):
    shift = random_graph(nodes=14, density=0.15, seed=6)
    shift[:, :2], shift[[0, 1], [1, 0]] = 0, 1
    h = np.linalg.inv(np.eye(14) + (1 - gap) * shift)
    result = graphshift.infer(diffuse(h, observations=False))
    assert (result.verdict, edge_f1(result.shift, shift)) == ("reliable", 1)


def test_nodes_that_do_not_interact_get_no_edge():
    result = graphshift.infer(diffuse(np.eye(12), observations=False))
    assert not result.edges
    assert [reason.code for reason in result.reasons] == ["no_edges"]


def test_the_savings_of_a_large_fit_give_the_answer_of_a_small_one(monkeypatch):
    drawn = simulate(random_graph(nodes=30, density=0.12, seed=4), observations=False)
    whole = infer(drawn)
    monkeypatch.setattr(assembly, "LARGE", 40)
    large = infer(drawn)
    assert shift_error(large.shift, whole.shift) < 1e-3
    errors = [sorted(edge.std_error for edge in own.edges) for own in (large, whole)]
    assert np.allclose(*errors, rtol=0.2)
    monkeypatch.setattr(information, "WHOLE_LINKS", 40)
    monkeypatch.setattr(information, "BLOCK_LINKS", 40)
    blocks = infer(drawn)
    assert edge_f1(blocks.shift, whole.shift) == 1
    assert shift_error(blocks.shift, whole.shift) < 0.01  # Blocks keep the coarse weights.


def test_an_edge_that_a_path_cancels_is_found():
    rng = np.random.default_rng(1)
    shift = random_graph("erdos_renyi", 40, 0.15, seed=rng) * rng.choice([-1, 1], (40, 40))
    h = np.eye(40) + shift + shift @ shift
    assert (h[shift != 0] == 0).any()
    assert edge_f1(graphshift.infer(diffuse(h, observations=False)).shift, shift) == 1


def test_a_loud_mode_makes_no_absent_edge_likely():
    shift = random_graph("erdos_renyi", 130, 0.02, seed=0)
    radius = np.linalg.eigvals(shift).real.max()
    h = np.linalg.inv(np.eye(130) - 0.999 * shift / radius)
    result = graphshift.infer(diffuse(h, samples=10**5, observations=False))
    assert result.verdict == "reliable"
    assert result.confidence[shift == 0].sum() < 0.1


def test_the_same_request_gives_the_same_answer():
    drawn = simulate(random_graph(seed=5), observations=False)
    assert np.array_equal(infer(drawn).shift, infer(drawn).shift)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    kind=st.sampled_from(KINDS),
    nodes=st.integers(2, 9),
    filter=st.sampled_from(["fir", "iir", "heat"]),
    samples=st.sampled_from([None, 50, 10_000]),
    seed=st.integers(0, 1000),
)
def test_any_small_problem_gives_a_consistent_result(kind, nodes, filter, samples, seed):
    shift = random_graph(kind, nodes, 0.15, weighted=True, seed=seed)
    result = infer(simulate(shift, filter, 4, samples, observations=False, seed=seed))
    assert np.isfinite(result.shift).all()
    assert np.isfinite(result.score).all()
    assert all(edge.confidence > 0.9 or edge.direction_open for edge in result.edges)
    if result.verdict == "reliable":
        assert result.edges
        assert all(shift[int(edge.target), int(edge.source)] for edge in result.edges)
    assert len(result.edges) == np.count_nonzero(result.shift - np.diag(result.shift.diagonal()))
    assert all(0 <= edge.q_value <= 1 and edge.std_error >= 0 for edge in result.edges)


def test_reordering_the_nodes_changes_not_even_the_round_off():
    drawn = simulate(random_graph("dag", 16, 0.2, seed=0), observations=False)
    order = np.random.default_rng(0).permutation(16)
    moved = draws.transformed(drawn, np.eye(16)[order])
    assert np.array_equal(infer(moved).shift, infer(drawn).shift[np.ix_(order, order)])
