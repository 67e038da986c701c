"""The two kinds of evidence about H, each as a weighted sum of squares.

A term's deviance is near a chi-square when the model is right. Its score is minus half the
gradient of that deviance, and its curvature is the Gauss-Newton matrix in Kronecker form.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, solve_triangular

from graphshift.aliases import Array

START_ERROR = 0.02  # Of the size of a covariance that a start at chance level predicts.

Influences = Callable[[], Iterator[Array]]
"""How far each block of rows moved a statistic: their squares add up to its sampling variance."""


@dataclass(frozen=True, eq=False)
class Curvature:
    """The information in a change dH is <dH, G dH Q + V' dH' V'>.

    The variances in `slot` add U diag(variances) U' to the covariance, where U is `basis`, or I.
    """

    g: Array
    q: Array
    v: Array | None = None
    slot: slice | None = None
    basis: Array | None = None
    driven: Array | None = None
    """H Cx, from which V = driven' G and Q = V driven."""

    def apply(self, change: Array, variances: Array) -> tuple[Array, Array]:
        """The information times a change in H and in the variances."""
        in_variances = np.zeros_like(variances)
        if self.v is None or self.driven is None:
            return self.g @ change @ self.q, in_variances
        own, half = variances[self.slot] / 2, change @ self.v  # half + half' will be G dC G.
        if not len(own):
            half = self.g @ half
        elif self.basis is None:
            half = self.g @ (half + own[:, None] * self.g)
            in_variances[self.slot] = half.diagonal()
        else:
            half = self.g @ (half + (self.basis * own) @ self.basis.T @ self.g)
            in_variances[self.slot] = np.einsum("ia,ia->a", self.basis, half @ self.basis)
        return (half + half.T) @ self.driven, in_variances

    def variance_factors(self) -> tuple[Array, Array]:
        """(GU, VU): the information between dH and the variances is diag((GU)' dH VU)."""
        assert self.v is not None
        if self.basis is None:
            return self.g, self.v
        return self.g @ self.basis, self.v @ self.basis

    def variance_information(self) -> Array:
        return (self.g if self.basis is None else self.basis.T @ self.g @ self.basis) ** 2 / 2


@dataclass(frozen=True, eq=False)
class Covariance:
    """A measured output covariance, modelled as H Cx H' plus sensor noise.

    Without `inputs`, Cx is diagonal and unknown, and there is no sensor noise.
    """

    outputs: Array
    inputs: Array | None
    samples: float
    """How many independent Gaussian samples would have measured it as well."""
    slot: slice
    """Which of the model's variances are its own."""
    influences: Influences | None = None
    gains: Array | None = None
    """N: the gains of its sensors, by which `outputs` have been divided."""
    loadings: Array | None = None
    """N x R, for outputs of unit trace: hidden causes add L L' to the covariance of the error."""

    def divided(self, gains: Array) -> "Covariance":
        """What sensors without these further gains would have measured."""
        scale, own = np.outer(gains, gains), self.influences
        moved = None if own is None else lambda: (part / scale for part in own())
        total = gains if self.gains is None else self.gains * gains
        return replace(self, outputs=self.outputs / scale, gains=total, influences=moved)

    def driven(self, filter: Array, variances: Array) -> Array:
        """H Cx."""
        return filter * variances[self.slot] if self.inputs is None else filter @ self.inputs

    def predict(self, filter: Array, variances: Array, driven: Array | None = None) -> Array:
        """The modelled covariance."""
        covariance = (self.driven(filter, variances) if driven is None else driven) @ filter.T
        if self.inputs is not None and len(variances):
            covariance.flat[:: len(variances) + 1] += variances
        return covariance


