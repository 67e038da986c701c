"""What is known of a structure before its data, as the deviance that each link must explain."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.model.structure import Structure

SLAB = 0.25  # The prior variance of a weight, in units of the two nodes' spreads.
CAUSE = 0.7  # A hidden cause's own price, in links: where it only ties with edges, they win.
FORBIDDING = 1e13  # The price of a negative weight where none is allowed.


@dataclass(frozen=True, eq=False)
class Prices:
    """The matrices are N x N. A hidden cause may act on any node, with either sign."""

    allowed: Mask
    required: Mask
    prior: Array
    """The log Bayes factor of each edge in other experiments."""
    bar: float
    """The price of a link of which nothing is known."""
    signed: bool
    positive: float = 0.5
    """The chance that a weight is positive."""

    def possible(self, size: int) -> Mask:
        """D x D."""
        n, possible = len(self.allowed), np.zeros((size, size), dtype=bool)
        possible[:n, :n], possible[:n, n:] = self.allowed, True
        return possible

    def by_sign(self, rows: Indices, columns: Indices) -> Array:
        """2 x K: for a positive and a negative weight. A required link is free."""
        at = rows, columns % len(self.allowed)
        signs = -2 * np.log([2 * self.positive, 2 - 2 * self.positive])
        signs = signs if self.signed else np.array([0, FORBIDDING])
        own = (self.bar - 2 * self.prior[at] + signs[:, None]).clip(min=1) * ~self.required[at]
        return np.where(columns < len(self.allowed), own, self.bar)

    def of(self, structure: Structure) -> float:
        rows, columns = np.nonzero(structure.support)
        plus, minus = self.by_sign(rows, columns)
        links = np.where(structure.weights[rows, columns] < 0, minus, plus).sum()
        hidden = len(structure.weights) - len(self.allowed)
        return float(links + self.bar * (bool(len(structure.noise)) + CAUSE * hidden))
