"""The best structure so far under independent inputs, its rivals, and the moves from it."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import chdtri

from graphshift.aliases import Array, Mask
from graphshift.fit.reversals import reversal_losses, reversed_link
from graphshift.fit.structure import Fitter
from graphshift.model.prior import undoubted
from graphshift.model.structure import Point, Structure

TIE = 7.8  # Twice the log of the odds, 50 to 1, by which a direction must lead to be claimed.
RIVAL = 4.0  # In links' worth of deviance: a structure that trails by more has no bearing.
DOUBTED = 8.0  # In links' worth: a reversal is worth a try if the quadratic model loses less.
PASSES = 4  # Of reversals, and of tempering: each settles in two or three.
CHANCE = 1e-3  # How often a true model fails the fit test.
CLOSE = 0.025  # The root mean square error of approximation that doubles the doubt of a direction.
GROSS = 4.0  # The doubt at an RMSEA of 0.05, past which no fit is close (Browne and Cudeck, 1993).
SLIGHT = 1.03  # A misfit of this factor changes no edge, however surely many numbers show it.
LIGHT = 1e8  # With more work in one evaluation, only one start is tried, and limits are kept to.
HEAVY = 2e9  # With more work in one evaluation, no move is tried by itself.


@dataclass(eq=False)
class Search:
    """Keeps the best structure, and the total and the edges of each rival that it met."""

    fitter: Fitter
    best: Point
    rivals: list[tuple[float, Mask]] = field(default_factory=list)
    dispersion: float = 1.0
    """By which the sample counts were divided."""
    shape_dispersion: float = 1.0
    limit: float = np.inf
    """Of the work on moves that are not needed to grade the best structure."""
    surveyed: bool = False
    """Whether the rivals include the reversals that come near the best."""

    @property
    def dof(self) -> float:
        structure, (count, n, _) = self.best.structure, self.fitter.data.covariances.shape
        free = structure.support.sum() + count * n + bool(len(structure.noise))
        return float(max(count * n * (n + 1) / 2 - free, 1))

    @property
    def tolerated(self) -> float:
        return max(float(chdtri(self.dof, CHANCE)), SLIGHT * self.dof)

    @property
    def fits(self) -> bool:
        return bool(self.best.misfit < self.tolerated)

    @property
    def doubt(self) -> float:
        """How far the misfit calls the directions into question: 0 if there is none.

        Inputs of plain shapes, and pushes, answer for their own misfit. Other directions rest on
        fine points of the covariances, and count only as far as the fit is close (Steiger's RMSEA).
        """
        data, shapes, excess = self.fitter.data, self.best.shapes, max(self.dispersion - 1, 0)
        if shapes and shapes.contrast > self.fitter.prices.bar * len(data.units):
            own = max(shapes.misfit(data.precision) * self.shape_dispersion - 1, 0)
            excess = min(excess, own)
        if data.pushes is not None or not excess:
            return excess
        return float(excess / (data.counts.mean() * self.dispersion) / CLOSE**2)

    @property
    def is_gross(self) -> bool:
        """Whether the misfit is so large that links may stand for it, with no push to check."""
        return self.doubt > GROSS and self.fitter.data.pushes is None

    @property
    def tie(self) -> float:
        """The lead in deviance that is worth `TIE` under that doubt."""
        return 2 * undoubted(TIE / 2, self.doubt)

    @property
    def spare(self) -> bool:
        return self.fitter.work < self.limit and self.fitter.data.work < HEAVY

    @property
    def patient(self) -> bool:
        """Whether ties are still worth settling: always in a fit, since they are few."""
        return self.dispersion <= 1 or self.fitter.work < 2 * self.limit

    @property
    def light(self) -> bool:
        return self.fitter.data.work < LIGHT

    def offer(self, point: Point | None) -> bool:
        """True if it is clearly better than the best so far."""
        if point is None:
            return False
        total, n = self.fitter.total(point), len(self.fitter.data.units)
        lead = self.fitter.total(self.best) - total
        if lead > -max(RIVAL * self.fitter.prices.bar * self.dispersion, self.tie):
            self.rivals.append((total, point.structure.support[:n, :n]))
        if lead > 0:
            self.best = point
        return lead > 1

    def attempt(self, structure: Structure, *, polish: bool = False) -> bool:
        """Descend from there. True if that leads to a better structure."""
        point = self.fitter.evaluate(structure)
        if point is None:
            return False
        if not self.best.structure.support.any():  # Something to show, should the time run out.
            self.offer(point)
        own = replace(
            self, best=self.fitter.descend(point, until=np.inf if self.light else self.limit)
        )
        if polish and not np.array_equal(own.best.structure.support, self.best.structure.support):
            own.polish()
        return self.offer(own.best)

    def survey(self) -> bool:
        """Reverse each link, and walk on through the ties. True if that found a better one."""
        fitter, n, bar = self.fitter, len(self.fitter.data.units), self.fitter.prices.bar
        improved, unsettled = False, np.ones((n, n), dtype=bool)
        losses = reversal_losses(fitter, origin := self.best, unsettled)
        for link in _below(losses, DOUBTED * bar):
            is_affordable = self.spare or (losses[link] < bar and self.patient)
            # A tie may have become the best by round-off, and the losses are not its own.
            stack = [(self.best if improved else origin, link)] if is_affordable else []
            while stack:
                point, (i, j) = stack.pop()
                if not (unsettled[i, j] and point.structure.support[i, j]):
                    continue
                other = reversed_link(fitter, point, i, j)
                if self.offer(other):
                    improved = True
                    break
                if other and fitter.total(other) < fitter.total(self.best) + self.tie:
                    unsettled[i, j] = unsettled[j, i] = False
                    near = np.isin(np.arange(n), [i, j])
                    further = reversal_losses(fitter, other, unsettled & (near | near[:, None]))
                    stack += [(other, link) for link in _below(further, bar)]
        return improved

    def polish(self) -> None:
        worthwhile = self.light or (self.dispersion <= 1 and self.fitter.data.work < HEAVY)
        for _ in range(PASSES * worthwhile):
            improved, self.surveyed = self.survey(), True
            if not improved or not self.patient:
                break
            self.offer(self.fitter.descend(self.best))


def _below(losses: Array, most: float) -> list[tuple[int, int]]:
    """Those positions, by rising loss."""
    at = np.argwhere(losses < most)
    return [(i, j) for i, j in at[np.argsort(losses[losses < most])].tolist()]
