"""What a problem says about H, whatever the experiment, in the form that the joint fit takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphshift.aliases import Array
from graphshift.filter import FilterFit
from graphshift.model.noise_level import MAX_OVERDISPERSION, NoiseLevel
from graphshift.model.objective import COARSE, Objective, covariance_terms
from graphshift.model.parameters import Model
from graphshift.model.terms import Covariance, Regression, RegressionTerm


@dataclass(frozen=True, kw_only=True, eq=False)
class MomentConditions:
    """The data and a first estimate of H, with every node in common units."""

    units: Array
    covariances: Sequence[Covariance] = ()
    regressions: Sequence[Regression] = ()
    guesses: Sequence[Array]
    """Estimates of H that assume no structure, the best first."""
    sketch: Array | None = None
    """Rough weights, where the experiment gives them before it gives H."""
    variances: Array
    """Where the model's variances start."""
    noise: NoiseLevel = field(default_factory=NoiseLevel)
    suspects: str = ""
    """What to look into when no network fits."""
    sign_fixed: bool = False
    unit_gain: bool = False
    """H was given as it stands, so where self-loops leave its gain open, that is 1."""
    is_transition: bool = False
    """H takes the nodes from one step to the next, so its entries are effects as they stand."""
    first_fit: FilterFit | None = None

    def objective(self, shrinkage: float, model: Model | None = None) -> Objective:
        """The deviance, weighted by what `model` predicts, or else by what was measured."""
        terms = covariance_terms(self.covariances, shrinkage, model)
        return Objective([*terms, *map(RegressionTerm, self.regressions)], self.noise)

    @property
    def contradictory(self) -> bool:
        """Whether no filter at all, sparse or not, fits every process."""
        return self.noise.overdispersion() > MAX_OVERDISPERSION

    @cached_property
    def coarse(self) -> Objective:
        return self.objective(COARSE)

    @cached_property
    def error_shape(self) -> tuple[Array, Array]:
        """(A, B) such that the error of a guess has roughly the covariance A (x) B."""
        if not self.covariances:
            return self.regressions[0].noise, np.linalg.pinv(self.regressions[0].scatter)
        outputs = np.mean([c.outputs / np.trace(c.outputs) for c in self.covariances], axis=0)
        return outputs, np.eye(len(outputs))

    @property
    def least_noise(self) -> float:
        """The least factor on the error that `error_shape` gives; 0 where that is only a shape."""
        return 0.0 if self.covariances else float(np.sqrt(self.noise.least))

    def in_user_units(self, matrix: Array) -> Array:
        return self.units[:, None] * matrix / self.units

    def in_common_units(self, matrix: Array) -> Array:
        return matrix / self.units[:, None] * self.units
