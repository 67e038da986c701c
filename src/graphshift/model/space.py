"""How edge weights make up the matrix that the joint fit works with."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphshift.aliases import Array, Indices, Mask
from graphshift.model.sets import ShiftSet
from graphshift.model.settings import Settings

Entries = tuple[Indices, Indices, sparse.csr_array | None]
"""Rows, columns, and the map from links to those entries; None where each link is one entry."""


@dataclass(frozen=True, eq=False)
class Space:
    """A shift set as a linear map from weights to a matrix.

    A weight belongs to a link (row, column). In an undirected graph only links on or below the
    diagonal have one, and it fills both entries. In a Laplacian it is also taken off its row's
    diagonal. Any other shift type is a multiple of this matrix plus a multiple of I, which the
    filter's coefficients absorb.
    """

    allowed: Mask
    """N x N: the links that may have a weight."""
    required: Mask
    symmetric: bool
    balanced: bool
    """The rows sum to zero."""
    may_be_negative: bool

    @classmethod
    def unrestricted(cls, nodes: int) -> "Space":
        everywhere = np.ones((nodes, nodes), dtype=bool)
        return cls(everywhere, ~everywhere, symmetric=False, balanced=False, may_be_negative=True)

    def matrix(self, weights: Array) -> Array:
        """The matrix for N x N weights."""
        full = weights + np.tril(weights, -1).T if self.symmetric else weights
        return full - np.diag(full.sum(axis=1)) if self.balanced else full

    def vjp(self, gradient: Array) -> Array:
        """A gradient in the matrix as one in the weights: the adjoint of `matrix`."""
        full = gradient - gradient.diagonal()[:, None] if self.balanced else gradient
        return full + np.tril(full.T, -1) if self.symmetric else full

    def entries(self, rows: Indices, columns: Indices) -> Entries:
        """The entries that these links touch, and `matrix` as a map from links to entries."""
        if not (self.symmetric or self.balanced):
            return rows, columns, None
        count, links = len(rows), np.arange(len(rows))
        if self.symmetric:
            mirrored = rows != columns
            links = np.r_[links, links[mirrored]]
            rows, columns = np.r_[rows, columns[mirrored]], np.r_[columns, rows[mirrored]]
        signs = np.ones(len(links))
        if self.balanced:
            links, signs = np.r_[links, links], np.r_[signs, -signs]
            rows, columns = np.r_[rows, rows], np.r_[columns, rows]
        flat, entry = np.unique(rows * len(self.allowed) + columns, return_inverse=True)
        tie = sparse.csr_array((signs, (entry, links)), shape=(len(flat), count))
        return *np.divmod(flat, len(self.allowed)), tie


def space_of(shifts: ShiftSet, settings: Settings) -> Space:
    """The space for these settings. A switch left at `auto` is open: the data may demand it."""
    balanced = shifts.kind.diagonal is None
    allowed = ~shifts.forbidden
    if balanced or settings.self_loops is False:
        np.fill_diagonal(allowed, False)
    if shifts.symmetric:
        allowed = np.tril(allowed)
    return Space(
        allowed=allowed,
        required=shifts.required & allowed,
        symmetric=shifts.symmetric,
        balanced=balanced,
        may_be_negative=settings.signed is not False,
    )
