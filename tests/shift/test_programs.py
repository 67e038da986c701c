"""Every variant of (9) and (10) recovers a known graph, and agrees with its plain statement."""

import cvxpy as cp
import numpy as np
import pytest

from graphshift.shift import solver
from graphshift.shift.program import Solution, Stop
from graphshift.simulate import edge_f1, random_filter, shift_error
from tests.shift.cases import COSTS, SETS, commutator, graph, known, perturb, plain, recover

MATRIX_FREE = 20_000  # An effort: Clarabel never takes over.
LOOPED = {
    "loops": {"self_loops": True},
    "laplacian_loops": {"shift_type": "laplacian", "self_loops": True},
}


@pytest.fixture(params=["matrix_free", "clarabel"])
def effort(request, monkeypatch):
    """Run the test once with each solver alone."""
    if request.param == "matrix_free":
        return MATRIX_FREE
    short = Solution(np.eye(1), Stop.STOPPED_SHORT)
    monkeypatch.setattr(solver, "solve_matrix_free", lambda *_: short)
    return None


def pinned(shift, options):
    """The matrix that `plain` solves for."""
    if options.get("shift_type") != "normalized_laplacian":
        return shift
    edges = np.eye(len(shift)) - shift
    return edges / edges[:, 0].sum()


@pytest.mark.parametrize("cost", ["l1", "l0", "frobenius", "max"])
@pytest.mark.parametrize("name", ["adjacency", "symmetric", "normalized_laplacian", "random_walk"])
def test_exact_commutation_recovers_the_graph(name, cost):
    truth, h = known(SETS[name], seed=1)
    shift = recover(h, SETS[name], cost=cost, epsilon=0).shift
    assert shift_error(shift, truth) < 1e-5
    assert edge_f1(shift, truth) == 1
    if "shift_type" in SETS[name]:  # These types have a scale of their own.
        assert shift == pytest.approx(truth, abs=1e-5)


@pytest.mark.parametrize("kind", ["fir", "iir", "heat"])
@pytest.mark.parametrize("name", SETS)
def test_l0_recovers_every_type_under_every_filter(name, kind):
    truth, h = known(SETS[name], seed=2, kind=kind)
    shift = recover(h, SETS[name], cost="l0").shift
    assert shift_error(shift, truth) < 1e-4
    assert edge_f1(shift, truth) == 1


@pytest.mark.parametrize("name", SETS)
def test_l0_lists_only_true_edges_of_a_noisy_filter(name):
    truth, h = known(SETS[name], seed=2, noise=1e-4)
    fit = recover(h, SETS[name], cost="l0")
    assert edge_f1(fit.shift, truth) == 1
    assert shift_error(fit.shift, truth) < 0.05


def test_l0_keeps_the_faint_edges_of_an_exact_filter():
    truth = graph(seed=3)
    truth[tuple(np.argwhere(truth)[::4].T)] *= 0.01
    assert edge_f1(recover(random_filter(truth), cost="l0").shift, truth) == 1


def test_self_loops_are_recovered():
    truth = graph(seed=3) + np.diag([0.0, 0.8, 0, 0, 1.1, 0, 0, 0, 0, 0])
    shift = recover(random_filter(truth), LOOPED["loops"], cost="l0").shift
    assert shift_error(shift, truth) < 1e-5


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("name", SETS | LOOPED)
def test_the_optimum_is_that_of_the_plain_statement(name, cost, effort):
    options = (SETS | LOOPED)[name]
    _, h = known(options, seed=4, nodes=8, noise=1e-2)
    epsilon = max(1.5 * plain(h, options, None, None)[0], 1e-3)
    fit = recover(h, options, cost=cost, epsilon=epsilon, pin_first_column=True, effort=effort)
    shift = pinned(fit.shift, options)
    assert commutator(h, shift) <= epsilon * (1 + 1e-9)
    least, _ = plain(h, options, COSTS[cost], epsilon)
    assert COSTS[cost](shift).value == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize("cost", COSTS)
def test_exact_commutation_is_that_of_the_plain_statement(cost, effort):
    options = SETS["symmetric_laplacian"]  # Many of these commute, so the cost decides.
    _, h = known(options, seed=4, nodes=8)
    shift = recover(h, options, cost=cost, epsilon=0, pin_first_column=True, effort=effort).shift
    least, _ = plain(h, options, COSTS[cost], 0)
    assert COSTS[cost](shift).value == pytest.approx(least, rel=1e-3)
    assert commutator(h, shift) < 1e-6


def test_l0_is_the_plain_statement_reweighted(effort):
    truth, h = known({}, seed=5, nodes=8, noise=1e-3)
    epsilon = commutator(h, truth / truth[:, 0].sum())
    _, s = plain(h, {}, COSTS["l1"], epsilon)
    for _ in range(4):
        prices = 1 / (np.abs(s) / s.max() + 0.01)
        _, s = plain(h, {}, lambda x, prices=prices: cp.sum(cp.multiply(prices, x)), epsilon)
    shift = recover(h, cost="l0", epsilon=epsilon, pin_first_column=True, effort=effort).shift
    assert shift == pytest.approx(s, abs=2e-3)


