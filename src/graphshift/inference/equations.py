"""From equations that are linear in S to the posterior of each edge, and the list of edges.

The prior is learnt with the network, by empirical Bayes: how many edges there are, how unevenly
the sources and the lags share them, and how large a weight is beside the noise.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, logit, stdtr

from graphshift.aliases import Array, Indices, Mask
from graphshift.estimate import Estimate, FilterModel
from graphshift.fit.rows import RowFits, RowPrior, search_rows
from graphshift.inference.posterior import CERTAIN, Exchanges, log_odds
from graphshift.model.equations import Equations
from graphshift.model.prior import (
    EVEN,
    first_rate,
    learn_mixture,
    mixed,
    pair_log_odds,
    positive_share,
    scale_factors,
)
from graphshift.model.settings import Settings

ROUNDS = 4  # Of searching and learning the prior, which settles in about three.
EM_STEPS = 6  # In each round, with the evidence held.
LISTED = 0.9  # The least confidence of a listed edge: below it, another source may stand in.
SUSPECT = 6.0  # A squared z-score below this vouches for nothing, however robust.
FLAT = 1e-10  # What is left of a sample's own weight when a column rests on it alone.

Inflations = dict[tuple[int, bytes], Array]
"""The overdispersion of a node's equation with a support, which the next round mostly keeps."""


@dataclass(frozen=True, eq=False)
class RowPosterior:
    """What the equations say of each column. Arrays are N x D unless they say."""

    support: Mask
    """The most probable one, with the forced columns."""
    weight: Array
    """As fitted, or as it would be if that column were added."""
    std_error: Array
    log_odds: Array
    spare: Array
    """N: the degrees of freedom of `noise`."""
    noise: Array
    """N: the variance of each equation's weighted residuals."""

    @property
    def coefficients(self) -> Array:
        return np.asarray(self.weight * self.support)


def row_posterior(
    equations: Equations,
    settings: Settings,
    tick: Callable[[], None] = lambda: None,
    start: Mask | None = None,
    rounds: int = ROUNDS,
) -> RowPosterior:
    """Select and grade the columns of every equation. `start` is a support to search from."""
    count, sources = len(equations.samples), equations.sources
    is_edge = (sources >= 0) & (sources != np.arange(count)[:, None])
    fixed = _fixed_prior(equations, settings)
    learnt = np.isfinite(fixed) & is_edge
    support = (fixed == np.inf) | (np.isfinite(fixed) & (False if start is None else start))
    lag = np.unique(equations.lags, return_inverse=True)[1]
    first = fixed + is_edge * (logit(first_rate(count)) - np.log(lag.max() + 1))
    prior = RowPrior(first, EVEN, 1.0 if settings.signed is False else 0.5)
    inflations: Inflations = {}
    for later in reversed(range(rounds)):
        fits = search_rows(equations, support, prior, tick)
        graded = [_grade(own, equations, prior, inflations) for own in fits]
        nodes, *stacked = map(np.concatenate, zip(*graded, strict=True))
        *fields, squares, share = (own[np.argsort(nodes)] for own in stacked)
        found = RowPosterior(*fields)
        support = found.support
        if later:
            factors = scale_factors(squares[learnt], share[learnt])
            prior = _learn(prior, found.log_odds, factors, fixed, learnt, sources, lag)
            if settings.signed is not False:
                chances = expit(found.log_odds[learnt])
                prior = replace(prior, positive=positive_share(chances, found.weight[learnt]))
    return found


def _learn(
    prior: RowPrior,
    odds: Array,
    factors: Array,
    fixed: Array,
    learnt: Mask,
    sources: Indices,
    lag: Indices,
) -> RowPrior:
    """The prior after some steps of EM. `factors` run over the `learnt` columns."""
    count, (rows, columns) = len(odds), np.nonzero(learnt)
    pair, mixture, own = rows * count + sources[columns], prior.mixture, prior.log_odds[learnt]
    free = np.bincount(pair, minlength=count**2).reshape(count, count) > 0
    rest = odds[learnt] - own - mixed(factors, mixture)  # What stand-ins take or give.
    for _ in range(EM_STEPS):
        chances = expit(own + mixed(factors, mixture) + rest)
        mixture = learn_mixture(factors, mixture, chances)
        by_pair = np.bincount(pair, chances, count**2).reshape(count, count).clip(max=1)
        by_lag = np.bincount(lag[columns], chances, lag.max() + 1) + 1 / (lag.max() + 1)
        own = pair_log_odds(by_pair, free).flat[pair] + fixed[learnt]
        own += np.log((by_lag[lag[columns]] - chances) / (by_lag.sum() - chances))
    log_odds = prior.log_odds.copy()
    log_odds[learnt] = own
    return replace(prior, log_odds=log_odds, mixture=mixture)


def _fixed_prior(equations: Equations, settings: Settings) -> Array:
    """N x D: what the user and the experiment add to the log-odds."""
    shifts, sources = settings.shifts, equations.sources
    prior = np.zeros(equations.sizes.shape) + equations.log_shares
    prior[(sources >= 0) & shifts.forbidden[:, sources] | (equations.sizes <= 0)] = -np.inf
    for target, source in np.argwhere(shifts.required):
        own = np.flatnonzero((sources == source) & np.isfinite(prior[target]))
        if len(own):
            strength = equations.products[target, own] ** 2 / equations.sizes[target, own]
            prior[target, own[strength.argmax()]] = np.inf
    return prior if equations.forced is None else np.where(equations.forced, np.inf, prior)


