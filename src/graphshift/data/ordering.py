"""Solve with the nodes in an order that the data set.

Where two networks fit about equally well, round-off decides which one a search finds. In this
order the round-off is the same however the user listed the nodes.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from graphshift.aliases import Indices
from graphshift.data.dataset import Condition, Dataset
from graphshift.estimate import Estimate

T = TypeVar("T", Dataset, Condition, Estimate)

MAX_NODES = 500  # Past this, a second copy of the moments takes hundreds of megabytes.


def in_own_order(
    problem: Dataset, estimator: Callable[[Dataset], Estimate], keep_first: bool
) -> Estimate:
    """The estimate, in the problem's order. With `keep_first`, the first node stays the first."""
    if len(problem.nodes) > MAX_NODES:
        return estimator(problem)
    order = _order(problem, keep_first)
    reordered = replace(
        _arrays_in(problem, order),
        nodes=tuple(problem.nodes[k] for k in order),
        conditions=tuple(_measurement_in(condition, order) for condition in problem.conditions),
        within=problem.within and problem.within.reordered(order),
    )
    return _arrays_in(estimator(reordered), np.argsort(order))


def _order(problem: Dataset, keep_first: bool) -> Indices:
    """By how closely each output goes with the others, which no change of units alters."""
    if problem.filter is not None:
        sizes = np.abs(problem.filter)
        ties = np.sort(sizes).sum(axis=1) + np.pi * np.sort(sizes.T).sum(axis=1)
    else:
        covariance = (problem.series or problem.processes[0]).output_covariance
        spread = np.sqrt(covariance.diagonal().clip(min=np.finfo(float).tiny))
        ties = np.sort((covariance / spread / spread[:, None]) ** 2).sum(axis=1)
    if keep_first:
        ties[0] = -np.inf
    return np.argsort(ties, kind="stable")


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
