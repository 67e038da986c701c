"""Monotone curves that may stand between a linear network and its readings."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from graphshift.aliases import Array

TAIL = 0.02  # A tail is measured at this quantile, which a few wild values cannot move.
TAIL_ERROR = 2.0  # The standard error of a Gaussian's relative tail length, times sqrt(P).
ROUNDS = 4  # Of matching the conditions to one curve: they agree to a per cent after three.


def short_tails(table: Array) -> Array:
    """2 x N: by how many standard errors each column's lower and upper tail end before a
    Gaussian's with the same quartiles would."""
    counts = np.sum(~np.isnan(table), axis=0)
    ranks = np.round(np.outer([TAIL, 0.25, 0.5, 0.75, 1 - TAIL], counts - 1)).astype(int)
    low, first, median, third, high = np.take_along_axis(np.sort(table, axis=0), ranks, axis=0)
    expected = (third - first) * ndtri(TAIL) / (2 * ndtri(0.25))
    tails = np.array([median - low, high - median])
    lengths = np.divide(tails, expected, out=1.0 * (tails > 0), where=expected > 0)
    return np.asarray((1 - lengths) * np.sqrt(counts) / TAIL_ERROR)


def normal_scores(values: Array) -> Array:
    """The Gaussian quantile of each value's rank. Equal values share the mean of theirs."""
    return _by_rank(values, ndtri((np.arange(len(values)) + 0.5) / len(values)))


def _by_rank(values: Array, rising: Array) -> Array:
    if not len(values):
        return values
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.add.reduceat(rising, counts.cumsum() - counts) / counts)[place])


def straightened(readings: Sequence[Array]) -> list[Array]:
    """g(y) for one sensor's readings y in each condition, without gaps.

    g is the one rising curve that makes every condition Gaussian, each with a mean and a variance
    of its own (a Gaussian copula). It keeps the median, and has the slope 1 there.
    """
    pooled, ends = np.concatenate(readings), np.cumsum([len(own) for own in readings])[:-1]
    if not len(pooled):
        return list(readings)
    scores, curve = [normal_scores(own) for own in readings], normal_scores(pooled)
    for _ in range(ROUNDS if len(readings) > 1 else 0):
        parts = zip(np.split(curve, ends), scores, strict=True)
        wanted = np.concatenate([own.mean() + own.std() * z for own, z in parts if len(z)])
        curve = _by_rank(pooled, np.sort(wanted))
    low, median, high = np.quantile(pooled, [TAIL, 0.5, 1 - TAIL])
    reach = (high - low) / 4
    near = np.abs(pooled - median) < reach
    if len(np.unique(pooled[near])) <= 4:  # Too few levels to show a curve.
        return list(readings)
    offset, slope = np.polynomial.polynomial.polyfit(
        (pooled[near] - median) / reach, curve[near], 3
    )[:2]
    return (
        np.split(median + (curve - offset) * reach / slope, ends) if slope > 0 else list(readings)
    )
