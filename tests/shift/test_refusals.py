"""A program that cannot be solved says why, and what would do."""

import re

import numpy as np
import pytest

from graphshift.errors import InfeasibleError, NotIdentifiableError, SolverError, TooLargeError
from graphshift.simulate import random_filter
from tests.shift.cases import SETS, graph, known, plain, recover


def refusal(h, options=None, **arguments):
    with pytest.raises(InfeasibleError) as caught:
        recover(h, options, **arguments)
    detail = caught.value.detail
    return detail, float(re.search(r"would do is (\S+);", detail)[1])


@pytest.mark.parametrize("share", [0, 0.5, 0.95])
@pytest.mark.parametrize("name", ["adjacency", "laplacian", "random_walk"])
def test_the_smallest_epsilon_is_named_and_does(name, share):
    _, h = known(SETS[name], nodes=8, noise=2e-2)
    smallest, _ = plain(h, SETS[name], None, None)
    detail, named = refusal(h, SETS[name], epsilon=share * smallest, pin_first_column=True)
    assert "at fault" in detail
    assert smallest < named < 1.05 * smallest
    assert recover(h, SETS[name], epsilon=named, pin_first_column=True).epsilon == named


def edges(mask):
    return [(str(source), str(target)) for target, source in np.argwhere(mask)]


TRUTH = graph(seed=1)


@pytest.mark.parametrize(
    ("truth", "options", "fault"),
    [
        (TRUTH, {"forbidden_edges": edges(TRUTH)[:1]}, "forbidden_edges"),
        (TRUTH, {"required_edges": edges(TRUTH + np.eye(10) == 0)[:1]}, "required_edges"),
        (TRUTH, {"symmetric": True}, "symmetric"),
        (TRUTH, {"shift_type": "random_walk"}, "shift_type"),
        (TRUTH + np.diag(np.arange(10) % 2), {}, "self_loops"),
        (graph(seed=1, signed=True), {}, "signed"),
    ],
)
def test_the_constraint_at_fault_is_named(truth, options, fault):
    detail, _ = refusal(random_filter(truth), options, epsilon=0)
    assert fault in detail


def test_a_noisy_filter_puts_the_fault_on_the_bound():
    detail, _ = refusal(known({}, noise=1e-2)[1], epsilon=1e-6)
    assert "bound itself is at fault" in detail


@pytest.mark.parametrize(
    "options",
    [
        {"forbidden_edges": edges(np.ones((3, 3)))},
        {"forbidden_edges": [("1", "0"), ("2", "0")], "shift_type": "random_walk"},
        {"forbidden_edges": [("1", "2")], "shift_type": "random_walk", "symmetric": True},
    ],
)
def test_an_empty_set_is_refused_whatever_epsilon(options):
    with pytest.raises(InfeasibleError, match=r"forbidden_edges leaves .* whatever epsilon"):
        recover(np.eye(3) + 0.2, options)


def test_required_edges_that_no_random_walk_can_hold_are_refused():
    path = np.eye(4, k=1) + np.eye(4, k=-1)  # Its ends take all the weight of their neighbours.
    options = {
        "shift_type": "random_walk",
        "symmetric": True,
        "forbidden_edges": edges(path == 0),
        "required_edges": [("1", "2")],
    }
    with pytest.raises(InfeasibleError, match="required_edges"):
        recover(np.eye(4) + 0.2 * path, options)


@pytest.mark.parametrize("epsilon", [None, 0, 1e-2])
@pytest.mark.parametrize("effort", [1, 40])
def test_a_solver_that_stops_short_raises(effort, epsilon):
    with pytest.raises(SolverError, match="stopped short"):
        recover(random_filter(TRUTH), epsilon=epsilon, effort=effort)


def test_a_vast_epsilon_leaves_only_the_pinned_column():
    fit = recover(random_filter(TRUTH), epsilon=1e300)
    assert fit.shift.sum() == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize("h", [np.eye(1), np.zeros((3, 3)), np.diag([1.0, 2, 3])])
def test_a_diagonal_filter_has_no_edge_to_pin(h):
    with pytest.raises(NotIdentifiableError, match="diagonal"):
        recover(h)


def test_too_many_nodes_are_refused():
    with pytest.raises(TooLargeError, match="at most 300 nodes"):
        recover(np.ones((301, 301)))