class CovarianceTerm:
    """The deviance (P/2) |W^(1/2) (Cy - C) W^(1/2)|^2, with W = (reference + floor)^-1.

    With no floor and the fitted C as the reference, its minimum is that of the likelihood. The
    floor keeps it from leaning on directions of tiny variance, and brings no bias.
    """

    def __init__(self, data: Covariance, reference: Array, floor: Array) -> None:
        self.data, self.reference = data, reference
        self.root = np.linalg.cholesky(reference + floor)
        whitener = lapack.dtrtri(self.root, lower=True)[0]
        inverse = whitener.T @ whitener
        self.weight = np.sqrt(data.samples) * inverse
        kept = inverse @ reference
        # A start gives the reference only to about 1%, which a large fit would take for misfit.
        level = np.clip(np.vdot(inverse, data.outputs) / np.trace(kept), 1, 1 + START_ERROR)
        self.expected = float(level**2 * (np.trace(kept) ** 2 + np.vdot(kept, kept.T))) / 2
        self.dof = len(reference) * (len(reference) + 1) / 2

    def size(self, residual: Array) -> float:
        """The deviance of this residual."""
        half = self.weight @ residual
        return float(np.vdot(half, half.T)) / 2

    def residual(self, filter: Array, variances: Array) -> Array:
        return np.asarray(self.data.outputs - self.data.predict(filter, variances))

    def against_identity(self, variances: Array) -> tuple[Array, Array]:
        """What H has to explain, and what H = I would explain."""
        own, inputs, outputs = variances[self.data.slot], self.data.inputs, self.data.outputs
        if inputs is None:
            return outputs, np.diag(own)
        return outputs - np.diag(own) if len(own) else outputs, inputs

    def whiten(self, residual: Array) -> Array:
        """A matrix whose squared entries add up to the deviance."""
        half = solve_triangular(self.root, residual, lower=True)
        whole = solve_triangular(self.root, half.T, lower=True)
        return np.asarray(whole * (self.data.samples / 2) ** 0.5)

    def noise(self, rng: np.random.Generator) -> Array:
        """A residual that is white under the weights."""
        draw = self.root @ rng.standard_normal(self.root.shape) @ self.root.T
        return np.asarray((draw + draw.T) / np.sqrt(2 * self.data.samples))

    def evaluate(
        self, filter: Array, variances: Array, residual: Array | None = None
    ) -> tuple[float, Array, Array]:
        """The deviance and the scores in H and the variances, of the data or of `residual`."""
        driven = self.data.driven(filter, variances)
        if residual is None:
            residual = self.data.outputs - self.data.predict(filter, variances, driven)
        weighted = self.weight @ residual @ self.weight
        in_variances = np.zeros_like(variances)
        if self.data.inputs is None:
            in_variances[self.data.slot] = np.einsum("ia,ia->a", filter, weighted @ filter) / 2
        elif len(variances):
            in_variances[self.data.slot] = weighted.diagonal() / 2
        return float(np.vdot(residual, weighted)) / 2, weighted @ driven, in_variances

    def curvature(self, filter: Array, variances: Array, of_noise: bool) -> Curvature:
        """The information, or with `of_noise` the covariance of the score."""
        g = self.weight
        if of_noise:
            g = g @ self.reference @ g / np.sqrt(self.data.samples)
        driven = self.data.driven(filter, variances)
        v = driven.T @ g
        basis = filter if self.data.inputs is None else None
        return Curvature(g, v @ driven, v, self.data.slot, basis, driven)


@dataclass(frozen=True, eq=False)
class Regression:
    """A direct estimate of H, whose error has the covariance `noise` (x) `scatter`^-1."""

    slope: Array
    scatter: Array
    """The sum of x x' over the inputs, which need not have full rank."""
    rank: int
    noise: Array
    floor: Array
    """What is added to `noise` before it is inverted, since it is itself an estimate."""
    influences: Influences | None = None
    samples: float = 0
    """The residuals of paired samples that `noise` was estimated from."""
    loadings: Array | None = None
    """N x R: hidden causes that go with the inputs have added L L' to `noise`."""


class RegressionTerm:
    """The deviance tr(G D Q D'), with D = slope - H, G = (noise + floor)^-1 and Q the scatter."""

    def __init__(self, data: Regression) -> None:
        self.data = data
        self.weight = np.linalg.inv(data.noise + data.floor)
        self.expected = data.rank * float(np.vdot(self.weight, data.noise))
        self.dof = float(data.rank * len(data.noise))

    def size(self, residual: Array) -> float:
        """The deviance of this residual."""
        return float(np.vdot(self.weight @ residual, residual @ self.data.scatter))

    def residual(self, filter: Array, variances: Array) -> Array:
        return self.data.slope - filter

    def against_identity(self, variances: Array) -> tuple[Array, Array]:
        """What H has to explain, and what H = I would explain."""
        return self.data.slope, np.eye(len(self.data.slope))

    def whiten(self, residual: Array) -> Array:
        """A matrix whose squared entries add up to the deviance."""
        left, right = self._roots
        return np.asarray(solve_triangular(left, residual, lower=True) @ self.data.scatter @ right)

    def noise(self, rng: np.random.Generator) -> Array:
        """A residual that is white under the weights."""
        left, right = self._roots
        return np.asarray(left @ rng.standard_normal((len(left), right.shape[1])) @ right.T)

    @cached_property
    def _roots(self) -> tuple[Array, Array]:
        values, vectors = np.linalg.eigh(self.data.scatter)
        real = slice(len(values) - self.data.rank, None)
        left = np.linalg.cholesky(self.data.noise + self.data.floor)
        return left, vectors[:, real] / np.sqrt(values[real])

    def evaluate(
        self, filter: Array, variances: Array, residual: Array | None = None
    ) -> tuple[float, Array, Array]:
        """The deviance and the scores in H and the variances, of the data or of `residual`."""
        residual = self.data.slope - filter if residual is None else residual
        score = self.weight @ residual @ self.data.scatter
        return float(np.vdot(residual, score)), score, np.zeros_like(variances)

    def curvature(self, filter: Array, variances: Array, of_noise: bool) -> Curvature:
        """The information, or with `of_noise` the covariance of the score."""
        level = self.expected / self.dof if of_noise else 1.0  # Its shape is noise + floor.
        return Curvature(level * self.weight, self.data.scatter)


Term = CovarianceTerm | RegressionTerm


def overdispersion(term: Term) -> float:
    """How much more the blocks of rows vary than independent Gaussian samples would: at least 1."""
    if term.data.influences is None:
        return 1.0
    return max(1.0, sum(map(term.size, term.data.influences())) / term.expected)
