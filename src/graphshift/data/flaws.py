"""Faults of recording that make the outputs singular: dead, copied or re-referenced channels.

A fit ignores directions without variance, so it may pass on such data with the wrong edges. A
singular H leaves the same marks, though: the fit stands if its own H accounts for them.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition, Dataset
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
    flaws = list(_find(problem))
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
    if problem.series:
        yield from _flaws("the series", problem.series, problem.nodes)
    for k, process in enumerate(problem.processes, 1):
        flaws = list(_flaws(f"process {k}", process, problem.nodes))
        if flaws and _excites_all(process.input_covariance):
            yield from flaws


def _excites_all(input_covariance: Array | None) -> bool:
    """Otherwise the inputs are cause enough for singular outputs."""
    if input_covariance is None:
        return True
    rank = np.linalg.matrix_rank(_correlation(input_covariance), hermitian=True)
    return bool(rank == len(input_covariance))


def _correlation(covariance: Array) -> Array:
    spread = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), np.inf))
    return np.asarray(covariance / spread / spread[:, None])


def _typical(covariance: Array) -> float:
    """The median eigenvalue. Beside the total, one loud mode would make all else look silent."""
    return float(np.median(np.linalg.eigvalsh(covariance)))


def _flaws(place: str, measured: Condition, nodes: tuple[str, ...]) -> Iterator[Flaw]:
    covariance, count = measured.output_covariance, len(nodes)
    if measured.samples and measured.samples <= count:
        return  # Too few samples are a cause of their own, which the estimators name.
    variances = covariance.diagonal()
    for i in np.flatnonzero(variances <= 0):
        yield Flaw(
            f"In {place}, the node '{nodes[i]}' is constant, as a dead or clamped channel is. "
            "Remove it from every table, or leave out the measurements in which it is constant.",
            np.eye(1, count, int(i))[0],
        )
    correlation = _correlation(covariance)
    copies = np.tril(abs(correlation) > 1 - COPIED, -1)
    if copies.any():
        copies &= 1 - abs(correlation) < max(COPIED * _typical(correlation), ROUND_OFF)
    for j in np.flatnonzero(copies.any(axis=1)):
        i, direction = copies[j].argmax(), np.zeros(count)
        direction[[i, j]] = 1, -variances[i] / covariance[i, j]
        message = (
            f"In {place}, the node '{nodes[j]}' is a duplicate of '{nodes[i]}', so the data cannot "
            "tell their edges apart. Correct that column, or remove it from every table."
        )
        if _typical(correlation) < DROWNED:
            message = (
                f"In {place}, one mode is so much louder than the rest that '{nodes[j]}' cannot be "
                f"told from '{nodes[i]}'. The network is at the brink of instability, or most "
                "columns are copies of one. Measure it with a weaker coupling, or correct them."
            )
        yield Flaw(message, direction)
    total = covariance.sum() / ZERO_SUM / count
    if total < variances.mean() and total < _typical(covariance):
        yield Flaw(
            f"In {place}, the nodes add up to the same value in every sample, as average-"
            "referenced data and shares of a total do. That mixes every node into every other. "
            "Use the data from before the mean over the nodes was removed."
        )
