"""Take a start to a finished fit, test it, and compare it with another."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from graphshift.estimate import FitTest
from graphshift.fit.faults import REFRESHES, refreshed
from graphshift.fit.information import link_blocks
from graphshift.fit.levenberg_marquardt import Minimum, Stop, refit
from graphshift.fit.noise import TOLERATED, whiteness
from graphshift.fit.selection import STEADY, bic_lead, edge_cut, is_steady, revise
from graphshift.fit.standard_errors import StandardErrors
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.noise_level import MAX_OVERDISPERSION, NoiseSource
from graphshift.model.objective import COARSE, FINE, NEAR, Objective, Point
from graphshift.model.parameters import Model
from graphshift.model.settings import Settings

SLACK = 1.25  # An overdispersion that a replica measured may be off by this factor.
LEVEL = 1e-4  # A right model fails the test this rarely.
MAX_ROUNDS = 12  # Of selection. A start in the right basin needs two or three.
FITTED = 1.1  # Times chance: a start that leaves less needs no fit under coarse weights.
PROMISING = 0.75  # A far model is given up when a round leaves more than this share of its misfit.


@dataclass(frozen=True, eq=False)
class Fit:
    """A model at its minimum, under the weights that it was fitted with."""

    point: Point
    objective: Objective
    test: FitTest
    cut: float
    """The squared z-score that each link had to reach."""
    stop: Stop = Stop.CONVERGED
    """Why the selection of its links ended."""

    @property
    def model(self) -> Model:
        return self.point.model

    @property
    def dispersion(self) -> float:
        return self.objective.dispersion(self.model, self.point.deviance)

    @cached_property
    def errors(self) -> StandardErrors:
        factors = self.point.factors if isinstance(self.point, Minimum) else []
        return StandardErrors(self.model, self.objective, self.dispersion, factors)

    def lead_over(self, other: "Fit") -> float:
        """By how many links' worth of deviance this fit is the better: a difference of BICs."""
        if self.test.passed != other.test.passed:
            return np.inf if self.test.passed else -np.inf
        return bic_lead(self.point, self.objective.evaluate(other.model), self.objective, self.cut)


def fit_test(point: Point, objective: Objective, moments: MomentConditions) -> FitTest:
    """Is the deviance within chance, or at least within what a free H leaves too?

    Where nothing tells the size of the noise, the residuals must vanish or look like noise.
    """
    ratio, dof = objective.ratio(point.model, point.deviance), objective.spare_dof(point.model)

    def against(noise: float) -> FitTest:
        p_value = float(chdtrc(dof, dof * ratio / (TOLERATED * noise))) if ratio < np.inf else 0.0
        return FitTest(ratio, p_value, p_value > LEVEL)

    nominal, level = against(1.0), moments.noise
    if nominal.passed or ratio == np.inf or (level.counted and ratio > MAX_OVERDISPERSION):
        return nominal
    if level.source is NoiseSource.RESIDUALS:
        p_value = 1.0 if ratio < level.rounding else whiteness(point.model, objective)
        return FitTest(1.0 if p_value > LEVEL else ratio, p_value, p_value > LEVEL)
    if level.counted and level.overdispersion() < SLACK:
        return nominal
    return against(SLACK * level.overdispersion())


def refine(
    start: Model, moments: MomentConditions, settings: Settings, tick: Callable[[], None]
) -> Fit:
    """Select and fit under coarse weights and, once that comes near the data, under fine ones."""

    def near(point: Point, objective: Objective) -> bool:
        ratio = objective.ratio(point.model, point.deviance)
        return ratio < NEAR or fit_test(point, objective, moments).passed

    def select(point: Point, objective: Objective, until_near: bool = False) -> Fit:
        stop, probe = Stop.STEP_LIMIT, until_near
        for _ in range(MAX_ROUNDS):
            if point.deviance == np.inf or (until_near and near(point, objective)):
                stop = Stop.STALLED if point.deviance == np.inf else Stop.CONVERGED
                break
            before, point = point, revise(point, objective, settings, tick, probe)
            if not probe and objective.misfits(point):  # Only then is the costly ranking worth it.
                probe = True
                continue
            if _is_final(before.model, point.model):
                stop = Stop.CONVERGED
                break
            if point.deviance > PROMISING * before.deviance and not near(point, objective):
                stop = Stop.STALLED
                break
        cut = edge_cut(objective, point.model, settings.false_edge_risk)
        return Fit(point, objective, fit_test(point, objective, moments), cut, stop)

    def reweighted(shrinkage: float, model: Model) -> Fit:
        """The weights, and any fault, are those of the model: fit again while they move."""
        own, misfit = moments, np.inf
        for _ in range(REFRESHES):
            own = refreshed(own, model, shrinkage)
            objective = own.objective(shrinkage, model)
            fit = select(objective.evaluate(model), objective)
            is_level = own is moments or fit.test.misfit > (1 - STEADY) * misfit
            if is_level and is_steady(model.filter, fit.model.filter):
                break
            model, misfit = fit.model, fit.test.misfit
        return fit

    if not moments.coarse.misfit(start) < FITTED:
        point = moments.coarse.evaluate(start)
        if point.deviance < np.inf:
            point = refit(point, moments.coarse, tick)
        coarse = select(point, moments.coarse, until_near=True)
        if not near(coarse.point, moments.coarse):
            return coarse
        start = coarse.model
    if len(link_blocks(start)) > 1:  # Fine weights tie the blocks too tightly for CG.
        return reweighted(COARSE, start)
    fine = reweighted(FINE, start)
    # Inputs that were rounded or are slightly off can mislead the fine weights alone.
    return fine if fine.test.passed else reweighted(COARSE, start)


def _is_final(before: Model, after: Model) -> bool:
    """Whether a round added nothing, and dropped so little that the next would test the same."""
    if before.blocks[:-1] != after.blocks[:-1] or (after.support & ~before.support).any():
        return False
    return before.blocks == after.blocks or is_steady(before.shift, after.shift)
