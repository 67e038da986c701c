"""Turn a link round, which no small step in the weights can do."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.fit.structure import Fitter
from graphshift.model.fisher import Fisher
from graphshift.model.structure import Point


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
    return losses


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
