"""Refit G by weighted least squares on the covariances, with sensor noise at each node.

Equation (6) takes every output direction to be signal, so noise in a weak direction spoils
the strong ones. Here noise has its own term, and directions near round-off have little weight.
"""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array
from graphshift.filter.anchors import Anchors
from graphshift.filter.descent import Slope
from graphshift.filter.spectral import Spectra
from graphshift.filter.symmetric import Symmetry
from graphshift.filter.whitening import Whitening

NOISE_RIDGE = 1e-2  # Nodes that share one weak direction cannot each have their noise measured.


@dataclass(frozen=True, eq=False)
class Refinement:
    """Minimise sum_m share_m |G A_m G' + c_m F diag(d) F' - B_m|^2 / 2 + |G X - Y|^2.

    The first norm is weighted by B_m^-1 on both sides, which makes it the Gaussian deviance to
    second order. A point is G with the noise d as one more row.
    """

    white: Whitening
    anchors: Anchors
    symmetry: Symmetry | None
    weights: Array
    sensors: Array
    """F: each node's direction among the whitened outputs."""
    gains: Array
    noise_steps: Array

    @classmethod
    def of(
        cls, white: Whitening, b: Spectra, anchors: Anchors, symmetry: Symmetry | None
    ) -> "Refinement":
        nodes, dtype = len(white.unit), white.a.dtype
        weights = np.tile(np.eye(nodes, dtype=dtype), (len(white.shares), 1, 1))
        weights[:, : white.rank, : white.rank] = b.power(-1)
        sensors = white.whiten_outputs / np.linalg.norm(white.whiten_outputs, axis=0)
        sensors = sensors.astype(dtype)
        size = np.sqrt(white.shares @ white.noise_gains**2)
        return cls(
            white,
            anchors,
            symmetry,
            weights=weights,
            sensors=sensors,
            gains=white.noise_gains / (size or 1),
            noise_steps=np.linalg.inv(
                (sensors.T @ sensors) ** 2 + NOISE_RIDGE * np.eye(nodes, dtype=dtype)
            ),
        )

    def constrain(self, whitened: Array) -> Array:
        return self.symmetry.project(whitened) if self.symmetry else whitened

    def start(self, whitened: Array) -> Array:
        return np.vstack([self.constrain(whitened), np.zeros_like(whitened[0])])

    def slope(self, point: Array) -> Slope:
        whitened, white, anchors = point[:-1], self.white, self.anchors
        driven = whitened @ white.a
        misfit = driven @ whitened.T
        misfit -= white.b
        misfit += self.gains[:, None, None] * (self.sensors * point[-1] @ self.sensors.T)
        weighted = self.weights @ misfit @ self.weights
        weighted *= white.shares[:, None, None]
        loose = anchors.misfit(whitened, anchors.targets)
        value = np.vdot(weighted, misfit) / 2 + np.vdot(loose, loose)

        by_filter = (weighted @ driven).sum(axis=0)
        by_filter += loose * anchors.strengths @ anchors.directions.T
        by_filter = self.constrain(2 * by_filter)
        stiff = anchors.strengths**2 / (1 + anchors.strengths**2)
        eased = by_filter - by_filter @ anchors.directions * stiff @ anchors.directions.T
        pooled = np.einsum("m,mij->ij", self.gains, weighted)
        by_noise = np.einsum("ij,ij->j", pooled @ self.sensors, self.sensors)
        return Slope(
            float(value),
            np.vstack([by_filter, by_noise]),
            np.vstack([self.constrain(eased), self.noise_steps @ by_noise]) / 4,
        )
