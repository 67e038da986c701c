"""Equations (5) to (8), by Wen and Yin's feasible method on the Stiefel manifold."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_lapack_funcs

from graphshift.aliases import Array
from graphshift.filter.anchors import Anchors
from graphshift.filter.descent import Slope
from graphshift.filter.spectral import Spectra


@dataclass(frozen=True, eq=False)
class StiefelProblem:
    """Minimise sum_m share_m |G - G_m|^2 + |G X - Y|^2, where G_m = B_m^(1/2) U_m A_m^(-1/2).

    The best G has a closed form; without anchors it is the mean (7), and this is (6). Each
    U_m has orthonormal rows and is held in the eigenvectors of B_m and A_m.
    """

    a: Spectra
    b: Spectra
    shares: Array
    anchors: Anchors
    targets: Array
    left: Array
    right: Array
    curvature: Array
    """Of a rotation between two eigenvectors of A_m, with the other processes held still."""

    @classmethod
    def of(
        cls, a: Spectra, b: Spectra, shares: Array, anchors: Anchors, targets: Array
    ) -> "StiefelProblem":
        ratios = a.values[:, :, None] / a.values[:, None]
        return cls(
            a,
            b,
            shares,
            anchors,
            targets,
            left=b.vectors * np.sqrt(b.values)[:, None],
            right=(a.vectors / np.sqrt(a.values)[:, None]).mT,
            curvature=shares[:, None, None] * (ratios + ratios.mT),
        )

    def start(self, rotation: Array) -> Array:
        """The U_m that are all one rotation."""
        return self.b.vectors.mT @ rotation @ self.a.vectors

    def consensus(self, rotations: Array) -> tuple[Array, Array]:
        """The best G for these U_m, and each G_m."""
        filters = self.left @ rotations @ self.right
        mean = np.einsum("m,mij->ij", self.shares, filters)
        pull = self.anchors.strengths / (1 + self.anchors.strengths**2)
        misfit = self.anchors.misfit(mean, self.targets)
        return mean - misfit * pull @ self.anchors.directions.T, filters

    def residual(self, rotations: Array) -> tuple[Array, float]:
        """G, and the relative disagreement of the G_m with it."""
        best, filters = self.consensus(rotations)
        spread = self.shares @ np.sum((filters - best) ** 2, axis=(1, 2))
        return best, float(np.sqrt(spread) / np.linalg.norm(best))

    def slope(self, rotations: Array) -> Slope:
        """The gradient is in the skew matrices W_m of a move U_m (I + W_m)."""
        best, spread = self.consensus(rotations)
        spread -= best
        weighted = self.shares[:, None, None] * spread
        value = np.vdot(weighted, spread) + np.sum(self.anchors.misfit(best, self.targets) ** 2)
        gradient = rotations.mT @ (self.left.mT @ weighted @ self.right.mT)
        gradient = gradient - gradient.mT
        return Slope(float(value), gradient, 2 * gradient / self.curvature)


def cayley_step(rotations: Array, skews: Array) -> Array:
    """U (I - W/2)^-1 (I + W/2) = 2 U (I - W/2)^-1 - U, whose rows stay orthonormal.

    U is M x R x N and W is M x N x N (Wen and Yin, 2013).
    """
    (solve,) = get_lapack_funcs(("gesv",), (rotations,))  # NumPy would solve in double precision.
    identity = np.eye(skews.shape[1], dtype=skews.dtype)
    moved = np.empty_like(rotations)
    for rotation, skew, out in zip(rotations, skews, moved, strict=True):
        out[:] = 2 * solve((identity - skew / 2).T, rotation.T)[2].T - rotation
    return moved
