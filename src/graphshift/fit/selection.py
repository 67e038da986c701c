"""Which links a model needs: offer it more, then drop each that the data do not demand."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import chdtri, fdtri

from graphshift.aliases import Array, Mask
from graphshift.fit.information import Block, Information, information, invert
from graphshift.fit.levenberg_marquardt import refit
from graphshift.fit.score_test import candidate_links
from graphshift.limits import MAX_ORDER
from graphshift.model.families import Polynomial
from graphshift.model.objective import Objective, Point
from graphshift.model.parameters import Model
from graphshift.model.settings import Settings

ONE_BY_ONE = 8  # Links are dropped in batches of one in this many of the weak ones.


def edge_cut(objective: Objective, model: Model, risk: float) -> float:
    """The squared z-score that a link must reach, for this risk that any false link does."""
    each = risk / max(model.space.allowed.sum(), 1)
    if objective.level.counted:
        return float(chdtri(1, each))
    return float(fdtri(1, objective.spare_dof(model), 1 - each))


def revise(
    point: Point, objective: Objective, settings: Settings, tick: Callable[[], None], probe: bool
) -> Point:
    """One round of growing, pruning and refitting: of the links, and of a polynomial's order."""
    start, known = _select(point, objective, settings, probe)
    return refit(start, objective, tick, known)


def _select(
    point: Point, objective: Objective, settings: Settings, probe: bool
) -> tuple[Point, Information]:
    old = point.model
    any_order = isinstance(old.family, Polynomial) and settings.order is None
    wide = replace(
        point, model=old.on(old.support | candidate_links(point, objective, settings.seed, probe))
    )
    if any_order and old.family.order < MAX_ORDER:
        higher = Polynomial(np.append(old.family.coefficients, 0.0))
        wide = replace(wide, model=replace(wide.model, family=higher))
    known = information(wide.model, objective.curvatures(old))
    score, solver = wide.score, known.solver()
    step = solver(score)
    left = max(point.deviance - float(step @ score), 0.0)
    dispersion = objective.dispersion(wide.model, left)
    if not objective.level.counted:  # The offered links were picked for soaking up noise.
        dispersion = min(objective.dispersion(old, point.deviance), 2 * dispersion)
    bar = edge_cut(objective, old, settings.false_edge_risk) * dispersion
    estimate, kept = wide.model.parameters + step, np.ones(len(step), dtype=bool)
    for block in known.blocks:
        own = block.positions
        estimate[own], kept[own] = _eliminate(
            block, invert(solver.factors.pop(0)), wide.model, estimate[own], bar, any_order
        )
    kept_coefficients, _, _, kept_links = (kept[block] for block in wide.model.blocks)
    family = replace(old.family, coefficients=wide.model.family.coefficients[kept_coefficients])
    plain = replace(old.on(wide.model.spread(kept_links) != 0), family=family)
    start = min(
        map(objective.evaluate, [plain.at(estimate[kept]), plain]), key=lambda p: p.deviance
    )
    return start, known.restricted(start.model, kept)


def _eliminate(
    block: Block, covariance: Array, model: Model, estimate: Array, bar: float, any_order: bool
) -> tuple[Array, Mask]:
    """Drop the weakest links, and the highest power, until all that are left clear the bar.

    Each drop conditions the other estimates on it, as a refit would to second order, so of two
    links that can stand in for each other one stays.
    """
    link = block.positions - model.first_link
    optional = link >= 0
    optional[optional] = ~model.space.required[model.rows, model.columns][link[optional]]
    variances = covariance.diagonal()
    kept = np.ones(len(estimate), dtype=bool)
    removed = np.empty((len(estimate), 0))  # The covariance is now less removed removed'.
    while True:
        if any_order and link[0] < 0:
            highest = np.flatnonzero(kept[: model.family.order + 1])[-1]
            optional[highest] = highest > 1 and not block.held[highest]
        signed = np.where(model.space.may_be_negative | (link < 0), np.abs(estimate), estimate)
        squares = signed * np.abs(estimate)
        weak = np.flatnonzero(optional & kept & (squares < bar * variances))
        if not len(weak):
            return estimate * kept, kept
        strength = squares[weak] / np.abs(variances[weak])
        batch = weak[np.argsort(strength)[: 1 + len(weak) // ONE_BY_ONE]]
        cross = covariance[batch].T - removed @ removed[batch].T
        spread = np.sqrt(np.abs(cross[batch].diagonal())) + np.finfo(float).tiny
        values, vectors = np.linalg.eigh(cross[batch] / spread / spread[:, None])
        whiten = vectors / spread[:, None] / np.sqrt(values.clip(min=1e-12))
        part = cross @ whiten
        estimate = estimate - part @ (whiten.T @ estimate[batch])
        variances = variances - np.einsum("ij,ij->i", part, part)
        removed = np.hstack([removed, part])
        kept[batch] = False
