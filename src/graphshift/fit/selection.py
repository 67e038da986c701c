"""Which parameters a model needs: add candidates, then drop each that the data do not demand."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import chdtri, fdtri

from graphshift.aliases import Array, Indices, Mask
from graphshift.fit.information import RIDGE, Block, Factor, Information, information
from graphshift.fit.levenberg_marquardt import refit
from graphshift.fit.score_test import candidate_links
from graphshift.limits import MAX_ORDER
from graphshift.model.families import Heat, Polynomial
from graphshift.model.objective import Objective, Point
from graphshift.model.parameters import Model
from graphshift.model.settings import Settings

STEADY = 0.02  # Weights and tests serve a model that is within this share of theirs.
ONE_BY_ONE = 8  # Links are dropped in batches of one in this many of the weak ones.


def is_steady(before: Array, after: Array) -> bool:
    return bool(np.linalg.norm(after - before) < STEADY * np.linalg.norm(before))


def edge_cut(objective: Objective, model: Model, risk: float, count: int = 1) -> float:
    """The Wald statistic that a link, or a block of `count` parameters, must reach to be kept.

    It is Bonferroni's, for this risk that any false link does: a quantile of chi-square, or of F
    where the residuals must tell the dispersion.
    """
    each = risk / max(model.space.allowed.sum(), 1)
    if objective.level.counted:
        return float(chdtri(count, each))
    return count * float(fdtri(count, objective.spare_dof(model), 1 - each))


def revise(
    point: Point, objective: Objective, settings: Settings, tick: Callable[[], None], probe: bool
) -> Point:
    """One round of growing, pruning and refitting: of links, gains and a polynomial's order.

    The round rests on a quadratic model of the deviance, so it is undone if it raises the BIC.
    """
    start, known = _select(point, objective, settings, probe)
    revised = refit(start, objective, tick, known)
    if not is_steady(point.model.shift, revised.model.shift):
        revised = replace(revised, factors=[])
    cut = edge_cut(objective, point.model, settings.false_edge_risk)
    is_allowed = point.model.space.may_be_negative or (point.model.weights >= 0).all()
    return revised if bic_lead(revised, point, objective, cut) > -1 or not is_allowed else point


def bic_lead(point: Point, other: Point, objective: Objective, cut: float) -> float:
    """By how many links' worth `point` has the lower BIC = deviance / dispersion + cut size."""
    dispersion = min(objective.dispersion(own.model, own.deviance) for own in (point, other))
    return (
        (other.deviance - point.deviance) / dispersion / cut + other.model.size - point.model.size
    )


def _widened(point: Point, objective: Objective, settings: Settings, probe: bool) -> Model:
    """The same H, with candidate parameters at zero."""
    old = point.model
    wide = old.on(old.support | candidate_links(point, objective, settings.seed, probe))
    if _has_open_order(old, settings) and old.family.order < MAX_ORDER:
        wide = replace(wide, family=Polynomial(np.append(old.family.coefficients, 0.0)))
    if objective.misfits(point) and not len(old.gains) and _shows_gains(old):
        wide = replace(wide, gains=np.zeros(len(old.filter)))
    return wide


def _has_open_order(model: Model, settings: Settings) -> bool:
    return isinstance(model.family, Polynomial) and settings.order is None


def _shows_gains(model: Model) -> bool:
    """Where H or its inverse is linear in S, a gain is the same as a self-loop."""
    space, curved = model.space, model.family.order > 1 or isinstance(model.family, Heat)
    return curved or space.symmetric or not space.allowed.diagonal().any()


