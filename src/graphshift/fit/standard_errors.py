"""How well the data measure each weight."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphshift.aliases import Array
from graphshift.fit.assembly import apply, assemble, is_large
from graphshift.fit.information import Factor, divide, information
from graphshift.model.objective import Objective
from graphshift.model.parameters import Model

TINY = np.finfo(float).tiny
LOOSE = 0.1  # Of the median weight: a smaller error leaves no room to slide.
RUNAWAY = 2.0  # Times the weight that nine edges in ten stay under.
SLIDING = 12.0  # The largest error over the median: under 10 in sound fits, over 17 in slid ones.


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """Of each link of a model, with the overall scale of S held. Each is computed when asked for.

    I is the information, and J the covariance of the scores.
    """

    model: Model
    objective: Objective
    dispersion: float
    known: list[Factor] = field(default_factory=list)
    """The factors of I, if the fit has left them."""

    @cached_property
    def _factors(self) -> list[Factor]:
        model = self.model
        return self.known or information(model, self.objective.curvatures(model)).solver().factors

    def step(self, score: Array) -> Array:
        """I^-1 score: the change of the parameters that a score asks for, block by block."""
        return divide(self._factors, divide(self._factors, score, "T"), "N")

    @cached_property
    def _nominal(self) -> Array:
        """From dispersion diag(I^-1). The shrinkage in the weights makes that too cautious."""
        variances = np.concatenate([factor.variances() for factor in self._factors])
        return np.asarray(np.sqrt(self.dispersion * variances[self.model.first_link :]))

    @property
    def nominal_z_score(self) -> Array:
        return np.asarray(np.abs(self.model.weights) / self._nominal.clip(min=TINY))

    @property
    def z_score(self) -> Array:
        return np.asarray(np.abs(self.model.weights) / self.std_error.clip(min=TINY))

    @property
    def slides(self) -> bool:
        """Whether some weights are all but open, so that the fit may lie far from the truth.

        Where paths outweigh edges, H hardly changes if the edges into a node grow as those out of
        it shrink.
        """
        if self.model.family.order < 2 or not len(self.model.weights):
            return False
        sizes, worst = np.abs(self.model.weights), self._nominal.max()
        has_slid = sizes.max() > RUNAWAY * np.quantile(sizes, 0.9)
        may_slide = worst > LOOSE * np.median(sizes)
        return bool(worst > SLIDING * np.median(self._nominal) and (has_slid or may_slide))

    @cached_property
    def std_error(self) -> Array:
        """The roots of the sandwich, dispersion diag(I^-1 J I^-1) (White, 1982).

        It stays within about a tenth of a multiple of the nominal error. In a large model that
        multiple is all that is found: u' J u / u' I u, for a random u (Hutchinson, 1989).
        """
        model, lead = self.model, self.model.first_link
        curvatures = self.objective.curvatures(model, of_noise=True)
        if not is_large(len(model.weights)):
            (meat,) = assemble(model, curvatures, [np.arange(len(model.weights))])
            rows = self._factors[0].inverse()[lead:]
            variances = np.abs(np.einsum("ij,ij->i", rows @ meat, rows))
            return np.asarray(np.sqrt(self.dispersion * variances))
        signs = np.random.default_rng(0).choice([-1, 1], len(model.weights))
        score = np.r_[np.zeros(lead), signs / self._nominal]
        step = self.step(score)
        noisy = model.vjp(*apply(curvatures, *model.jvp(step)))
        return np.asarray(self._nominal * np.sqrt(step @ noisy / (step @ score)))
