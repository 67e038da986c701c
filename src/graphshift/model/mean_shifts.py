"""The shifts d of the means under pushes on known nodes: ((I - S) d)_i = 0 unless i was pushed."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, expit

from graphshift.aliases import Array, Mask
from graphshift.model.sparse import product

DRIFT_DOF = 4.0  # Of the prior that means stray no more than sampling explains.
MOVED = 25.0  # The squared z-score of a shift that an edge would have passed on.
SLAB = 0.25  # The prior variance of a weight, in units of the two nodes' spreads.
CHANCE = 1e-3  # How often shifts that the network explains pass for others.


def about_baseline(values: Array, counts: Array) -> Array:
    """C x K values, less the weighted mean of each column."""
    return np.asarray(values - np.sum(counts * values, axis=0) / counts.sum(axis=0).clip(min=1))


@dataclass(frozen=True, eq=False)
class MeanShifts:
    """Of the C conditions whose targets are known. Every array is C x N."""

    means: Array
    """Less each node's median."""
    counts: Array
    """The samples behind each mean, and none where the node was pushed."""
    pushed: Mask

    def evaluate(self, w: Array, covariance: Array) -> tuple[float, Array, Array]:
        """For W = I - S: the deviance, its score in S, and the weight of each node's squares.

        How far a node's mean drifts for other reasons is integrated out, giving Student's form.
        """
        left, cross = (
            about_baseline(product(w, self.means.T).T, self.counts),
            product(w, covariance),
        )
        variances = np.sum(cross * w, axis=1)
        squares = np.sum(self.counts * left**2, axis=0) / variances
        dof = DRIFT_DOF + np.count_nonzero(self.counts, axis=0) - 1
        trust = dof / (DRIFT_DOF + squares) / variances
        score = (self.counts * left).T @ self.means - squares[:, None] * cross
        return float(dof @ np.log1p(squares / DRIFT_DOF)), trust[:, None] * score, trust

    def unmoved(self) -> Array:
        """N x N log Bayes factors against the edges from nodes that moved to nodes that did not.

        Only paths that cancel could hide such an edge. Without it, a node moves as often as not.
        """
        n, factors = self.means.shape[1], np.zeros((self.means.shape[1],) * 2)
        for shifts, counts in zip(self.means, self.counts, strict=True):
            moved = np.flatnonzero(counts.max() * shifts**2 > MOVED)
            ratio = counts[:, None] * SLAB * shifts[moved] ** 2
            squares = (counts * shifts**2)[:, None]
            still = (np.log1p(ratio) - squares * ratio / (1 + ratio)) / 2
            factors[:, moved] += np.minimum(np.log(2) - np.logaddexp(0, still), 0)
        return np.asarray(factors * ~np.eye(n, dtype=bool))

    def left(self, w: Array, covariance: Array) -> Array:
        """C x N: the squared z-scores of the shifts that W = I - S does not explain."""
        left = product(w, self.means.T).T
        left -= np.median(left, axis=0)
        return np.asarray(left**2 * self.counts / np.sum(product(w, covariance) * w, axis=1))

    def passed_on(self, w: Array, covariance: Array) -> Array:
        """N x N: the chance of an edge from a pushed node to one whose shift W does not explain.

        A drug may change what its target passes on, and not its level. It may as well have acted
        off target, so the chance is a half at most.
        """
        squares, dof = self.left(w, covariance), np.count_nonzero(self.counts)
        if squares.sum() < 2 * chdtri(dof, CHANCE):
            return np.zeros_like(w)
        squares /= max(np.median(squares[self.counts > 0]) / chdtri(1, 0.5), 1)
        odds = (DRIFT_DOF + 1) / 2 * np.log((DRIFT_DOF + squares) / (DRIFT_DOF + MOVED))
        chances = expit(odds) / 2 / self.pushed.sum(axis=1, keepdims=True).clip(min=1)
        return np.asarray(-np.expm1(np.log1p(-chances).T @ self.pushed))
