"""The linear map S -> HS - SH, without its N^2 x N^2 matrix."""

import numpy as np

from graphshift.aliases import Array

LEAST_GAP = 1e-7  # Of a typical eigenvalue: closer pairs may be equal but for round-off.


class Commutator:
    """K: S -> U'(HS - SH)V / unit, where H less a multiple of I is U diag(s) V'.

    The rotation keeps the norm, and makes KK' nearly diagonal: KK' <= diag(`metric`). For a
    symmetric H that is an equality, with metric[i, j] = (s[i] - s[j])^2. Otherwise the metric is
    2 (s[i]^2 + s[j]^2), which still takes the condition of H out of a solver's step count.
    """

    def __init__(self, filter: Array) -> None:
        nodes = len(filter)
        centred = filter - filter.diagonal().mean() * np.eye(nodes)
        largest = float(np.abs(centred).max())
        self.unit = largest * float(np.linalg.norm(centred / largest) / np.sqrt(nodes))
        self.filter = centred / self.unit
        self._gaps: Array | None = None
        if np.linalg.norm(self.filter - self.filter.T) < LEAST_GAP**2 * nodes:
            s, u = np.linalg.eigh(self.filter)
            v = u
            self._gaps = s[:, None] - s
            self.metric = self._gaps**2 + LEAST_GAP**2
        else:
            u, s, vt = np.linalg.svd(self.filter)
            v = vt.T
            self.metric = 2 * (s[:, None] ** 2 + s**2) + LEAST_GAP**2
        # BLAS is quicker on small matrices that it need not transpose.
        factors = (u, v, u * s, v * s)
        self._u, self._v, self._us, self._vs = (factor.copy() for factor in factors)
        self._ut, self._vt, self._sut, self._svt = (factor.T.copy() for factor in factors)

    def apply(self, shift: Array) -> Array:
        if self._gaps is not None:
            return np.asarray(self._gaps * (self._ut @ shift @ self._u))
        return np.asarray(self._svt @ shift @ self._v - self._ut @ shift @ self._us)

    def adjoint(self, residual: Array) -> Array:
        if self._gaps is not None:
            return np.asarray(self._u @ (self._gaps * residual) @ self._ut)
        return np.asarray(self._vs @ residual @ self._vt - self._u @ residual @ self._sut)

    def residual(self, shift: Array) -> float:
        """|HS - SH| / unit."""
        return float(np.linalg.norm(self.filter @ shift - shift @ self.filter))