def _grade(
    fits: RowFits, equations: Equations, prior: RowPrior, known: Inflations
) -> tuple[Any, ...]:
    """The nodes, their rows of each field of `RowPosterior`, and of the squares and the shares."""
    squares, variance, toggles = fits.squares.copy(), fits.variance.copy(), fits.toggles.copy()
    if equations.heteroscedastic:
        tested, inflation = fits.support | (squares > SUSPECT), np.ones_like(squares)
        for own, *row in zip(inflation, fits.nodes, fits.support, tested, fits.weight, strict=True):
            if (key := (int(row[0]), row[1].tobytes() + row[2].tobytes())) not in known:
                known[key] = _overdispersion(equations, *row)
            own[row[2]] = known[key]
        squares, variance = squares / inflation, variance * inflation
        for sign, own in ((1, squares), (-1, fits.squares)):
            factors = scale_factors(own[tested], fits.share[tested])
            toggles[tested] += sign * mixed(factors, prior.mixture)
    (dropped, added, gain), sources = vars(fits.exchanges).values(), equations.sources
    # Another lag is the same edge.
    other = sources[dropped % len(sources)] != sources[added % len(sources)]
    odds = log_odds(fits.support, toggles, Exchanges(dropped[other], added[other], gain[other]))
    spare = equations.samples[fits.nodes] + equations.noise_samples - fits.support.sum(axis=1)
    error = np.sqrt(variance)
    return (
        fits.nodes,
        fits.support,
        fits.weight,
        error,
        odds,
        spare.clip(min=1),
        fits.noise,
        squares,
        fits.share,
    )


def _overdispersion(
    equations: Equations, node: int, support: Mask, tested: Mask, weight: Array
) -> Array:
    """For the `tested` columns of one equation: White's variance over the nominal one, at least 1.

    It takes each residual as it would be without its own sample (MacKinnon and White's HC3), so
    that one coincidence cannot vouch for itself.
    """
    response, columns = equations.responses[:, node], equations.regressors[:, tested]
    if equations.weights is not None:
        root = np.sqrt(equations.weights[:, node])
        response, columns = response * root, columns * root[:, None]
    inside = columns[:, support[tested]]
    dual = inside @ np.linalg.pinv(inside.T @ inside, hermitian=True)
    residual = response - inside @ weight[support]
    columns -= dual @ (inside.T @ columns)
    columns[:, support[tested]] = dual
    kept = (1 - np.einsum("pa,pa->p", dual, inside)).clip(min=FLAT)
    squares = (residual / kept) ** 2 + np.finfo(float).tiny
    chance = 2 / np.sqrt(len(squares))  # The standard deviation of the ratio, for Gaussian noise.
    columns *= columns
    ratios = squares @ columns / squares.mean() / (columns.sum(axis=0) + np.finfo(float).tiny)
    return np.asarray(np.maximum(ratios - chance, 1))


def _by_pair(log_odds: Array, sources: Indices) -> Array:
    """N x N: the log-odds that an equation has any column of each source."""
    count, own = len(log_odds), sources >= 0
    bounded = log_odds[:, own].clip(-CERTAIN, CERTAIN).T
    largest, absent = np.full((count, count), -CERTAIN), np.zeros((count, count))
    np.maximum.at(largest, sources[own], bounded)
    np.add.at(absent, sources[own], log_expit(-bounded))
    with np.errstate(divide="ignore"):
        return np.asarray(np.maximum(np.log(-np.expm1(absent)) - absent, largest).T)


def edges_of(found: RowPosterior, equations: Equations, settings: Settings) -> Estimate:
    """The network, with H = (I - S)^-1. Each pair has the weight of its strongest column.

    An edge is listed if it is in the best support, passes Bonferroni's test at `false_edge_risk`,
    and no other source could stand in for it.
    """
    count, sources = len(found.support), equations.sources
    nodes, tested = np.arange(count)[:, None], found.log_odds > -CERTAIN
    rank = np.where(tested, found.log_odds + CERTAIN * found.support, -np.inf)
    column = np.zeros((count, count), dtype=np.intp)
    for source in np.unique(sources[sources >= 0]):
        own = np.flatnonzero(sources == source)
        column[:, source] = own[rank[:, own].argmax(axis=1)]
    measured = (sources[column] == nodes.T) & tested[nodes, column]
    weight = found.weight[nodes, column] * measured
    tests = max(np.sum(tested & (sources >= 0) & (sources != nodes)), 1)
    error = np.where(measured, found.std_error[nodes, column], np.nan)
    p_value = np.where(measured, 2 * stdtr(found.spare[:, None], -np.abs(weight) / error), 1)
    score = _by_pair(found.log_odds, sources)
    listed = found.support[nodes, column] & measured & (score > logit(LISTED))
    listed &= (p_value * tests < settings.false_edge_risk) | settings.shifts.required
    np.fill_diagonal(score, -CERTAIN)
    shift = weight * listed
    return Estimate(
        filter=np.linalg.pinv(np.eye(count) - shift),
        shift=shift,
        filter_model=FilterModel("iir", (1.0, -1.0)),
        score=score,
        weight=weight,
        std_error=error,
        q_value=q_values(p_value, tests),
        lag=equations.lags[column] if equations.lags.any() else None,
    )


def q_values(p_values: Array, tests: int) -> Array:
    """Benjamini and Hochberg's (1995), for the smallest of so many tests. Any shape."""
    order = np.argsort(p_values, axis=None)[::-1]
    raw = p_values.flat[order] * tests / np.arange(len(order), 0, -1)
    values = np.empty_like(p_values)
    values.flat[order] = np.minimum.accumulate(raw.clip(max=1))
    return values
