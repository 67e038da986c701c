"""Solve with the nodes and the conditions in an order that the data set.

Where two networks fit about equally well, round-off decides which one a search finds. In this
order the round-off is the same however the user listed them.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.data.dataset import Condition, Dataset
from graphshift.estimate import Estimate

T = TypeVar("T", Condition, Estimate)

MAX_NODES = 500  # Past this, a second copy of the moments takes hundreds of megabytes.


def labelled(problem: Dataset) -> Dataset:
    """The problem with a name for every condition, so that messages need no position."""
    conditions = tuple(
        c if c.label else replace(c, label="the series" if c.is_series else f"process {k}")
        for c, k in zip(
            problem.conditions,
            accumulate(int(not c.is_series) for c in problem.conditions),
            strict=True,
        )
    )
    return replace(problem, conditions=conditions)


def in_own_order(
    problem: Dataset, estimator: Callable[[Dataset], Estimate], keep_first: bool
) -> Estimate:
    """The estimate, in the problem's order. With `keep_first`, the first node stays the first."""
    ranked = sorted(labelled(problem).conditions, key=lambda c: _rank(c, problem.nodes))
    problem = replace(problem, conditions=tuple(ranked))
    if len(problem.nodes) > MAX_NODES:
        return estimator(problem)
    ties = _ties(ranked[0]) + _responses(problem)
    if keep_first:
        ties[0] = -np.inf
    order = np.argsort(ties, kind="stable")
    reordered = replace(
        problem,
        nodes=tuple(problem.nodes[k] for k in order),
        conditions=tuple(_measurement_in(condition, order) for condition in ranked),
        within=problem.within and problem.within.reordered(order),
    )
    return _arrays_in(estimator(reordered), np.argsort(order))


def _rank(condition: Condition, nodes: tuple[str, ...]) -> tuple[object, ...]:
    """What sets a condition apart; first what neither the order nor the units of nodes alter."""
    vectors = (condition.mean, condition.output_mean, condition.variance)
    return (
        -np.sort(_ties(condition), axis=None).sum(),
        sorted(nodes[k] for k in condition.targets or ()),
        [np.sort(np.nan_to_num(own)).tolist() for own in vectors if own is not None],
        [] if condition.covariance is None else np.sort(condition.covariance.diagonal()).tolist(),
        condition.label,
    )


def _ties(condition: Condition) -> Array:
    """How closely each output goes with the others; 0 where the condition does not tell."""
    if condition.filter is not None:
        sizes = np.abs(np.nan_to_num(condition.filter))
        return np.asarray(np.sort(sizes).sum(axis=1) + np.pi * np.sort(sizes.T).sum(axis=1))
    if condition.covariance is None:
        return np.zeros(1)
    covariance = np.nan_to_num(condition.covariance)
    spread = np.sqrt(covariance.diagonal().clip(min=np.finfo(float).tiny))
    return np.asarray(np.sort((covariance / (spread * spread[:, None])) ** 2).sum(axis=1))


def _responses(problem: Dataset) -> Array:
    """How unevenly each node's mean moves over the conditions that have no covariance."""
    means = [c.mean for c in problem.conditions if c.mean is not None and c.covariance is None]
    moves = np.abs(np.nan_to_num(np.array(means) - means[0])) if means else np.zeros((1, 1))
    shares = moves.sum(axis=0) / moves.max(axis=0).clip(min=np.finfo(float).tiny)
    return np.full(len(problem.nodes), shares)


def _measurement_in(measurement: Condition, order: Indices) -> Condition:
    if blocks := measurement.blocks:
        blocks = blocks.reordered(np.r_[order, len(order) + order][: blocks.means.shape[1]])
    place, rows, targets = np.argsort(order), measurement.rows, measurement.targets
    return replace(
        _arrays_in(measurement, order),
        blocks=blocks,
        rows=rows and replace(rows, values=rows.values[:, order]),
        targets=targets and tuple(place[list(targets)].tolist()),
    )


def _arrays_in(record: T, order: Indices) -> T:
    """Every array of these records runs over the nodes on each of its axes."""
    arrays: dict[str, Any] = {
        name: value[np.ix_(*[order] * value.ndim)]
        for name, value in vars(record).items()
        if isinstance(value, np.ndarray)
    }
    return replace(record, **arrays)
