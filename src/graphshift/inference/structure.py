"""The posterior of each edge of a structure, from its neighbours and the rivals of the search."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, logit

from graphshift.aliases import Array, Indices, Mask
from graphshift.fit.leader import TIE, Search
from graphshift.fit.reversals import reversal_losses
from graphshift.fit.stepwise import Quadratic
from graphshift.inference.posterior import CERTAIN, Exchanges, log_odds
from graphshift.model.fisher import Fisher
from graphshift.model.mean_shifts import SLAB
from graphshift.model.prices import Prices
from graphshift.model.prior import (
    EVEN,
    doubted,
    learn_mixture,
    mixed,
    pair_log_odds,
    positive_share,
    scale_factors,
    sign_factor,
)

EM_STEPS = 10  # For the number, the sizes and the signs of the edges.
FEWEST_ABSENT = 20  # With fewer links, a median is mostly chance.
LUMPIEST = 4.0  # Where inputs are all slightly correlated, false links reach twice the cut in z.
NEGLIGIBLE = -15.0  # An exchange this much less probable, in logs, changes no chance.

Moves = tuple[Indices, Indices, Array]
"""The fields of `Exchanges`."""


@dataclass(frozen=True, eq=False)
class Grades:
    """Every array is N x N."""

    weight: Array
    variance: Array
    score: Array
    is_open: Mask


def grade(found: Search) -> Grades:
    """Toggles and exchanges come from the quadratic model, and the rivals bound them."""
    fitter, best, prices = found.fitter, found.best, found.fitter.prices
    n, fisher = len(prices.allowed), Fisher(best, fitter.data)
    present = best.structure.support[:n, :n]
    alone = fisher.diagonal() + 1 / SLAB
    variance = 1 / (fisher.beside_causes() + 1 / SLAB)
    weight, moves = best.score * variance, []
    for patch in fitter.patches(fisher, fitter.offered(fisher)):
        model, links = patch.quadratic(), len(patch.at[0])
        weight[patch.at], variance[patch.at] = model.estimates[:links], model.variances[:links]
        moves.append(_exchanges(model, *patch.at, prices))
    weight = weight[:n, :n] * prices.allowed
    share, variance = 1 / (alone * variance)[:n, :n], variance[:n, :n] * _coincidences(found)
    squares = (weight if prices.signed else weight.clip(min=0)) ** 2 / variance
    dispersion = _link_dispersion(found, squares[prices.allowed & ~present & ~present.T])
    inflation = dispersion / found.dispersion * _lumpiness(found, squares[present])
    factors = scale_factors(squares / inflation, share.clip(max=1))
    reversal, changed = _rivals(found)
    doubt = max(1 - 1 / dispersion, 0)
    reversal, changed = doubted(reversal, found.doubt), doubted(changed, doubt)
    cancelling = present.T & ~present & (weight * weight.T < 0)
    # That a node did not move rules out only a strong edge, and an absent one would be faint.
    known = prices.prior * present - prices.mutual * prices.bar / 2 * cancelling
    toggles = _learnt_odds(factors, weight / np.sqrt(variance), known, present, doubt, prices)
    if fitter.data.pushes is not None:
        w = np.eye(n) - best.structure.weights[:n, :n]
        passed = fitter.data.pushes.passed_on(w, fitter.data.pooled)
        toggles = np.logaddexp(toggles, logit(passed))
    toggles = np.where(present, np.minimum(toggles, -changed), np.maximum(toggles, changed))
    toggles = np.where(prices.required, CERTAIN, np.where(prices.allowed, toggles, -CERTAIN))
    rows, columns = np.nonzero(reversal > NEGLIGIBLE)
    moves.append((rows * n + columns, columns * n + rows, reversal[rows, columns]))
    dropped, added, gain = map(np.concatenate, zip(*moves, strict=True))
    score = log_odds(present, toggles, Exchanges(dropped, added, gain))
    is_open = reversal > -TIE / 2
    # If an open link points the other way, it takes the place of this edge.
    turned = (is_open & present).T & ~present
    weight[turned], variance[turned] = fitter.data.pooled[turned], variance.T[turned]
    return Grades(weight, variance, score, is_open)


def _link_dispersion(found: Search, absent: Array) -> float:
    """Edges too faint to list are a misfit too, but no noise. The median squared z-score of the
    `absent` links tells the part that is (genomic control; Devlin and Roeder, 1999)."""
    counted, most = found.fitter.data.counted, found.dispersion
    if most <= 1 or found.is_gross or not counted or len(absent) < FEWEST_ABSENT:
        return most
    return float(np.clip(most * np.median(absent) / chdtri(1, 0.5), 1, most))


def _lumpiness(found: Search, present: Array) -> float:
    """Beside strong edges a misfit gathers in a few pairs, which pass for fainter edges unless a
    push checks them. This factor on the variances follows the squared z-scores of the `present`."""
    if found.fitter.data.pushes is not None or not found.fitter.data.counted or not present.size:
        return 1.0
    strength = np.median(present) / found.fitter.prices.bar
    return float(np.clip((1 - 1 / found.dispersion) * strength, 1, LUMPIEST))


def _learnt_odds(
    factors: Array, z_score: Array, known: Array, present: Mask, doubt: float, prices: Prices
) -> Array:
    """The log-odds of each edge, under a prior that EM learns from all of them."""
    free, mixture = prices.allowed & ~prices.required, EVEN
    chances, counted = present * 1.0, free & (present | ~present.T)
    for _ in range(EM_STEPS):
        mixture = learn_mixture(factors[:, counted], mixture, chances[counted])
        positive = positive_share(chances, z_score)
        evidence = mixed(factors, mixture) + prices.signed * sign_factor(z_score, positive)
        odds = pair_log_odds(chances, free) + known + doubted(evidence, doubt)
        # An absent link's two directions rest on the same evidence, and share one chance.
        shared = np.exp(odds - np.logaddexp(0, np.logaddexp(odds, odds.T)))
        chances = np.where(present | present.T, present, shared) * free
    return np.asarray(odds)


def _exchanges(model: Quadratic, rows: Indices, columns: Indices, prices: Prices) -> Moves:
    """Those of one edge for another that is not its reverse."""
    n, free = len(prices.allowed), model.free[: len(rows)]
    flat, reverse, inner = rows * n + columns % n, columns * n + rows, columns < n
    dropped = np.flatnonzero(inner & free & ~prices.required.flat[flat])
    added, prior = np.flatnonzero(inner & ~free), prices.prior.flat[flat]
    falls, weights = model.exchanges(dropped, added)
    gains = falls / 2 + prior[added] - prior[dropped, None]
    possible = (flat[dropped, None] != reverse[added]) & ((weights > 0) | prices.signed)
    first, second = np.nonzero(possible & (gains > NEGLIGIBLE))
    return flat[dropped[first]], flat[added[second]], gains[first, second].clip(max=0)


def _rivals(found: Search) -> tuple[Array, Array]:
    """The log posterior, less the best's, of the best rival that reverses or toggles each pair."""
    n, least = len(found.fitter.prices.allowed), found.fitter.total(found.best)
    present = found.best.structure.support[:n, :n]
    reversal, changed = np.full((2, n, n), -np.inf)
    if not found.surveyed or found.dispersion > 1:
        reversal = -reversal_losses(found.fitter, found.best, ~present.T).clip(min=0) / 2
        only = present & ~present.T & (present.sum(axis=1) == 1)[:, None]
        only &= found.fitter.prices.allowed.T & ~found.fitter.prices.required
        # An only cause owes its direction to those before it, if there is no other evidence.
        while found.fitter.data.is_bare:
            inherited = np.where(only, reversal.max(axis=1), -np.inf)
            if not (inherited > reversal).any():
                break
            reversal = np.maximum(reversal, inherited)
    for total, other in found.rivals:
        turned = present & ~present.T & other.T & ~other
        for own, where in ((reversal, turned), (changed, (present != other) & ~turned & ~turned.T)):
            own[where] = np.maximum(own[where], min(least - total, 0) / 2)
    return reversal, changed


def _coincidences(found: Search) -> Array:
    """N x N: White's variance of each weight over the nominal one, if there were no such edge.

    So one event that two nodes share by chance cannot vouch for itself. It is at least 1.
    """
    n = len(found.fitter.data.units)
    shift, (robust, nominal) = found.best.structure.weights[:n, :n], np.zeros((2, n, n))
    for table in found.fitter.data.tables.values():
        y = table.rows.astype(float)
        x, squares = y - y @ shift.T, y * y
        robust += (x * x).T @ squares + 2 * shift * (x.T @ (squares * y))
        robust += shift**2 * np.sum(squares * squares, axis=0)
        second = np.sum(x * x, axis=0)[:, None] + 2 * shift * (x.T @ y)
        nominal += (second + shift**2 * squares.sum(axis=0)) * squares.mean(axis=0)
    return np.asarray(np.divide(robust, nominal, out=robust, where=nominal > 0).clip(min=1))
