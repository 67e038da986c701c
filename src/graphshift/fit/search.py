"""The search under independent inputs: starts, reversals, noise, hidden causes and dispersion."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import chdtri

from graphshift.aliases import Array, Mask
from graphshift.errors import TimeLimitError
from graphshift.fit.reversals import reversal_losses, reversed_link
from graphshift.fit.structure import Fitter
from graphshift.initial.structures import first_weights, structure_of, with_causes, with_noise
from graphshift.model.structure import PRIOR_DOF, Point, Structure, evaluate

TIE = 7.8  # Twice the log of the odds, 50 to 1, by which a direction must lead to be claimed.
RIVAL = 4.0  # In links' worth of deviance: a structure that trails by more has no bearing.
DOUBTED = 8.0  # In links' worth: a reversal is worth a try if the quadratic model loses less.
PASSES = 4  # Of reversals, and of tempering: each settles in two or three.
CHANCE = 1e-3  # How often a true model fails the fit test.
FINEST = 1e-9  # The least dispersion of covariances without a count: their rounding.
STEADY = 1.3  # A dispersion, or the odds of a sign, that changes by a smaller factor has settled.
MUTUAL = 2.0  # In links, for each unit of excess dispersion: edges that cancel soak up misfit.
SLIGHT = 1.03  # A misfit of this factor changes no edge, however surely many numbers show it.
NEAR = 1.5  # Heavy tails alone may raise a misfit by this factor.
MAX_HIDDEN = 8
SPARE_WORK = 1e10  # Multiplications, about a second's, for the moves that seldom pay.
MISFIT_WORK = 2.5  # A search that finds no fit may take this many times the work of its first try.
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
    def spare(self) -> bool:
        return self.fitter.work < self.limit and self.fitter.data.work < HEAVY

    @property
    def is_plain(self) -> bool:
        """Whether the nodes are so nearly uncorrelated that there is nothing to search for."""
        data, prices = self.fitter.data, self.fitter.prices
        worth = data.counts.sum() * data.pooled**2 + 2 * prices.prior - prices.bar
        linked = prices.required.any() or (worth[prices.allowed] > 0).any()
        return data.counted and self.fits and data.pushes is None and not linked

    def offer(self, point: Point | None) -> bool:
        """True if it is clearly better than the best so far."""
        if point is None:
            return False
        total, n = self.fitter.total(point), len(self.fitter.data.units)
        lead = self.fitter.total(self.best) - total
        if lead > -RIVAL * self.fitter.prices.bar * self.dispersion:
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
        fitter, n, bar = self.fitter, len(self.fitter.data.units), self.fitter.prices.bar
        improved, unsettled = False, np.ones((n, n), dtype=bool)
        losses = reversal_losses(fitter, self.best, unsettled)
        for link in _below(losses, DOUBTED * bar):
            stack = [(self.best, link)] if losses[link] < bar or self.spare else []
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
                    further = reversal_losses(fitter, other, unsettled & (near | near[:, None]))
                    stack += [(other, link) for link in _below(further, bar)]
        return improved

    def polish(self) -> None:
        for _ in range(PASSES * (self.fitter.data.work < HEAVY)):
            improved, self.surveyed = self.survey(), True
            if not improved:
                break
            self.offer(self.fitter.descend(self.best))

    def add_blocks(self) -> None:
        """Switch sensor noise and hidden causes on, if the data demand them."""
        data, structure = self.fitter.data, self.best.structure
        wanted = data.work < HEAVY and (self.spare or not self.fits)
        if wanted and not len(structure.noise) and structure.support.any():
            self.attempt(with_noise(structure, data))
        structure = self.best.structure
        if wanted and not structure.uneven and (len(structure.noise) or not self.fits):
            noisy = structure if len(structure.noise) else with_noise(structure, data)
            self.attempt(replace(noisy, uneven=True))
        own = replace(self, rivals=[])
        for _ in range(len(data.units) + MAX_HIDDEN - len(structure.weights)):
            if not wanted or self.fitter.work > 2 * self.limit:
                break
            wider = with_causes(own.best, data, self.fitter.prices)
            wanted = any(
                own.attempt(start)
                for k, start in enumerate(wider)
                if self.spare or not (k or own.fits)
            )
        # Hidden causes could soak up part of any misfit, and true edges with it. So they must
        # remove most of it, or save links in a structure that about fits.
        near = own.best.misfit * max(self.dispersion, 1) < NEAR * own.tolerated
        saved = own.best.structure.support.sum() <= self.best.structure.support.sum()
        if own.best.misfit < self.best.misfit / 2 or (near and (saved or not self.fits)):
            self.rivals += own.rivals
            self.best = own.best

    def temper(self) -> bool:
        """Count the samples as so few that each misfit is within chance. True if that mattered.

        The shapes come first, since theirs bends the weights. Once set, a dispersion only falls:
        the links that it has cost are no noise.
        """
        fitter, data = self.fitter, self.fitter.data
        shape = self.best.shapes.misfit(data.precision) if self.best.shapes else 1
        shape = max(shape, self.dispersion / self.shape_dispersion)
        prior, misfit = PRIOR_DOF * data.counted, self.best.misfit * self.dispersion
        dispersion = max((misfit + prior) / (self.dof + prior), FINEST)
        if data.counted and misfit < self.tolerated:
            dispersion = 1
        factor = dispersion / self.dispersion
        if self.dispersion > 1 or (shape > STEADY and self.shape_dispersion == 1):
            factor = min(factor, 1)
        shape = max(shape, factor * self.dispersion / self.shape_dispersion)
        weights = self.best.structure.weights[: len(data.units), : len(data.units)]
        positive = float(np.sum(weights > 0) + 1) / (np.count_nonzero(weights) + 2)
        changes = np.log([shape, factor])
        if np.abs(changes).max() < np.log(STEADY) and abs(positive - fitter.prices.positive) < 0.15:
            return False
        fitter.prices = replace(
            fitter.prices, positive=positive, mutual=MUTUAL * max(self.dispersion * factor - 1, 0)
        )
        fitter.data = replace(
            data, counts=data.counts / factor, shape_count=data.shape_count / shape
        )
        self.best, self.rivals, self.surveyed = (
            evaluate(self.best.structure, fitter.data),
            [],
            False,
        )
        self.dispersion *= factor
        self.shape_dispersion *= shape
        self.offer(fitter.descend(self.best))
        return True

    def run(self) -> None:
        fitter, starts = self.fitter, []
        if self.is_plain:
            return
        for weights in first_weights(fitter.data, fitter.prices, fitter.tick):
            starts.append(structure_of(weights, fitter.data, fitter.prices))
            self.attempt(starts[-1])
            if len(starts) == 1:
                self.limit = fitter.work * (1 if self.fits else MISFIT_WORK) + SPARE_WORK
            if not self.spare or (self.fits and self.fitter.data.work > SPARE_WORK / 100):
                break
        self.add_blocks()
        for _ in range(PASSES):
            if not self.temper():
                break
            if self.spare and not self.fits:
                self.restart(starts, polish=False)
        if self.dispersion * self.shape_dispersion != 1:
            self.limit = max(self.limit, fitter.work + SPARE_WORK)
            self.add_blocks()
        self.polish()
        self.restart(starts, polish=True)
        if self.temper():
            self.polish()

    def restart(self, starts: list[Structure], *, polish: bool) -> None:
        """With sensor noise, where the best has it or there is a misfit that it may explain."""
        for start in starts:
            if self.spare:
                noisy = len(self.best.structure.noise) or not self.fits
                self.attempt(with_noise(start, self.fitter.data) if noisy else start, polish=polish)


def _below(losses: Array, most: float) -> list[tuple[int, int]]:
    """Those positions, by rising loss."""
    at = np.argwhere(losses < most)
    return [(i, j) for i, j in at[np.argsort(losses[losses < most])].tolist()]


def search(fitter: Fitter) -> Search:
    """The best structure; or, once the time is up, the best so far."""
    data = fitter.data
    found = Search(fitter, evaluate(structure_of(0 * data.pooled, data, fitter.prices), data))
    with suppress(TimeLimitError):
        found.run()
    return found
