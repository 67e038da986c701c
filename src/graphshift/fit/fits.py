"""Take a start to a finished fit, test it, and compare it with another."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from graphshift.estimate import FitTest
from graphshift.fit.faults import REFRESHES, refreshed
from graphshift.fit.information import link_blocks
from graphshift.fit.levenberg_marquardt import refit
from graphshift.fit.noise import whiteness
from graphshift.fit.selection import bic_lead, edge_cut, revise
from graphshift.fit.standard_errors import StandardErrors
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.noise_level import MAX_OVERDISPERSION, NoiseSource
from graphshift.model.objective import COARSE, FINE, NEAR, Objective, Point
from graphshift.model.parameters import Model
from graphshift.model.settings import Settings

SLACK = 1.1  # The test asks whether the misfit is more than a tenth above chance.
CALIBRATION_SLACK = 1.25  # And by this much more where the noise level came from a replica.
LEVEL = 1e-4  # A right model fails the test this rarely.
MAX_ROUNDS = 12
SMALL = 100  # Up to this many nodes, probes are cheap enough for every round.
REWEIGHTINGS, STEADY = 2, 0.02  # Weights serve a model whose H is within this share of theirs.
PROMISING = 0.75  # A far model is given up when a round leaves more than this share of its misfit.


@dataclass(frozen=True, eq=False)
class Fit:
    """A model at its minimum, under the weights that it was fitted with."""

    point: Point
    objective: Objective
    test: FitTest
    cut: float
    """The squared z-score that each link had to reach."""

    @property
    def model(self) -> Model:
        return self.point.model

    @property
    def dispersion(self) -> float:
        return self.objective.dispersion(self.model, self.point.deviance)

    @cached_property
    def errors(self) -> StandardErrors:
        return StandardErrors(self.model, self.objective, self.dispersion)

    @property
    def precision(self) -> StandardErrors:  # OLD
        return self.errors

    @property
    def misfit(self) -> Objective:  # OLD
        return self.objective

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
        p_value = float(chdtrc(dof, dof * ratio / (SLACK * noise))) if ratio < np.inf else 0.0
        return FitTest(ratio, p_value, p_value > LEVEL)

    nominal, level = against(1.0), moments.noise
    if nominal.passed or ratio == np.inf or (level.counted and ratio > MAX_OVERDISPERSION):
        return nominal
    if level.source is NoiseSource.RESIDUALS:
        p_value = 1.0 if ratio < level.rounding else whiteness(point.model, objective)
        return FitTest(1.0 if p_value > LEVEL else ratio, p_value, p_value > LEVEL)
    if level.counted and level.overdispersion() < CALIBRATION_SLACK:
        return nominal
    return against(CALIBRATION_SLACK * level.overdispersion())


def refine(
    start: Model, moments: MomentConditions, settings: Settings, tick: Callable[[], None]
) -> Fit:
    """Fit under coarse weights and, if that comes near, under fine ones."""

    def finished(point: Point, objective: Objective) -> Fit:
        cut = edge_cut(objective, point.model, settings.false_edge_risk)
        return Fit(point, objective, fit_test(point, objective, moments), cut)

    def near(point: Point, objective: Objective) -> bool:
        ratio = objective.ratio(point.model, point.deviance)
        return ratio < NEAR or fit_test(point, objective, moments).passed

    def settle(point: Point, objective: Objective, until_near: bool = False) -> Point:
        probe = until_near or len(moments.units) <= SMALL
        for _ in range(MAX_ROUNDS):
            if point.deviance == np.inf or (until_near and near(point, objective)):
                break
            before, point = point, revise(point, objective, settings, tick, probe)
            chance = objective.chance(point.model) / objective.level.least
            if not probe and objective.ratio(point.model, point.deviance) > chance:
                probe = True
                continue
            same = np.array_equal(point.model.support, before.model.support)
            if same and point.model.blocks == before.model.blocks:
                break
            if point.deviance > PROMISING * before.deviance and not near(point, objective):
                break
        return point

    def reweighted(shrinkage: float, model: Model) -> Fit:
        """Weights from few measured samples shrink H, so fit again while H moves."""
        own = moments
        for _ in range(REFRESHES):
            if (new := refreshed(own, model, shrinkage)) is own:
                break
            own, objective = new, new.objective(shrinkage, model)
            model = revise(objective.evaluate(model), objective, settings, tick, False).model
        for _ in range(REWEIGHTINGS):
            own = refreshed(own, model, shrinkage)
            objective = own.objective(shrinkage, model)
            point = settle(objective.evaluate(model), objective)
            before, model = model.filter, point.model
            if np.linalg.norm(model.filter - before) < STEADY * np.linalg.norm(before):
                break
        return finished(point, objective)

    coarse = moments.coarse
    point = coarse.evaluate(start)
    if point.deviance < np.inf:
        point = settle(refit(point, coarse, tick), coarse, until_near=True)
    if not near(point, coarse):
        return finished(point, coarse)
    if len(link_blocks(point.model)) > 1:  # Fine weights tie the blocks too tightly for CG.
        return reweighted(COARSE, point.model)
    fine = reweighted(FINE, point.model)
    # Inputs that were rounded or are slightly off can mislead the fine weights alone.
    return fine if fine.test.passed else reweighted(COARSE, point.model)
