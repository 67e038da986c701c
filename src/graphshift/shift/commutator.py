"""The linear map S -> HS - SH, without its N^2 x N^2 matrix."""

import numpy as np

from graphshift.aliases import Array, Indices


class Commutator:
    """K: vec(S) -> vec(HS - SH) / unit, by rows. H is centred and scaled, so K is about 1."""

    def __init__(self, filter: Array) -> None:
        self.nodes = len(filter)
        centred = filter - filter.diagonal().mean() * np.eye(self.nodes)
        largest = float(np.abs(centred).max())
        self.unit = largest * float(np.linalg.norm(centred / largest) / np.sqrt(self.nodes))
        self.filter = centred / self.unit
        self._left = self.filter.T @ self.filter
        self._right = self.filter @ self.filter.T

    def apply(self, shift: Array) -> Array:
        h, s = self.filter, shift.reshape(self.filter.shape)
        return np.ravel(h @ s - s @ h)

    def adjoint(self, residual: Array) -> Array:
        h, r = self.filter.T, residual.reshape(self.filter.shape)
        return np.ravel(h @ r - r @ h)

    def gram_diagonal(self) -> Array:
        """The diagonal of K'K."""
        own = self.filter.diagonal()
        sizes = np.add.outer(self._left.diagonal(), self._right.diagonal())
        return np.ravel(sizes - 2 * np.outer(own, own))

    def gram(self, entries: Indices) -> Array:
        """The block of K'K for these entries of vec(S).

        For the entries (i, j) and (k, l) it is
        [j = l] (H'H)[i, k] + [i = k] (HH')[j, l] - H[i, k] H[j, l] - H[k, i] H[l, j].
        """
        rows, columns = np.divmod(entries, self.nodes)
        half = -self.filter[:, rows][rows]
        half *= self.filter[:, columns][columns]
        block = half + half.T
        for shared, other, product in ((columns, rows, self._left), (rows, columns, self._right)):
            a, b = np.divmod(np.flatnonzero(shared[:, None] == shared), len(entries))
            block[a, b] += product[other[a], other[b]]
        return np.asarray(block)
