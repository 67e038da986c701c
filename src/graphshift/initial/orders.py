"""First networks for independent inputs: the sparsest acyclic one, and the likeliest tree."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from graphshift.aliases import Array, Indices, Mask
from graphshift.model.prices import Prices

SWEEPS = 6  # Orders seldom improve after the third.
WORK = 5e10  # Over the fourth power of the nodes: the further sweeps that take about a minute.
CHANCE = 4.0  # A squared z-score that chance often reaches costs nothing.
AGAINST = 1e3  # What a clear edge costs, in edges, if only its reverse is allowed.


def _factor(covariance: Array) -> Array:
    """Lower triangular W with W C W' = I: each node regressed on all before it."""
    return np.asarray(lapack.dtrtri(np.linalg.cholesky(covariance), lower=True)[0])


def _squares(factor: Array) -> Array:
    """The squared z-scores of those regressions, for one sample."""
    squares = factor**2
    return np.asarray(np.tril(squares / squares.cumsum(axis=0).clip(min=np.finfo(float).tiny), -1))


def _best_place(covariance: Array, prices: Array, count: float, bar: float) -> Array:
    """The edges that each place for the last node leaves, if the others keep their order."""

    def edges(squares: Array, price: Array) -> Array:
        return np.asarray(np.sum(price * ((count * squares - CHANCE) / bar).clip(0, 1), axis=1))

    without = _factor(covariance[:-1, :-1])
    first = np.roll(np.arange(len(covariance)), 1)
    loads = without @ covariance[:-1, -1]
    slopes = np.cumsum(loads[:, None] * without, axis=0)
    left = (covariance[-1, -1] - np.cumsum(loads**2)).clip(min=np.finfo(float).eps)[:, None]
    spread = np.cumsum(without**2, axis=0).clip(min=np.finfo(float).tiny)
    own = edges(slopes**2 / (slopes**2 + left * spread), prices[-1, :-1])
    before = edges(_squares(without), prices[:-1, :-1])
    after = edges(_squares(_factor(covariance[first][:, first])), prices[first][:, first])[1:]
    return np.asarray(np.r_[0, own + np.cumsum(before - after)])


def sparsest_order(
    covariance: Array, prices: Prices, count: float, tick: Callable[[], None]
) -> Indices:
    """Move each node in turn to where the fewest squared z-scores pass the bar.

    The sparsest order has the true links and colliders (Raskutti and Uhler, 2018).
    """
    allowed, bar = prices.allowed, prices.bar
    edges = np.where(allowed.T & ~allowed, AGAINST, 1 - 2 * prices.prior.clip(max=0) / bar)
    order = np.lexsort((-np.linalg.inv(covariance).diagonal(), allowed.sum(1) - allowed.sum(0)))
    for _ in range(min(SWEEPS, 1 + int(WORK / len(order) ** 4))):
        gained = 0.0
        for node in order.copy():
            tick()
            place, rest = np.flatnonzero(order == node)[0], order[order != node]
            last = np.r_[rest, node]
            costs = _best_place(covariance[last][:, last], edges[last][:, last], count, bar)
            gained += costs[place] - costs.min()
            order = np.insert(rest, costs.argmin(), node)
        if gained < 1:
            break
    return order


def acyclic_support(covariance: Array, order: Indices, count: float, bar: float) -> Mask:
    """The clear coefficients of each node on those before it."""
    place = np.argsort(order)
    squares = _squares(_factor(covariance[order][:, order]))
    return np.asarray((count * squares > bar)[place][:, place])


def spanning_tree(correlation: Array) -> Mask:
    """The likeliest tree (Chow and Liu, 1968), pointing away from the most correlated node."""
    sizes, tree = np.abs(correlation), np.zeros(correlation.shape, dtype=bool)
    links = minimum_spanning_tree(sizes.max() + 1 - sizes)
    order, parents = breadth_first_order(links, sizes.sum(axis=0).argmax(), directed=False)
    tree[order[1:], parents[order[1:]]] = True
    return tree


def regressions(covariance: Array, support: Mask) -> Array:
    """The least-squares weights of each node on its causes."""
    weights = np.zeros_like(covariance)
    for own, causes, cross in zip(weights, support, covariance, strict=True):
        own[causes] = np.linalg.solve(covariance[np.ix_(causes, causes)], cross[causes])
    return weights
