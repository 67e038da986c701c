from dataclasses import replace

import numpy as np
import pytest
from numpy.random import default_rng

from benchmarks.experiments import draws
from graphshift import Process
from graphshift.simulate import edge_f1, random_graph
from tests.experiments.checks import assert_recovered, codes, solve


def drawn(seed, kind="erdos_renyi", signed=False, **design):
    shift = random_graph(kind, 12, 0.15, weighted=True, signed=signed, seed=seed)
    return draws.independent(default_rng(seed), shift, **design)


@pytest.mark.parametrize(
    ("kind", "signed"),
    [("erdos_renyi", True), ("dag", False), ("ring", False), ("scale_free", True)],
)
def test_conditions_give_the_network_on_its_natural_scale(kind, signed):
    experiment = drawn(1, kind, signed)
    result = solve(experiment, scale="natural")
    assert_recovered(result, experiment.true_shift)
    np.testing.assert_allclose(result.shift, experiment.true_shift, atol=0.05)


def test_covariances_need_no_sample_count():
    experiment = drawn(2)
    processes = [Process(output_covariance=np.cov(p.observations.T)) for p in experiment.processes]
    assert_recovered(solve(replace(experiment, processes=processes)), experiment.true_shift)


def test_units_and_order_only_carry_over():
    experiment, rng = drawn(3), default_rng(0)
    units, order = 10 ** rng.uniform(-3, 3, 12), rng.permutation(12)
    processes = [
        Process(observations=(p.observations * units)[:, order]) for p in experiment.processes
    ]
    moved = solve(replace(experiment, processes=processes), scale="natural").shift
    expected = units[:, None] * solve(experiment, scale="natural").shift / units
    np.testing.assert_allclose(moved, expected[np.ix_(order, order)], rtol=0.01)


@pytest.mark.parametrize("seed", range(2))
def test_the_nodes_that_share_a_hidden_cause_are_named(seed):
    experiment = drawn(seed, hidden=True)
    result = solve(experiment)
    assert [note.nodes for note in result.notes if note.code == "hidden_cause"] == [("0", "1")]
    wrong = (result.shift != 0) != (experiment.true_shift != 0)
    assert not wrong[2:].any() and not result.shift[wrong].any()


@pytest.mark.parametrize("design", [{"conditions": 2}, {"alike": 2}, {"alike": 5}])
@pytest.mark.parametrize("seed", range(2))
def test_too_little_contrast_is_never_reliable_and_wrong(seed, design):
    experiment = drawn(seed, **design)
    result = solve(experiment)
    if result.verdict == "reliable":
        assert_recovered(result, experiment.true_shift, 0.1)
    else:
        assert "alike_inputs" in codes(result)


def test_an_edge_between_inputs_that_change_alike_has_no_direction():
    shift = np.zeros((4, 4))
    shift[1, 0] = shift[3, 2] = 1
    result = solve(draws.independent(default_rng(0), shift, alike=2))
    listed = {("".join(sorted(e.source + e.target)), e.direction_open) for e in result.edges}
    assert listed == {("01", True), ("23", False)}


def test_the_order_of_the_conditions_never_matters():
    experiment = drawn(4, conditions=2)
    reverse = replace(experiment, processes=experiment.processes[::-1])
    np.testing.assert_allclose(solve(reverse).score, solve(experiment).score, rtol=1e-6)


def test_standardised_conditions_give_the_links_and_the_reason():
    experiment = drawn(0)
    tables = [p.observations / p.observations.std(axis=0) for p in experiment.processes]
    result = solve(replace(experiment, processes=[Process(observations=t) for t in tables]))
    assert codes(result) == {"standardised"}
    arrows = [(int(e.target), int(e.source)) for e in result.edges if not e.direction_open]
    assert all(experiment.true_shift[arrow] for arrow in arrows)
    links, true = (abs(s) + abs(s.T) for s in (result.shift, experiment.true_shift))
    assert edge_f1(links, true) > 0.9


def test_inputs_that_were_given_are_named_as_unused():
    experiment = drawn(0)
    first, second, *rest = experiment.processes
    given = [
        replace(first, input_covariance=np.eye(12)),
        replace(second, inputs=first.observations),
    ]
    result = solve(replace(experiment, processes=given + rest))
    assert_recovered(result, experiment.true_shift)
    assert sum("did not use its inputs" in own for own in result.provenance["repairs"]) == 2


def test_an_undirected_network_may_be_asked_for():
    experiment = drawn(0, "undirected")
    result = solve(experiment, symmetric=True)
    assert_recovered(result, experiment.true_shift)
    np.testing.assert_allclose(result.shift, result.shift.T)
