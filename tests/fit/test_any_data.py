"""What holds before any experiment sees the data: their order, and faults of recording."""

from dataclasses import replace

import numpy as np
import pytest

import graphshift
from graphshift.data.dataset import Condition, Dataset
from graphshift.data.flaws import unless_flawed
from graphshift.data.ordering import in_own_order
from graphshift.errors import NotIdentifiableError
from graphshift.estimate import Estimate
from graphshift.experiments import run_experiment
from graphshift.simulate import random_graph
from graphshift.simulate.trials import Design

NODES = tuple("abcde")
ANSWER = Estimate(filter=np.eye(5), shift=np.eye(5))


def condition(seed, samples=50, constant=(), **fields):
    rows = np.random.default_rng(seed).standard_normal((samples, len(NODES)))
    rows[:, list(constant)] = 0
    covariance = np.cov(rows.T) if samples > 1 else None
    return Condition(samples=samples, mean=rows.mean(axis=0), covariance=covariance, **fields)


BEARABLE = {
    "a clamped target": [condition(0, constant=[2], targets=(2,), input_covariance=np.eye(5))],
    "a node that one condition silences": [condition(0), condition(1, constant=[2])],
    "single rows": [condition(k, samples=1, targets=(k,)) for k in range(5)],
    "fewer samples than nodes": [condition(0, samples=3)],
}


@pytest.mark.parametrize("name", BEARABLE)
def test_what_an_experiment_may_bear_is_not_refused(name):
    data = Dataset(nodes=NODES, conditions=tuple(BEARABLE[name]))
    assert unless_flawed(data, lambda: ANSWER) is ANSWER


def test_a_node_that_is_constant_throughout_is_refused():
    data = Dataset(nodes=NODES, conditions=tuple(condition(k, constant=[2]) for k in range(3)))
    with pytest.raises(NotIdentifiableError, match="every condition, the node 'c' is constant"):
        unless_flawed(data, lambda: ANSWER)


@pytest.mark.parametrize("samples", [1, 50])
def test_the_estimator_meets_the_conditions_in_one_order_and_under_their_own_names(samples):
    conditions, met = tuple(condition(k, samples) for k in range(4)), []
    for given in (conditions, conditions[::-1]):
        in_own_order(
            Dataset(nodes=NODES, conditions=given), lambda d: met.append(d) or ANSWER, False
        )
    assert met[0].nodes == met[1].nodes
    for one, other in zip(met[0].conditions, met[1].conditions, strict=True):
        assert np.array_equal(one.mean, other.mean)
        assert int(one.label.split()[1]) + int(other.label.split()[1]) == 5


@pytest.mark.parametrize("kind", ["known", "independent"])
def test_the_order_of_the_conditions_changes_not_even_the_round_off(kind):
    trial = run_experiment(kind, random_graph(nodes=8, density=0.2), Design(samples=300))
    reverse = replace(trial, processes=trial.processes[::-1])
    one, other = (graphshift.infer(**own.arguments()) for own in (trial, reverse))
    assert one.edges
    assert np.array_equal(one.shift, other.shift)
