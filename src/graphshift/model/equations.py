"""Moment conditions that are linear in S: each node's own equation, as a regression.

Where the regressors are unrelated to a node's own input, as its past is, or the response to a push
on another node, row i of S solves `responses[:, i] = regressors @ b_i + noise` with a sparse b_i.
"""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphshift.aliases import Array, Indices, Mask


@dataclass(frozen=True, kw_only=True, eq=False)
class Equations:
    """N regressions on the same D columns. Means and other common nuisances are already removed."""

    regressors: Array
    """P x D."""
    responses: Array
    """P x N."""
    sources: Indices
    """D: the node that each column measures, or -1 for one that stands for no node."""
    lags: Indices
    """D: the delay of each column, in steps."""
    samples: Array
    """N: the independent observations behind each equation, less those that nuisances took."""
    weights: Array | None = None
    """P x N: the precision of each response, up to a factor for each node. 0 leaves it out."""
    forced: Mask | None = None
    """N x D: the columns that an equation always has."""
    log_shares: Array | float = 0.0
    """D, or N x D: added to each column's prior log-odds, beside what is learnt. Minus
    infinity rules it out."""
    noise_samples: float = 0.0
    """If `weights` are absolute precisions: as how many observations that knowledge counts."""
    heteroscedastic: bool = False
    """Whether the rows are samples whose noise may be of any size and shape. An edge must then
    rest on many of them."""

    @cached_property
    def weighted(self) -> Array:
        """P x N: the responses times their weights."""
        return self.responses if self.weights is None else self.responses * self.weights

    @cached_property
    def squares(self) -> Array:
        """N: y_i' W_i y_i."""
        return np.asarray(np.einsum("pi,pi->i", self.weighted, self.responses))

    @cached_property
    def products(self) -> Array:
        """N x D: X' W_i y_i."""
        return self.weighted.T @ self.regressors

    @cached_property
    def sizes(self) -> Array:
        """N x D: the diagonal of X' W_i X."""
        if self.weights is None:
            sizes = np.einsum("pd,pd->d", self.regressors, self.regressors)
            return np.broadcast_to(sizes, self.products.shape)
        return self.weights.T @ self.regressors**2

    def robust(self, samples: Array) -> "Equations":
        """As `heteroscedastic`, with other counts. The sums that were formed are kept."""
        other = copy(self)
        vars(other).update(samples=samples, heteroscedastic=True)
        return other

    def gram_rows(self, nodes: Indices, columns: Indices) -> Array:
        """K x D: row `columns[k]` of X' W_i X, for the equation i of `nodes[k]`."""
        if self.weights is not None:
            return (self.regressors[:, columns] * self.weights[:, nodes]).T @ self.regressors
        return self.gram[columns]

    @cached_property
    def gram(self) -> Array:
        """D x D: X'X."""
        return self.regressors.T @ self.regressors