@pytest.mark.parametrize("name", SETS)
def test_epsilon_is_half_again_the_smallest_feasible(name, effort):
    _, h = known(SETS[name], seed=6, nodes=8, noise=2e-2)
    fit = recover(h, SETS[name], cost="frobenius", pin_first_column=True, effort=effort)
    assert fit.epsilon == pytest.approx(1.5 * plain(h, SETS[name], None, None)[0], rel=0.02)


def test_forbidden_and_required_edges_bind_as_in_the_plain_statement(effort):
    truth, h = known({}, seed=7, noise=1e-2)
    epsilon = commutator(h, truth / truth[:, 0].sum())
    free = recover(h, epsilon=epsilon, pin_first_column=True).shift
    absent = np.argwhere((free == 0) & ~np.eye(10, dtype=bool))[0]
    spurious = np.unravel_index((free * (truth == 0)).argmax(), free.shape)
    options = {
        "required_edges": [(str(absent[1]), str(absent[0]))],
        "forbidden_edges": [(str(spurious[1]), str(spurious[0]))],
    }
    shift = recover(h, options, epsilon=epsilon, pin_first_column=True, effort=effort).shift
    assert free[spurious] > 0 == shift[spurious]
    assert shift[tuple(absent)] > 0.99e-3
    least, _ = plain(h, {}, cp.sum, epsilon, lambda s: [s[spurious] == 0, s[*absent] >= 1e-3])
    assert shift.sum() == pytest.approx(least, rel=1e-3)


def test_forbidden_edges_settle_what_commuting_leaves_open():
    ring = np.roll(np.eye(6), 1, axis=0)  # Each of its powers is an adjacency that commutes.
    others = [(str(j), str(i)) for i, j in np.argwhere(ring + np.eye(6) == 0)]
    shift = recover(random_filter(ring), {"forbidden_edges": others}).shift
    assert shift == pytest.approx(ring, abs=1e-6)


def test_a_required_edge_may_be_negative_where_weights_are_signed():
    truth, h = known(SETS["signed"], seed=2)
    edges = [(str(j), str(i)) for i, j in np.argwhere(truth)]
    shift = recover(h, {"signed": True, "required_edges": edges}).shift
    assert shift_error(shift, truth) < 1e-4


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("self_loops", [False, True])
def test_the_rows_of_a_random_walk_sum_to_one(symmetric, self_loops):
    _, h = known({"symmetric": symmetric}, seed=8, noise=1e-2)
    options = {"shift_type": "random_walk", "symmetric": symmetric, "self_loops": self_loops}
    fit = recover(h, options)
    assert fit.shift.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert fit.shift.min() == 0
    assert (fit.shift == fit.shift.T).all() == symmetric
    assert fit.cost == ("l1" if self_loops else "l0")


@pytest.mark.parametrize("noise", [0, 1e-2])
@pytest.mark.parametrize("cost", ["l1", "l0", "max"])
@pytest.mark.parametrize("name", ["adjacency", "laplacian", "random_walk"])
def test_reordering_the_nodes_only_reorders_the_answer(name, cost, noise):
    _, h = known(SETS[name], seed=9, nodes=8, noise=noise)
    order = np.ix_(*[np.random.default_rng(0).permutation(8)] * 2)
    shift = recover(h, SETS[name], cost=cost).shift
    assert recover(h[order], SETS[name], cost=cost).shift == pytest.approx(shift[order], abs=1e-5)


def test_columns_of_equal_strength_are_pinned_together():
    h = np.eye(4) + np.array([[0, 0, 1, 0], [3, 0, 0, 2], [4, 5, 0, 0], [0, 0, 1, 0]]) / 9
    fit, reversed_fit = recover(h, epsilon=0.05), recover(h[::-1, ::-1], epsilon=0.05)
    assert fit.columns == (0, 1)
    assert reversed_fit.shift == pytest.approx(fit.shift[::-1, ::-1], abs=1e-6)


@pytest.mark.parametrize("factor", [1e-150, -1, 1e150])
def test_the_units_of_the_filter_do_not_matter(factor):
    _, h = known({}, noise=1e-2)
    fit, scaled = recover(h), recover(factor * h)
    assert scaled.shift == pytest.approx(fit.shift, abs=1e-5)
    assert scaled.epsilon / abs(factor) == pytest.approx(fit.epsilon)


@pytest.mark.parametrize("noise", [0, 1e-6, 1e-3])
def test_an_empty_first_column_does_not_ruin_the_answer(noise):
    truth = graph(12, seed=1)
    truth[:, 0] = 0
    fit = recover(perturb(random_filter(truth), noise), cost="l0", pin_first_column=True)
    assert shift_error(fit.shift, truth) < 0.02
    assert "first node drives nothing" in fit.repairs[0]


def test_a_faint_first_column_of_an_exact_filter_is_pinned():
    truth = graph(12, seed=1)
    truth[:, 0] *= 0.05
    fit = recover(random_filter(truth), pin_first_column=True)
    assert fit.shift == pytest.approx(truth / truth[:, 0].sum(), abs=1e-3)


def test_sixty_nodes_take_few_steps():
    truth = graph(60, density=0.1)
    h = perturb(random_filter(truth), 1e-3)
    epsilon = commutator(h, truth / truth[:, 0].sum())
    shift = recover(h, epsilon=epsilon, pin_first_column=True, effort=4000).shift
    assert commutator(h, shift) <= epsilon
    assert shift.sum() < truth.sum() / truth[:, 0].sum()
