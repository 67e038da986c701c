"""From equations that are linear in S to the posterior of each edge, and the list of edges.

The prior is learnt with the network, by empirical Bayes: how many edges there are, how unevenly
the sources and the lags share them, and how large a weight is beside the noise.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, expit, log_expit, logit, stdtr

from graphshift.aliases import Array, Indices, Mask
from graphshift.estimate import Estimate, FilterModel
from graphshift.fit.rows import Row, search_rows, with_prior
from graphshift.inference.posterior import CERTAIN, Exchanges, log_odds
from graphshift.model.equations import Equations
from graphshift.model.settings import Settings

ROUNDS = 5  # Of fitting and learning the prior, which settles in about three.
FLAT = 1e-10  # The ridge of a forced column, relative to its size: no prior to speak of.
LEAST_SLAB = 4.0  # In sampling variances. A prior much narrower would not tell edges from none.
MOMENT = 3.0  # The second moment of the prior b^2 N(b; 0, 1).
LAG_PRIOR = 4.0  # Edges, spread evenly over the lags before any is seen.
NEGLIGIBLE = -15.0  # An exchange this much less probable, in logs, changes no chance.
CONCENTRATIONS = np.geomspace(0.2, 50, 12)  # Of the sources' rates: from a few hubs to all alike.


@dataclass(frozen=True, kw_only=True, eq=False)
class RowPosterior:
    """What the equations say of each column. Every array is N x D, but `noise`."""

    support: Mask
    """The most probable one, with the forced columns."""
    weight: Array
    """As fitted, or as it would be if that column were added."""
    std_error: Array
    log_odds: Array
    p_value: Array
    """Of `weight`, given the rest of the support."""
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
    fixed = _fixed_prior(equations, settings, is_edge)
    free, positive = (
        np.isfinite(fixed),
        (sources >= 0) & np.full((count, 1), settings.signed is False),
    )
    support = (fixed == np.inf) | (free & (False if start is None else start))
    sizes = np.maximum(equations.sizes, FLAT * equations.sizes.max() + np.finfo(float).tiny)
    unit = sizes / equations.samples[:, None].clip(min=1)
    rates, slab = np.full((count, count), 1 / max(count, 4)), 1.0
    lag, chances = np.unique(equations.lags, return_inverse=True)[1], np.zeros(fixed.shape)
    for _ in range(rounds):
        at_lag = np.bincount(lag, chances.sum(axis=0)) + LAG_PRIOR / (lag.max() + 1)
        log_prior = fixed + is_edge * (
            logit(rates)[:, sources] + np.log(at_lag / at_lag.sum())[lag]
        )
        ridge = np.where(free, MOMENT * unit / slab, FLAT * sizes)
        rows = search_rows(equations, support, log_prior, ridge, positive, tick)
        found = _graded(equations, {row.node: _grade(row, equations, log_prior) for row in rows})
        support = found.support
        rates = _source_rates(*(_by_pair(m, sources) for m in (found.log_odds, fixed)))
        chances = expit(found.log_odds) * (free & is_edge)
        relative = (found.weight**2 + found.std_error**2) * unit / found.noise[:, None]
        slab = (np.sum(chances * relative) + 1) / (chances.sum() + 1)
        slab = float(max(slab, LEAST_SLAB / np.median(equations.samples)))
    return found


def _fixed_prior(equations: Equations, settings: Settings, is_edge: Mask) -> Array:
    """N x D: what the user, the experiment and the other experiments add to the log-odds."""
    shifts, sources = settings.shifts, equations.sources
    prior = np.zeros(is_edge.shape) + equations.log_shares
    if settings.prior is not None:
        prior += is_edge * settings.prior[:, sources]
    prior[(sources >= 0) & shifts.forbidden[:, sources] | (equations.sizes <= 0)] = -np.inf
    for target, source in np.argwhere(shifts.required):
        own = np.flatnonzero((sources == source) & np.isfinite(prior[target]))
        if len(own):
            strength = equations.products[target, own] ** 2 / equations.sizes[target, own]
            prior[target, own[strength.argmax()]] = np.inf
    return prior if equations.forced is None else np.where(equations.forced, np.inf, prior)


def _grade(row: Row, equations: Equations, log_prior: Array) -> tuple[object, ...]:
    """One row of each field of `RowPosterior`."""
    present, sources = np.isin(np.arange(len(row.weight)), row.support), equations.sources
    toggles, gains = with_prior(row, log_prior[row.node])
    variance = row.variance
    if equations.heteroscedastic:
        inflation = _overdispersion(row, equations)
        toggles, variance = toggles - (1 - 1 / inflation) * row.fit, variance * inflation
    gains[sources[row.support, None] == sources] = -np.inf  # Another lag is the same edge.
    dropped, added = np.nonzero(gains > NEGLIGIBLE)
    odds = log_odds(present, toggles, Exchanges(row.support[dropped], added, gains[dropped, added]))
    spare = max(equations.samples[row.node] + equations.noise_samples - len(row.support), 1)
    error = np.sqrt(variance)
    p_value = 2 * stdtr(spare, -np.abs(row.weight) / error)
    return present, row.weight, error, odds, p_value, row.noise


def _graded(equations: Equations, rows: dict[int, tuple[object, ...]]) -> RowPosterior:
    columns = zip(*(rows[node] for node in range(len(equations.samples))), strict=True)
    fields = RowPosterior.__dataclass_fields__
    return RowPosterior(**{k: np.array(v) for k, v in zip(fields, columns, strict=True)})


def _overdispersion(row: Row, equations: Equations) -> Array:
    """For the columns that stand out: White's variance over the nominal one, at least 1.

    It takes each residual as it would be without its own sample (MacKinnon and White's HC3), so
    that one coincidence cannot vouch for itself.
    """
    inflation = np.ones(len(row.weight))
    tested = np.union1d(row.support, np.flatnonzero(row.log_bayes > 0))
    root = 1.0 if equations.weights is None else np.sqrt(equations.weights[:, [row.node]])
    inside, columns = (equations.regressors[:, own] * root for own in (row.support, tested))
    dual = inside @ row.inverse
    residual = (
        np.ravel(equations.responses[:, [row.node]] * root) - inside @ row.weight[row.support]
    )
    columns -= dual @ (inside.T @ columns)
    is_present = np.isin(tested, row.support)
    columns[:, is_present] = dual
    columns /= np.linalg.norm(columns, axis=0) + np.finfo(float).tiny
    kept = (1 - np.einsum("pa,pa->p", dual, inside)).clip(min=FLAT)
    squares = (residual / kept) ** 2 + np.finfo(float).tiny
    chance = 2 / np.sqrt(len(squares))  # The standard deviation of the ratio, for Gaussian noise.
    inflation[tested] = np.maximum((columns**2).T @ squares / squares.mean() - chance, 1)
    return inflation


def _by_pair(log_odds: Array, sources: Indices) -> Array:
    """N x N: the log-odds that an equation has any column of each source."""
    count, own = len(log_odds), sources >= 0
    bounded = log_odds[:, own].clip(-CERTAIN, CERTAIN).T
    largest, absent = np.full((count, count), -CERTAIN), np.zeros((count, count))
    np.maximum.at(largest, sources[own], bounded)
    np.add.at(absent, sources[own], log_expit(-bounded))
    with np.errstate(divide="ignore"):
        return np.asarray(np.maximum(np.log(-np.expm1(absent)) - absent, largest).T)


def _source_rates(scores: Array, fixed: Array) -> Array:
    """N x N: the prior chance of each edge, given how many other edges its source has.

    The rates of the sources follow a beta law, whose concentration is the likeliest.
    """
    free = (np.abs(fixed) < CERTAIN) & ~np.eye(len(scores), dtype=bool)
    chances = expit(scores) * free
    edges, pairs = chances.sum(axis=0), free.sum(axis=0)
    mean = (edges.sum() + 1) / (pairs.sum() + max(len(scores), 4))
    a = CONCENTRATIONS[:, None]
    b = a * (1 - mean) / mean
    best = (betaln(a + edges, b + pairs - edges) - betaln(a, b)).sum(axis=1).argmax()
    return np.asarray((a[best] + edges - chances) / (a[best] + b[best] + pairs - free))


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
    p_value = np.where(measured, found.p_value[nodes, column], 1)
    score = _by_pair(found.log_odds, sources)
    listed = found.support[nodes, column] & measured & (score > 0)
    listed &= (p_value * tests < settings.false_edge_risk) | settings.shifts.required
    np.fill_diagonal(score, -CERTAIN)
    shift = weight * listed
    return Estimate(
        filter=np.linalg.pinv(np.eye(count) - shift),
        shift=shift,
        filter_model=FilterModel("iir", (1.0, -1.0)),
        score=score,
        weight=weight,
        std_error=np.where(measured, found.std_error[nodes, column], np.nan),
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
