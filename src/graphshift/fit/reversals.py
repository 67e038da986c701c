"""Turn a link round, which no small step in the weights can do."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.fit.structure import Fitter
from graphshift.model.fisher import Fisher
from graphshift.model.structure import Point, Structure


def reversal_losses(fitter: Fitter, point: Point, among: Mask) -> Array:
    """N x N: what the quadratic model loses if a link is reversed. Infinite where none can be."""
    support, prices, n = point.structure.support, fitter.prices, len(among)
    among = among & support[:n, :n] & prices.allowed.T & ~prices.required
    wide, losses = support.copy(), np.full((n, n), np.inf)
    wide[:n, :n] |= among.T
    place = np.zeros(support.shape, dtype=np.intp)
    for patch in fitter.patches(Fisher(point, fitter.data), wide) if among.any() else ():
        (rows, columns), model = patch.at, patch.quadratic()
        place[patch.at] = np.arange(len(rows))
        own = np.flatnonzero((columns < n) & among[rows, columns % n])
        reverse = place[columns[own], rows[own]]
        falls = model.exchanges(own, reverse)[0].diagonal()
        falls = falls + 2 * (prices.prior.T - prices.prior)[rows[own], columns[own]]
        losses[rows[own], columns[own]] = np.where(model.free[reverse], prices.bar, -falls)
    return np.where(np.isfinite(losses), losses * _saturation(fitter, point.structure), losses)


def _saturation(fitter: Fitter, structure: Structure) -> Array:
    """N x N: the share of that loss which is real, where a link's ends share all other causes.

    Reversing such a link keeps the covariance (Chickering, 1995), and turns the two inputs by an
    angle a. Other evidence then loses sin^2 a cos^2 a, which the quadratic model takes for tan^2 a.
    """
    data, support = fitter.data, structure.support
    n, shares = len(data.units), np.ones((len(data.units),) * 2)
    targets, sources = np.nonzero(support[:n, :n])
    covered = np.sum(support[targets] != support[sources], axis=1) == 1
    if data.pushes is not None:  # The shifts of the means are linear in the weights.
        covered &= ~(data.pushes.pushed[:, targets] | data.pushes.pushed[:, sources]).any(axis=0)
    at, variances = (targets[covered], sources[covered]), structure.variances.mean(axis=0)
    tangents = structure.weights[at] ** 2 * variances[at[1]] / variances[at[0]]
    shares[at] = 0 if data.is_bare else (1 + tangents) ** -2.0
    return shares


def reversed_link(fitter: Fitter, point: Point, target: int, source: int) -> Point | None:
    """Rotate the equations of its two nodes until the link vanishes, and drop what is needless.

    The rotation keeps the covariance, and lends each node the causes of the other.
    """
    old, pair = point.structure, [target, source]
    w, spread = (np.eye(len(old.weights)) - old.weights)[pair], old.variances[:, pair]
    first, second = np.average(spread, axis=0, weights=fitter.data.counts)
    mix = np.array([[1, -w[0, source]], [w[0, source] * second, first]])
    mix /= (mix @ w)[[0, 1], pair][:, None]
    weights, support, variances = old.weights.copy(), old.support.copy(), old.variances.copy()
    support[pair] = support[pair].any(axis=0)
    support[target, source], support[source, target] = False, True
    support &= fitter.prices.possible(len(support))
    weights[pair], variances[:, pair] = -mix @ w, spread @ mix.T**2
    start = fitter.evaluate(
        replace(old, weights=weights * support, support=support, variances=variances)
    )
    return start and fitter.descend(start, grow=False)
