"""The shift types, switches, scales and edge lists under the joint fit."""

import numpy as np
import pytest
from numpy.random import default_rng

from benchmarks.experiments import draws
from graphshift.simulate import random_graph
from graphshift.simulate.signals import effects
from tests.experiments.checks import assert_model_holds, assert_recovered, codes, message, solve

N = 14
DIRECTED = np.maximum(draws.graph(default_rng(0), N, 0.12), np.roll(np.eye(N), 1, axis=0))
UNDIRECTED = draws.connected(default_rng(0), N)
LOOPS = np.diag(np.arange(N) % 3 == 0)


def laplacian(adjacency):
    return np.diag(adjacency.sum(axis=1)) - adjacency


def walk(adjacency):
    return adjacency / adjacency.sum(axis=1, keepdims=True)


def solved(shift, kind="fir", **options):
    return solve(draws.known(default_rng(4), shift, 4, kind, **options))


SHIFTS = {
    "adjacency": (DIRECTED, {}),
    "symmetric": (UNDIRECTED, {"symmetric": True}),
    "not signed": (DIRECTED, {"signed": False, "self_loops": False, "symmetric": False}),
    "signed": (random_graph(nodes=N, density=0.2, signed=True, seed=0), {"signed": True}),
    "self-loops": (DIRECTED + LOOPS, {"self_loops": True}),
    "laplacian": (laplacian(DIRECTED) / 3, {"shift_type": "laplacian"}),
    "symmetric laplacian": (
        laplacian(UNDIRECTED) / 3,
        {"shift_type": "laplacian", "symmetric": True},
    ),
    "normalized": (
        np.eye(N) - np.sqrt(walk(UNDIRECTED) * walk(UNDIRECTED).T),
        {"shift_type": "normalized_laplacian"},
    ),
    "random walk": (walk(DIRECTED), {"shift_type": "random_walk"}),
    "lazy walk": (walk(DIRECTED + LOOPS), {"shift_type": "random_walk", "self_loops": True}),
}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, kind) for name in SHIFTS for kind in ("fir", "iir")),
        *((name, "heat") for name in SHIFTS if "symmetric" not in name),
    ],
)
def test_each_kind_of_shift_is_recovered_in_its_own_set(name, kind):
    truth, options = SHIFTS[name]
    result = solved(truth, kind, **options)
    assert_recovered(result, truth)
    assert_model_holds(result, 0.02 if "walk" in name or "loops" in name else 1e-9)
    is_free = "shift_type" not in options and options.get("signed") is not False
    signs = np.sign(effects(truth, kind) if is_free else truth)
    np.testing.assert_array_equal(np.sign(result.shift), signs)
    if "walk" in name or "laplacian" in name:
        np.testing.assert_allclose(result.shift.sum(axis=1), truth.sum(axis=1), atol=1e-12)
    if name == "normalized":
        np.testing.assert_allclose(result.shift, truth, atol=0.02)
        np.testing.assert_array_equal(result.shift.diagonal(), 1)


@pytest.mark.parametrize(("name", "switch"), [("signed", "signed"), ("self-loops", "self_loops")])
def test_a_switch_at_auto_follows_the_data_and_at_false_is_blamed(name, switch):
    truth = SHIFTS[name][0]
    result = solved(truth, "iir")
    assert_recovered(result, truth)
    assert result.provenance["options"][switch] is True
    assert switch in message(solved(truth, "iir", **{switch: False}), "poor_fit")


def test_loops_on_most_nodes_leave_none_on_the_rest():
    truth = DIRECTED + np.eye(N) - LOOPS
    np.testing.assert_array_equal(solved(truth, "iir").shift != 0, truth != 0)


def test_the_three_scales():
    by_max, by_column, natural = (
        solved(DIRECTED, "iir", scale=scale) for scale in ("max", "first_column", "natural")
    )
    assert by_max.shift.min() == pytest.approx(-1)
    assert by_column.shift[:, 0].sum() == pytest.approx(-1)
    truth = draws.known(default_rng(4), DIRECTED, 4, "iir").true_filter
    np.testing.assert_allclose(natural.shift, np.eye(N) - np.linalg.inv(truth), atol=0.01)
    for result in (by_max, by_column, natural):
        assert_recovered(result, DIRECTED)
        assert_model_holds(result)


def test_a_first_node_that_drives_nothing_does_not_ruin_first_column():
    truth = DIRECTED * (np.arange(N) > 0)
    assert_recovered(solved(truth, scale="first_column"), truth)


def test_rows_that_cannot_sum_to_one_are_named():
    uneven = walk(DIRECTED) * np.where(np.arange(N) == 3, 0.7, 1)[:, None]
    assert "'3' have other sums" in message(solved(uneven, shift_type="random_walk"), "row_sums")
    undriven = walk(DIRECTED) * (np.arange(N) != 3)[:, None]
    result = solved(undriven, shift_type="random_walk")
    assert "'3' have no edge" in message(result, "row_sums")
    np.testing.assert_allclose(result.shift, undriven, atol=0.03)


def pairs(mask):
    return [(str(source), str(target)) for target, source in np.argwhere(mask)]


def test_true_knowledge_of_edges_keeps_the_answer():
    absent = pairs((DIRECTED == 0) & ~np.eye(N, dtype=bool))
    result = solved(DIRECTED, forbidden_edges=absent[::3], required_edges=pairs(DIRECTED)[::3])
    assert_recovered(result, DIRECTED)


def test_a_forbidden_edge_is_never_listed_and_a_required_one_always():
    real, absent = pairs(DIRECTED)[0], pairs((DIRECTED == 0) & ~np.eye(N, dtype=bool))[0]
    without = solved(DIRECTED, "iir", forbidden_edges=[real])
    assert real not in pairs(without.shift)
    assert "poor_fit" in codes(without)
    edges = solved(DIRECTED, "iir", required_edges=[absent]).edges
    (required,) = (edge for edge in edges if (edge.source, edge.target) == absent)
    assert abs(required.weight) < 4 * required.std_error
    assert len(edges) == np.count_nonzero(DIRECTED) + 1