def _select(
    point: Point, objective: Objective, settings: Settings, probe: bool
) -> tuple[Point, Information]:
    """A Gauss-Newton step with the candidates, which is their score test, and then the pruning."""
    old, wide = point.model, _widened(point, objective, settings, probe)
    known = information(wide, objective.curvatures(old))
    score, solver = replace(point, model=wide).score, known.solver()
    step = solver(score)
    dispersion = objective.dispersion(wide, max(point.deviance - float(step @ score), 0.0))
    if not objective.level.counted:  # The candidates were picked for soaking up noise.
        dispersion = min(objective.dispersion(old, point.deviance), 2 * dispersion)
    bar, gains_bar = (
        dispersion * edge_cut(objective, old, settings.false_edge_risk, count)
        for count in (1, len(old.filter) - 1)
    )
    estimate, kept = wide.parameters + step, np.ones(len(step), dtype=bool)
    for block in known.blocks:
        own = block.positions
        normal = _Normal(estimate[own], solver.factors.pop(0))
        if own[0] == 0 and len(wide.gains):
            gains = np.r_[wide.blocks.gains]
            normal.mean[gains] -= (common := normal.mean[gains[block.held[gains]]])
            if normal.wald(free := gains[~block.held[gains]]) < gains_bar:
                normal.drop(free)
                normal.kept[gains] = False
            normal.mean[gains] += common
        _prune(normal, block, wide, bar, _has_open_order(old, settings))
        estimate[own], kept[own] = normal.mean, normal.kept
    kept_coefficients, _, kept_gains, kept_links = (kept[block] for block in wide.blocks)
    plain = replace(
        old.on(wide.spread(kept_links) != 0),
        family=replace(old.family, coefficients=wide.family.coefficients[kept_coefficients]),
        gains=wide.gains[kept_gains],
    )
    start = objective.evaluate(plain.at(estimate[kept]))
    if start.deviance > point.deviance:
        start = min(start, objective.evaluate(plain), key=lambda trial: trial.deviance)
    return start, known.restricted(start.model, kept)


class _Normal:
    """Jointly normal estimates. To drop some conditions the rest on their being zero.

    That is what a refit would do to second order, so of two links that can stand in for each other
    one stays.
    """

    def __init__(self, mean: Array, information: Factor) -> None:
        self._unit, self._scale = information.unit_inverse(), information.scale
        self.mean, self.variances = mean, self._unit.diagonal() / self._scale**2
        self.kept = np.ones(len(mean), dtype=bool)
        self._removed = np.empty((len(mean), 0))  # The covariance is now less removed removed'.

    def wald(self, batch: Indices) -> float:
        return float(np.sum((self._whitened(batch)[1].T @ self.mean[batch]) ** 2))

    def drop(self, batch: Indices) -> None:
        cross, whitener = self._whitened(batch)
        part = cross @ whitener
        self.mean = self.mean - part @ (whitener.T @ self.mean[batch])
        self.variances = self.variances - np.einsum("ij,ij->i", part, part)
        self._removed = np.hstack([self._removed, part])
        self.kept[batch] = False

    def _whitened(self, batch: Indices) -> tuple[Array, Array]:
        """The covariance of all estimates with the batch, and a matrix that whitens the batch."""
        cross = (self._unit[batch] / self._scale).T / self._scale[batch]
        cross -= self._removed @ self._removed[batch].T
        spread = np.sqrt(np.abs(cross[batch].diagonal())) + np.finfo(float).tiny
        values, vectors = np.linalg.eigh(cross[batch] / spread / spread[:, None])
        return cross, vectors / spread[:, None] / np.sqrt(values.clip(min=RIDGE))


def _prune(normal: _Normal, block: Block, model: Model, bar: float, open_order: bool) -> None:
    """Drop the weakest links, and the highest power, until all that are left clear the bar."""
    link = block.positions - model.first_link
    optional: Mask = link >= 0
    optional[optional] = ~model.space.required[model.rows, model.columns][link[optional]]
    any_sign = model.space.may_be_negative | (link < 0)
    while True:
        if open_order and link[0] < 0:
            highest = np.flatnonzero(normal.kept[model.blocks.coefficients])[-1]
            optional[highest] = highest > 1 and not block.held[highest]
        squares = np.where(any_sign, np.abs(normal.mean), normal.mean) * np.abs(normal.mean)
        weak = np.flatnonzero(optional & normal.kept & (squares < bar * normal.variances))
        if not len(weak):
            return
        strength = squares[weak] / np.abs(normal.variances[weak])
        normal.drop(weak[np.argsort(strength)[: 1 + len(weak) // ONE_BY_ONE]])
