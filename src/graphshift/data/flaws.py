"""Faults of recording that make the outputs singular: dead, copied or re-referenced channels.

A fit ignores directions without variance, so it may pass on such data with the wrong edges. A
singular H leaves the same marks, though: the fit stands if its own H accounts for them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.data.dataset import Condition, Dataset
from graphshift.data.ordering import labelled
from graphshift.errors import NotIdentifiableError
from graphshift.estimate import Estimate

COPIED = 1e-9  # A correlation this near to 1 is a copy, perhaps in another unit.
ROUND_OFF = 1e-15  # What double precision leaves between the correlation of a copy and 1.
DROWNED = 1e-6  # With a median eigenvalue this small, all the nodes are nearly copies.
ZERO_SUM = 1e-4  # Of a typical variance: what rounding to two or three digits leaves in a zero sum.
ACCOUNTED = 0.05  # An H that passes less than this share along a direction does not pass it.


@dataclass(frozen=True, eq=False)
class Flaw:
    message: str
    direction: Array | None = None
    """The weights of a sum of outputs that never varies, if a filter could be the cause."""

    def follows_from(self, estimate: Estimate) -> bool:
        # Self-loops do not count: with them, some network imitates any dead or copied channel.
        if self.direction is None or estimate.reasons or estimate.shift.diagonal().any():
            return False
        filter = estimate.filter
        gains = np.linalg.norm(filter, axis=1)
        alone = np.count_nonzero(self.direction) == 1
        usual = np.median(gains) if alone else np.linalg.norm(self.direction * gains)
        return bool(np.linalg.norm(self.direction @ filter) <= ACCOUNTED * usual)


def unless_flawed(problem: Dataset, estimator: Callable[[], Estimate]) -> Estimate:
    """The estimate; or, if the outputs have a flaw that it does not explain, an error naming it."""
    flaws = list(_find(labelled(problem)))
    if not flaws:
        return estimator()
    if problem.processes and all(flaw.direction is not None for flaw in flaws):
        with suppress(NotIdentifiableError):
            estimate = estimator()
            flaws = [flaw for flaw in flaws if not flaw.follows_from(estimate)]
            if not flaws:
                return estimate
    raise NotIdentifiableError(flaws[0].message)


def _find(problem: Dataset) -> Iterator[Flaw]:
    """Where the inputs are unknown, one condition may clamp or silence a node: pool those."""
    pooled = []
    for condition in problem.conditions:
        if condition.covariance is None:
            continue
        if not condition.is_series and condition.input_covariance is None:
            pooled.append(condition)
            continue
        flaws = list(_flaws([condition], problem.nodes))
        if flaws and (condition.is_series or _excites_all(condition.input_covariance)):
            yield from flaws
    if pooled:
        yield from _flaws(pooled, problem.nodes)


def _excites_all(input_covariance: Array | None) -> bool:
    """Otherwise the inputs are cause enough for singular outputs."""
    if input_covariance is None:
        return True
    rank = np.linalg.matrix_rank(_correlation(input_covariance), hermitian=True)
    return bool(rank == len(input_covariance))


def _correlation(covariance: Array) -> Array:
    spread = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), np.inf))
    return np.asarray(covariance / spread / spread[:, None])


def _spread(conditions: Sequence[Condition]) -> tuple[Array, Mask]:
    """The covariance within and between conditions, of the nodes that are measured and free."""
    covariance = reduce(np.add, (c.output_covariance / len(conditions) for c in conditions))
    if len(means := [c.mean for c in conditions if c.mean is not None]) > 1:
        covariance = covariance + np.cov(np.array(means) - means[0], rowvar=False)
    free = np.isfinite(covariance.diagonal())
    free[list(set.intersection(*(set(c.targets or ()) for c in conditions)))] = False
    return np.nan_to_num(covariance[np.ix_(free, free)]), free


def _flaws(conditions: Sequence[Condition], nodes: tuple[str, ...]) -> Iterator[Flaw]:
    covariance, free = _spread(conditions)
    if sum((c.samples or np.inf) - 1 for c in conditions) < len(nodes) or free.sum() < 2:
        return  # Too few samples are a cause of their own, which the experiments name or bear.
    place = conditions[0].label if len(conditions) == 1 else "every condition"
    variances, at, basis = covariance.diagonal(), np.flatnonzero(free), np.eye(len(nodes))[free]
    for i in np.flatnonzero(variances <= 0):
        yield Flaw(
            f"In {place}, the node '{nodes[at[i]]}' is constant, as a dead or clamped channel is. "
            "Remove it from every table, or leave out the measurements in which it is constant.",
            basis[i],
        )
    correlation = _correlation(covariance)
    copies = np.tril(abs(correlation) > 1 - COPIED, -1)
    typical = _typical(correlation) if copies.any() else 1.0
    copies &= 1 - abs(correlation) < max(COPIED * typical, ROUND_OFF)
    for j in np.flatnonzero(copies.any(axis=1)):
        i = copies[j].argmax()
        first, second = nodes[at[i]], nodes[at[j]]
        message = (
            f"In {place}, the node '{second}' is a duplicate of '{first}', so the data cannot "
            "tell their edges apart. Correct that column, or remove it from every table."
        )
        if typical < DROWNED:
            message = (
                f"In {place}, one mode is so much louder than the rest that '{second}' cannot be "
                f"told from '{first}'. The network is at the brink of instability, or most "
                "columns are copies of one. Measure it with a weaker coupling, or correct them."
            )
        yield Flaw(message, basis[i] - variances[i] / covariance[i, j] * basis[j])
    total = covariance.sum() / ZERO_SUM / len(at)
    if total < variances.mean() and total < _typical(covariance):
        yield Flaw(
            f"In {place}, the nodes add up to the same value in every sample, as average-"
            "referenced data and shares of a total do. That mixes every node into every other. "
            "Use the data from before the mean over the nodes was removed."
        )


def _typical(covariance: Array) -> float:
    """The median eigenvalue. Beside the total, one loud mode would make all else look silent."""
    return float(np.median(np.linalg.eigvalsh(covariance)))
