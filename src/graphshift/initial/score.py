"""The start score: how well a sparse matrix, through some filter, explains an estimate of H."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.initial.commutator import Preconditioner
from graphshift.limits import MAX_ORDER
from graphshift.model.families import Family, Heat, Iir, Polynomial, powers
from graphshift.model.parameters import Model, model_of
from graphshift.model.settings import Settings
from graphshift.model.space import Space

FAINT = 0.08  # Entries of a search's answer below this share of its typical entry are dropped.
DIVERGED = 1e30  # The powers of a larger weight would overflow when they are squared.
WORTH_AN_ORDER = 0.6  # Each further coefficient must leave less than this share of the misfit.


@dataclass(frozen=True, eq=False)
class Start:
    """A rough model, and its score: lower is better."""

    model: Model
    score: float

    @property
    def links(self) -> int:
        return len(self.model.weights)


@dataclass(frozen=True, eq=False)
class Target:
    """An N x N estimate of H, and the models that are allowed to explain it."""

    filter: Array
    space: Space
    settings: Settings
    variances: Array

    @cached_property
    def preconditioner(self) -> Preconditioner:
        return Preconditioner(self.filter)

    def allows(self, family: type[Family]) -> bool:
        return self.settings.filter_family in ("auto", family.name)

    def score(self, model: Model) -> float:
        """|L (f(S) - H) R|^2 / |L H R|^2 + (links / N^2)^2 / 2, with H less its median diagonal."""
        charge = (len(model.weights) / self.filter.size) ** 2 / 2
        with suppress(np.linalg.LinAlgError):
            if np.isfinite(left := self.preconditioner.share(model.filter - self.filter)):
                return left + charge
        return np.inf

    def start(self, family: Family, weights: Array) -> Start:
        model = model_of(self.space, family, weights.astype(float), self.variances)
        return Start(model, self.score(model))

    def starts(self, weights: Array) -> list[Start]:
        """For each allowed family, the start on these N x N weights; the best first."""
        if not 0 < np.abs(shift := self.space.matrix(weights)).max() < DIVERGED:
            return []
        h, order = self.filter, self.settings.order
        fits = self.preconditioner.regressions(powers(shift, MAX_ORDER), h)
        families: list[Family] = []
        if self.allows(Iir):
            both = np.array([h, shift @ h]).reshape(2, -1).T
            families.append(Iir(np.linalg.lstsq(both, np.eye(len(h)).ravel())[0]))
        if self.allows(Heat) and (c := fits[-1][0])[0]:
            families.append(Heat(np.array([c[0], c[1] / c[0]])))
        if self.allows(Polynomial):
            order = order or min(range(1, len(fits)), key=lambda k: fits[k][1] / WORTH_AN_ORDER**k)
            families.append(Polynomial(fits[order][0]))
        return sorted((self.start(family, weights) for family in families), key=lambda s: s.score)

    def linear(self, family: type[Family], matrix: Array, links: Mask) -> Start:
        """The start with c[0] I + c[1] S = `matrix` on these links; for heat, log c[0]."""
        off_diagonal = np.where(links, matrix, 0) - np.diag(links.diagonal() * matrix.diagonal())
        diagonal = matrix.diagonal() + self.space.balanced * off_diagonal.sum(axis=1)
        own = np.sort(diagonal)[len(diagonal) // 2]
        other = float(np.sign(off_diagonal.sum()) * np.abs(off_diagonal).max()) or 1.0
        weights = (off_diagonal + np.diag((diagonal - own) * links.diagonal())) / other
        own = np.exp(own) if family is Heat else own
        return self.start(family(np.array([own, other])), weights)

    def thinned(self, start: Start, links: int) -> Start:
        """The start with at most so many links: its strongest."""
        if start.links <= links:
            return start
        weights = start.model.weights
        kept = np.abs(weights) > np.sort(np.abs(weights))[-links - 1]
        return self.start(start.model.family, start.model.spread(weights * kept))


def trimmed(found: Array) -> Array:
    """Drop the entries far below the one at which half of the total size is reached.

    What the self-loops have in common belongs to the filter's coefficients.
    """
    found = found - np.sort(found.diagonal())[len(found) // 4] * np.eye(len(found))
    sizes = np.sort(np.abs(found[found != 0]))
    if not len(sizes):
        return np.asarray(found, dtype=float)
    typical = sizes[np.searchsorted(np.cumsum(sizes), sizes.sum() / 2)]
    return np.asarray(np.where(np.abs(found) > FAINT * typical, found / typical, 0), dtype=float)
