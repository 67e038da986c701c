"""How probable each fit of a search is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln

from graphshift.aliases import Array
from graphshift.fit.fits import Fit
from graphshift.fit.levenberg_marquardt import refit
from graphshift.initial.starts import names_first_order
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.noise_level import NoiseSource
from graphshift.model.objective import Point
from graphshift.model.parameters import Model
from graphshift.model.settings import Settings

TEMPER = 3.0  # When no fit passes, one with k times the best misfit is k^3 times less probable.


@dataclass(frozen=True, eq=False)
class Field:
    """The most probable fit, and the others with their log posterior beside it."""

    best: Fit
    rivals: Sequence[tuple[Fit, float]] = ()
    noise: float = 0.0
    """If the links could be no more than the largest entries of noise, its dispersion."""
    is_inversion: bool = False
    """They could, but the user asked for the S that gives H exactly."""


def weigh(best: Fit, fits: Sequence[Fit], settings: Settings) -> Field:
    """By BIC; or where only residuals tell the noise, by the evidence against having no links."""
    others = [fit for fit in fits if fit is not best]
    if best.objective.level.source is not NoiseSource.RESIDUALS:
        return Field(best, [(fit, _log_weight(fit, best)) for fit in others])
    objective, model = best.objective, best.model
    empty = without_links(best)
    plain = objective.dispersion(empty.model, empty.deviance)

    def evidence(fit: Fit, spare: float = np.inf) -> float:
        unknowns = len(fit.model.weights) + fit.model.family.order - 1
        spare = min(spare, objective.dof - len(fit.model.parameters) + 1)
        if spare <= 0 or not unknowns:
            return 0.0
        left = objective.dispersion(fit.model, objective.evaluate(fit.model).deviance)
        return float(_evidence(plain / left, unknowns, spare))

    def is_tested(fit: Fit) -> bool:
        """The diagonal is no test of the edges: it may have been set to 1."""
        apart = ~np.eye(len(model.shift), dtype=bool)
        pairs, edges = apart.sum() / (1 + model.space.symmetric), np.sum(fit.model.support & apart)
        return not edges or evidence(fit, pairs - edges) > -np.log(settings.false_edge_risk)

    if not is_tested(best) and _is_inversion(model, settings):
        return Field(best, noise=plain, is_inversion=True)
    weights = {fit: evidence(fit) for fit in (best, *others) if is_tested(fit)}
    if not weights:
        return Field(best, noise=plain)
    best = max(weights, key=weights.__getitem__)
    rivals = [
        (fit, weight - weights[best] if best.test.passed else _log_weight(fit, best))
        for fit, weight in weights.items()
        if fit is not best and (best.test.passed or not fit.test.passed)
    ]
    return Field(best, rivals)


def without_links(fit: Fit) -> Point:
    """Its model with the required links alone, fitted again."""
    empty = fit.objective.evaluate(fit.model.on(fit.model.space.required))
    return refit(empty, fit.objective, lambda: None)


def overlooked_noise(best: Fit, moments: MomentConditions, risk: float) -> float | None:
    """The dispersion of the small entries of H or H^-1, if a dense fit has taken them for links.

    A search that starts from all the entries has no residual to prune them by.
    """
    guess, count = moments.guesses[0], len(moments.units)
    is_dense = 2 * len(best.model.weights) > best.model.space.allowed.sum()
    if moments.noise.source is not NoiseSource.RESIDUALS or moments.covariances or not is_dense:
        return None
    splits: list[tuple[float, float]] = []
    (rows, columns), identity = moments.error_shape, np.eye(count)
    inverse = np.linalg.pinv(guess)
    for matrix, turn in ((guess, identity), (inverse, inverse)):
        variance = np.outer((turn @ rows @ turn.T).diagonal(), (turn.T @ columns @ turn).diagonal())
        centred = matrix - np.median(matrix.diagonal()) * identity
        squares = np.sort(centred**2 / variance, axis=None)[count % 2 :]  # Less the median itself.
        spare = np.arange(1, len(squares))
        left = (np.cumsum(squares)[:-1] / spare).clip(min=moments.noise.least)
        splits += zip(_evidence(squares.mean() / left, spare[::-1], spare), left, strict=True)
    evidence, dispersion = max(splits)
    return dispersion if evidence > -np.log(risk) and dispersion > 2 * best.dispersion else None


def _evidence(fall: ArrayLike, unknowns: ArrayLike, spare: ArrayLike) -> Array:
    """(m/2) log(d0/d) - (K/2) log(1 + m/K) - log C(K + m, K): a log Bayes factor against noise.

    K unknowns leave m numbers to spare, and the dispersion falls from d0 to d. The last term is
    the price of taking the largest residuals for links.
    """
    k, m = np.asarray(unknowns), np.asarray(spare)
    gain = (m * np.log(fall) - k * np.log1p(m / k)) / 2
    return np.asarray(gain + betaln(k + 1, m + 1) + np.log(k + m + 1))


def _log_weight(rival: Fit, best: Fit) -> float:
    """Half the difference of BICs. Misfit is no sampling error, so its evidence is tempered."""
    if best.test.passed:
        return -best.lead_over(rival) * best.cut / 2
    return float(TEMPER * np.log(best.test.misfit / rival.test.misfit))


def _is_inversion(model: Model, settings: Settings) -> bool:
    """Whether the user said how S follows from H, and its edges share a sign, as noise does not."""
    signs = np.sign(model.weights[model.rows != model.columns])
    asked = settings.scale == "natural" or 2.0 ** (1 - len(signs)) < settings.false_edge_risk
    return names_first_order(settings) and asked and abs(signs.sum()) == len(signs)
