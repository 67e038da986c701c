"""What is known of a structure before its data, as the deviance that each link must explain."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.model.structure import Structure

CAUSE = 0.7  # A hidden cause's own price, in links: where it only ties with edges, they win.
SENSOR = 0.3  # The same for a sensor's own level of noise.
FORBIDDING = 1e13  # The price of a negative weight where none is allowed.


@dataclass(frozen=True, eq=False)
class Prices:
    """The matrices are N x N. A hidden cause may act on any node that may have a cause."""

    allowed: Mask
    required: Mask
    prior: Array
    """The log Bayes factor against each edge whose target stayed still when its source moved."""
    bar: float
    """The price of a link of which nothing is known."""
    signed: bool
    positive: float = 0.5
    """The chance that a weight is positive."""
    mutual: float = 0.0
    """What a link costs more, in links, if its reverse has the other sign."""

    def possible(self, size: int) -> Mask:
        """D x D."""
        n, possible = len(self.allowed), np.zeros((size, size), dtype=bool)
        possible[:n, :n], possible[:n, n:] = self.allowed, self.allowed.any(axis=1, keepdims=True)
        return possible

    def by_sign(self, rows: Indices, columns: Indices, weights: Array) -> Array:
        """2 x K: for a positive and a negative weight. A required link is free."""
        at = rows, columns % len(self.allowed)
        signs = -2 * np.log([2 * self.positive, 2 - 2 * self.positive])
        signs = signs if self.signed else np.array([0, FORBIDDING])
        bar = self.bar * (1 + self.mutual * (np.outer([1, -1], weights[columns, rows]) < 0))
        own = (bar - 2 * self.prior[at] + signs[:, None]).clip(min=1) * ~self.required[at]
        return np.where(columns < len(self.allowed), own, self.bar)

    def of(self, structure: Structure) -> float:
        rows, columns = np.nonzero(structure.support)
        plus, minus = self.by_sign(rows, columns, np.tril(structure.weights))
        links = np.where(structure.weights[rows, columns] < 0, minus, plus).sum()
        hidden = len(structure.weights) - len(self.allowed)
        noise = bool(len(structure.noise)) + structure.uneven * SENSOR * len(structure.noise)
        return float(links + self.bar * (noise + CAUSE * hidden))
