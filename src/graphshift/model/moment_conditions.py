"""What a problem says about H, whatever the experiment, in the form that the joint fit takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphshift.aliases import Array
from graphshift.filter import FilterFit
from graphshift.model.objective import COARSE, Objective, covariance_terms
from graphshift.model.parameters import Model
from graphshift.model.terms import Covariance, Regression, RegressionTerm

MAX_ALLOWANCE = 10.0  # Processes that disagree more than this are not merely noisy.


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
    least_dispersion: float = 1.0
    """1 when the sample counts tell the noise level; less when the fit must."""
    allowance: Callable[[], float | None] = lambda: 1.0
    """The misfit that a free H leaves, as a multiple of the nominal; None if it leaves none."""
    negligible: float = 0.0
    """A misfit up to this may be mere rounding, in data that came with no sample count."""
    suspects: str = ""
    """What to look into when no network fits."""
    sign_fixed: bool = False
    first_fit: FilterFit | None = None

    def misfit(self, floor: float, model: Model | None = None) -> Objective:
        terms = covariance_terms(self.covariances, floor, model)
        return Objective([*terms, *map(RegressionTerm, self.regressions)], self.least_dispersion)

    @property
    def contradictory(self) -> bool:
        """Whether no filter at all, sparse or not, fits every process."""
        return self.least_dispersion >= 1 and (self.allowance() or 1.0) > MAX_ALLOWANCE

    @cached_property
    def coarse(self) -> Objective:
        return self.misfit(COARSE)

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
        return 0.0 if self.covariances else float(np.sqrt(self.least_dispersion))

    def in_user_units(self, matrix: Array) -> Array:
        return self.units[:, None] * matrix / self.units

    def in_common_units(self, matrix: Array) -> Array:
        return matrix / self.units[:, None] * self.units
