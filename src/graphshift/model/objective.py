"""The objective of the joint fit: the sum of the terms, under one choice of weights."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import numpy as np

from graphshift.aliases import Array
from graphshift.model.noise_level import NoiseLevel
from graphshift.model.parameters import Model
from graphshift.model.terms import Covariance, CovarianceTerm, Curvature, Term

COARSE = 0.3  # The shrinkage for a rough model: it gives a wide basin.
FINE = 0.003  # The shrinkage for a good model: far more precise, yet above a rounding to 4 digits.
NEAR = 2.0  # A model is good once its deviance is under this many times chance.
FAR_BELOW = 1e10  # A direction this much quieter than the median node was not measured.
ROUNDING = 1e-14  # The relative error of a covariance that was formed in double precision.


@dataclass(frozen=True, eq=False)
class Point:
    """A model with its deviance, and its scores in H and in the variances."""

    model: Model
    deviance: float
    in_filter: Array
    in_variances: Array

    @property
    def score(self) -> Array:
        return self.model.vjp(self.in_filter, self.in_variances)


class Objective:
    """The deviance of models, with weights that stay fixed so that models can be compared."""

    def __init__(self, terms: Sequence[Term], level: NoiseLevel) -> None:
        self.terms, self.level = terms, level
        self.expected = sum(term.expected for term in terms)
        self.dof = sum(term.dof for term in terms)

    @property
    def loadings(self) -> Array | None:
        """N x R: of the hidden causes that the weights allow for."""
        return next((t.data.loadings for t in self.terms if t.data.loadings is not None), None)

    def at(self, filter: Array, variances: Array) -> tuple[float, Array, Array]:
        """The deviance, infinite if it overflows, and the scores in H and in the variances."""
        deviance, in_filter, in_variances = _total(
            term.evaluate(filter, variances) for term in self.terms
        )
        return abs(deviance) if deviance < np.inf else np.inf, in_filter, in_variances

    def evaluate(self, model: Model) -> Point:
        """A model whose filter does not exist has an infinite deviance."""
        try:
            return Point(model, *self.at(model.filter, model.variances))
        except np.linalg.LinAlgError:
            return Point(model, np.inf, 0 * model.shift, 0 * model.variances)

    def misfit(self, model: Model) -> float:
        """The `ratio` of a model, without the cost of its scores."""
        with suppress(np.linalg.LinAlgError):
            sizes = (term.size(term.residual(model.filter, model.variances)) for term in self.terms)
            if (deviance := abs(sum(sizes))) < np.inf:
                return self.ratio(model, deviance)
        return np.inf

    def scores(self, model: Model, residuals: Iterable[tuple[Term, Array]]) -> tuple[Array, Array]:
        """The scores in H and in the variances that these residuals would give."""
        parts = (term.evaluate(model.filter, model.variances, own) for term, own in residuals)
        return _total(parts)[1:]

    def noise(self, model: Model, rng: np.random.Generator) -> tuple[Array, Array]:
        """A draw of the scores whose covariance is the information."""
        return self.scores(model, ((term, term.noise(rng)) for term in self.terms))

    def curvatures(self, model: Model, of_noise: bool = False) -> list[Curvature]:
        return [term.curvature(model.filter, model.variances, of_noise) for term in self.terms]

    def spare_dof(self, model: Model) -> float:
        """The degrees of freedom that the model leaves; the scale of S is not a parameter."""
        return max(self.dof - (model.first_link + len(model.weights) - 1), 1.0)

    def ratio(self, model: Model, deviance: float) -> float:
        """The deviance as a multiple of what sampling alone would leave."""
        return deviance / (self.expected * self.spare_dof(model) / self.dof)

    def misfits(self, point: Point) -> bool:
        """Whether the dispersion is three standard errors above the least that it can be.

        Weights from P measured samples also shrink H by about N / P, and the expected deviance.
        """
        counts = [term.data.samples for term in self.terms if isinstance(term, CovarianceTerm)]
        shrunk = len(point.in_filter) / min(counts, default=np.inf)
        chance = 1 + 3 * np.sqrt(2 / self.spare_dof(point.model)) + shrunk
        return bool(self.ratio(point.model, point.deviance) > self.level.least * chance)

    def dispersion(self, model: Model, deviance: float) -> float:
        """The factor on every nominal variance: what the model cannot explain counts as noise."""
        return max(self.ratio(model, deviance), self.level.least)


def _total(parts: Iterable[tuple[float, Array, Array]]) -> tuple[float, Array, Array]:
    return reduce(lambda a, b: (a[0] + b[0], a[1] + b[1], a[2] + b[2]), parts)


def covariance_terms(
    covariances: Sequence[Covariance], shrinkage: float, model: Model | None = None
) -> list[CovarianceTerm]:
    """Terms weighted by the covariances that `model` predicts, or else by the measured ones.

    Each is shrunk towards the pooled covariance, which covers the directions that one process
    barely excites, plus its median eigenvalue times I, which covers those that H damps.
    """
    if not covariances:
        return []
    references = [_reference(data, model) for data in covariances]
    powers = [np.trace(data.outputs) for data in covariances]
    pooled = np.mean([c / power for c, power in zip(references, powers, strict=True)], axis=0)
    values = np.linalg.eigvalsh(pooled)
    typical = np.median(
        values[values > min(ROUNDING * values[-1], np.median(pooled.diagonal()) / FAR_BELOW)]
    )
    shape = shrinkage * (pooled + typical * np.eye(len(pooled)))
    if (loadings := covariances[0].loadings) is not None:
        hidden = loadings @ loadings.T
        references = [c + power * hidden for c, power in zip(references, powers, strict=True)]
    rounding = ROUNDING * len(pooled) * np.diag(pooled.diagonal() + np.median(pooled.diagonal()))
    return [
        CovarianceTerm(data, reference, power * (shape + np.sqrt(data.samples) * rounding))
        for data, reference, power in zip(covariances, references, powers, strict=True)
    ]


def _reference(data: Covariance, model: Model | None) -> Array:
    """A fitted variance may dip below zero, but a weight must not. Nor may a model shrink its own
    residuals by being twice as loud as the data, which no sampling error explains."""
    if model is None:
        return data.outputs
    predicted = data.predict(model.filter, model.variances.clip(min=0))
    return predicted if np.trace(predicted) < NEAR * np.trace(data.outputs) else data.outputs
