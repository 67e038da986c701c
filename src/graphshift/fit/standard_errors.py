"""How well the data measure each weight."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphshift.aliases import Array
from graphshift.fit.assembly import assemble, precision_for
from graphshift.fit.information import information, invert, link_blocks, scaled
from graphshift.model.objective import Objective
from graphshift.model.parameters import Model

TINY = np.finfo(float).tiny
LOOSE = 0.1  # Of the median weight: a smaller error leaves no room to slide.
RUNAWAY = 2.0  # Times the weight that nine edges in ten stay under.
SLIDING = 12.0  # The largest error over the median: under 10 in sound fits, over 17 in slid ones.
SLAB = 1024  # Columns of the sandwich formed at a time, to bound its memory.


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """Of each link of a model, with the overall scale of S held. Each is computed when asked for.

    I is the information, and J the covariance of the scores.
    """

    model: Model
    objective: Objective
    dispersion: float

    @cached_property
    def _inverses(self) -> list[Array]:
        factors = information(self.model, self.objective.curvatures(self.model)).solver().factors
        return [invert(factors.pop(0)) for _ in range(len(factors))]

    def step(self, score: Array) -> Array:
        """I^-1 score: the change of the parameters that a score asks for, block by block."""
        parts = np.split(score, np.cumsum([len(inverse) for inverse in self._inverses])[:-1])
        return np.concatenate([a @ b for a, b in zip(self._inverses, parts, strict=True)])

    @property
    def _nominal(self) -> Array:
        """From dispersion diag(I^-1). The shrinkage in the weights makes that too cautious."""
        variances = np.concatenate([inverse.diagonal() for inverse in self._inverses])
        return np.asarray(np.sqrt(self.dispersion * variances[self.model.first_link :]))

    @property
    def nominal_z_score(self) -> Array:
        return self._z_score(self._nominal)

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
        """The roots of the sandwich, dispersion diag(I^-1 J I^-1) (White, 1982)."""
        model, inverses, variances = self.model, self._inverses, []
        pieces = link_blocks(model)
        meats = assemble(model, self.objective.curvatures(model, of_noise=True), pieces)
        for links, inverse in zip(pieces, inverses, strict=True):
            scale, dtype = np.sqrt(np.abs(meats[0].diagonal())), precision_for(len(inverse))
            meat = scaled(meats.pop(0), 1 / np.where(scale, scale, np.inf), dtype)
            for first in range(len(meat) - len(links), len(meat), SLAB):
                rows: Array = (inverse[first : first + SLAB] * scale).astype(dtype)
                variances.append(np.einsum("ij,ij->i", rows @ meat, rows))
        return np.asarray(np.sqrt(self.dispersion * np.abs(np.concatenate([*variances, []]))))

    @property
    def z_score(self) -> Array:
        return self._z_score(self.std_error)

    def _z_score(self, error: Array) -> Array:
        return np.asarray(np.abs(self.model.weights) / error.clip(min=TINY))
