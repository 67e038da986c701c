"""The search under independent inputs: starts, reversals, noise and hidden causes."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import chdtri

from graphshift.aliases import Mask
from graphshift.fit.reversals import doubted, reversed_link
from graphshift.fit.structure import Fitter
from graphshift.initial.structures import (
    acyclic_weights,
    causes,
    first_weights,
    structure_of,
    with_noise,
)
from graphshift.model.structure import Point, Structure, evaluate

TIE = 9.2  # Twice the log of the odds, 100 to 1, by which a direction must lead to be claimed.
RIVAL = 4.0  # In links' worth of deviance: a structure that trails by more has no bearing.
PASSES = 4  # Over all the links: few reversals are left after the second.
TEMPERINGS = 4  # The dispersion and the links settle in two or three.
CHANCE = 1e-3  # How often a true model fails the fit test.
PRIOR_DOF = 4  # Draws a dispersion that few numbers measure towards 1.
FINEST = 1e-9  # The least dispersion of covariances without a count: their rounding.
STEADY = 1.3  # A dispersion that changes by a smaller factor has settled.
MAX_HIDDEN = 8
SPARE_WORK = 2e10  # Multiplications, about a second's, for the moves that seldom pay.


@dataclass(eq=False)
class Search:
    """Keeps the best structure, and the total and the edges of each rival that it met."""

    fitter: Fitter
    best: Point
    rivals: list[tuple[float, Mask]] = field(default_factory=list)
    dispersion: float = 1.0
    """By which the sample counts were divided."""
    limit: float = np.inf
    """Of the work on moves that are not needed to grade the best structure."""

    @property
    def dof(self) -> float:
        structure, (count, n, _) = self.best.structure, self.fitter.data.covariances.shape
        free = structure.support.sum() + structure.variances.size + (structure.noise is not None)
        return float(max(count * n * (n + 1) / 2 - free, 1))

    @property
    def fits(self) -> bool:
        return bool(self.best.misfit < chdtri(self.dof, CHANCE))

    @property
    def spare(self) -> bool:
        return self.fitter.work < self.limit

    def offer(self, point: Point | None) -> bool:
        """True if it is clearly better than the best so far."""
        if point is None:
            return False
        total, n = self.fitter.total(point), len(self.fitter.allowed)
        lead = self.fitter.total(self.best) - total
        if lead > -RIVAL * self.fitter.bar:
            self.rivals.append((total, point.structure.support[:n, :n]))
        if lead > 0:
            self.best = point
        return lead > 1

    def attempt(self, structure: Structure, *, polish: bool = False) -> bool:
        """Descend from there. True if that leads to a better structure."""
        point = self.fitter.evaluate(structure)
        if point is None:
            return False
        own = replace(self, best=self.fitter.descend(point))
        if polish and not np.array_equal(own.best.structure.support, self.best.structure.support):
            own.polish()
        return self.offer(own.best)

    def survey(self) -> bool:
        """Reverse each link, and walk on through the ties. True if that found a better one."""
        fitter, n = self.fitter, len(self.fitter.allowed)
        improved, unsettled = False, np.ones((n, n), dtype=bool)
        for link, loss in doubted(fitter, self.best, unsettled):
            stack = [(self.best, link)] if loss < fitter.bar or self.spare else []
            while stack:
                point, (i, j) = stack.pop()
                if not (unsettled[i, j] and point.structure.support[i, j]):
                    continue
                other = reversed_link(fitter, point, i, j)
                if self.offer(other):
                    improved = True
                    break
                if other and fitter.total(other) < fitter.total(self.best) + TIE:
                    unsettled[i, j] = unsettled[j, i] = False
                    near = np.isin(np.arange(n), [i, j])
                    found = doubted(fitter, other, unsettled & (near | near[:, None]))
                    stack += [(other, link) for link, loss in found if loss < fitter.bar]
        return improved

    def polish(self) -> None:
        for _ in range(PASSES):
            if not self.survey():
                break
            self.offer(self.fitter.descend(self.best))
            if not self.spare:
                break

    def add_blocks(self) -> None:
        """Switch sensor noise and hidden causes on, if the data demand them."""
        data, n = self.fitter.data, len(self.fitter.allowed)
        if self.best.structure.noise is None and self.best.structure.support.any():
            self.attempt(with_noise(self.best.structure, data))
        while len(self.best.structure.weights) < n + MAX_HIDDEN and self.spare:
            if not any(map(self.attempt, causes(self.best, data))):
                break

    def temper(self) -> bool:
        """Count the samples as so few that the misfit is within chance. True if that mattered."""
        fitter, data = self.fitter, self.fitter.data
        prior = PRIOR_DOF * data.counted
        misfit = self.best.misfit * self.dispersion
        dispersion = max((misfit + prior) / (self.dof + prior), 1 if data.counted else FINEST)
        if data.counted and misfit < chdtri(self.dof, CHANCE):
            dispersion = 1
        factor = dispersion / self.dispersion
        shape = max(factor, self.best.shape_misfit)
        if max(shape, 1 / factor) < STEADY:
            return False
        counts = data.counts / factor
        fitter.data = replace(data, counts=counts, shape_count=data.shape_count / shape)
        self.best, self.rivals = evaluate(self.best.structure, fitter.data), []
        self.dispersion = dispersion
        self.offer(fitter.descend(self.best))
        return True


def search(fitter: Fitter) -> Search:
    """The best structure from every start, with the blocks and the dispersion that it needs."""
    known = fitter.allowed, fitter.required
    acyclic = acyclic_weights(fitter.data, fitter.allowed, fitter.bar, fitter.tick)
    fitter.data = data = fitter.data.calibrated(np.eye(len(acyclic)) - acyclic)
    starts = [
        structure_of(w, data, *known)
        for w in first_weights(data, acyclic, fitter.allowed, fitter.bar)
    ]
    found = Search(fitter, evaluate(structure_of(0 * acyclic, data, *known), data))
    found.attempt(starts[0])
    found.limit = 3 * fitter.work + SPARE_WORK
    for start in starts[1:]:
        if found.spare:
            found.attempt(start)
    found.add_blocks()
    for _ in range(TEMPERINGS):
        if not found.temper():
            break
    found.limit = max(found.limit, fitter.work + SPARE_WORK)
    found.add_blocks()
    found.polish()
    for start in starts:
        if found.spare:
            noisy = found.best.structure.noise is not None
            found.attempt(with_noise(start, data) if noisy else start, polish=True)
    if found.temper():
        found.polish()
    return found
