"""First networks for independent inputs: the sparsest acyclic one, and the likeliest tree."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from graphshift.aliases import Array, Indices, Mask
from graphshift.model.prices import Prices

ROUNDS = 5  # Of moving every node and tucking every edge. Orders seldom improve after the third.
WORK = 1e10  # Over the fourth power of the nodes: the further rounds that take a few seconds.
PLATEAU = 1.5  # In edges: a tuck may cost so much, since the next one often gains more.
LINKED = 0.3  # Of an edge: nodes with this much between them are neighbours.
CHANCE = 4.0  # A squared z-score that chance often reaches costs nothing.
AGAINST = 1e3  # What a clear edge costs, in edges, if only its reverse is allowed.


def _factor(covariance: Array) -> Array:
    """Lower triangular W with W C W' = I: each node regressed on all before it."""
    return np.asarray(lapack.dtrtri(np.linalg.cholesky(covariance), lower=True)[0])


def _squares(factor: Array) -> Array:
    """The squared z-scores of those regressions, for one sample."""
    squares = factor**2
    return np.asarray(np.tril(squares / squares.cumsum(axis=0).clip(min=np.finfo(float).tiny), -1))


def _edges(squares: Array, bar: float) -> Array:
    """How much of an edge each squared z-score is: from 0 within chance to 1 past the bar."""
    return np.asarray(((squares - CHANCE) / bar).clip(0, 1))


def _peeled(covariance: Array, prices: Array, count: float, bar: float) -> Indices:
    """An order from its end: the last node is the one whose removal leaves the fewest links.

    Removing a sink parts its causes, and removing any other node joins its neighbours (Squires,
    Amaniampong and Uhler, 2020).
    """

    def links(precision: Array) -> Array:
        return _edges(count * precision**2 / np.outer(*[precision.diagonal()] * 2), bar)

    precision, left, order = np.linalg.inv(covariance), np.arange(len(covariance)), []
    costs, stale = np.zeros(len(left)), np.ones(len(left), dtype=bool)
    while len(left):
        now = links(precision) - np.eye(len(left))
        for k in np.flatnonzero(stale):
            near = np.flatnonzero(now[k] > LINKED)
            own, among = precision[k, near], precision[near][:, near]
            joined = links(among - np.outer(own, own) / precision[k, k]) - links(among)
            barred = now[k, near] @ (prices[left[k], left[near]] - 1)
            costs[k] = joined.sum() / 2 + barred + len(near) / len(covariance) ** 2
        k = costs.argmin()
        kept, own = np.arange(len(left)) != k, precision[k]
        stale = (now[(now[k] > LINKED) | ~kept] > LINKED).any(axis=0)[kept]
        precision = (precision - np.outer(own, own) / own[k])[kept][:, kept]
        order.append(left[k])
        left, costs = left[kept], costs[kept]
    return np.array(order[::-1])


def _best_place(covariance: Array, prices: Array, count: float, bar: float) -> Array:
    """The edges that each place for the last node leaves, if the others keep their order."""

    def edges(squares: Array, price: Array) -> Array:
        return np.asarray(np.sum(price * _edges(count * squares, bar), axis=1))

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


def _tucked(order: Indices, present: Mask, target: int, source: int) -> Indices:
    """With the target, and its ancestors that lie between the two, just before the source.

    `present` holds the edges, and like both ends runs over the places in the order.
    """
    moved = np.arange(len(order)) == target
    for place in range(target, source, -1):
        if moved[place]:
            moved |= present[place]
    moved[: source + 1] = False
    return np.concatenate([order[:source], order[moved], order[source:][~moved[source:]]])


def sparsest_order(
    covariance: Array, prices: Prices, count: float, tick: Callable[[], None]
) -> Indices:
    """The order in which the fewest squared z-scores pass the bar.

    It has the true links and colliders (Raskutti and Uhler, 2018). Each round moves every node to
    its best place, and then tucks every edge, as in Lam, Andrews and Ramsey (2022).
    """
    allowed, bar = prices.allowed, prices.bar
    edges = np.where(allowed.T & ~allowed, AGAINST, 1 - 2 * prices.prior.clip(max=0) / bar)

    def judged(order: Indices) -> tuple[float, Mask]:
        tick()
        own = _edges(count * _squares(_factor(covariance[order][:, order])), bar)
        return float(np.vdot(own, edges[order][:, order])), own > LINKED

    best = order = _peeled(covariance, edges, count, bar)
    least = np.inf
    for later in reversed(range(min(ROUNDS, 1 + int(WORK / len(order) ** 4)))):
        for node in order.copy():
            tick()
            rest = order[order != node]
            last = np.r_[rest, node]
            costs = _best_place(covariance[last][:, last], edges[last][:, last], count, bar)
            order = np.insert(rest, costs.argmin(), node)
        (cost, present), before = judged(order), least
        if cost < least:
            best, least = order, cost
        if not later or abs(cost - before) < 1 / 2:
            break
        for ends in order[np.argwhere(present)]:
            target, source = np.argsort(order)[ends]
            if present[target, source]:
                other = _tucked(order, present, target, source)
                if (trial := judged(other))[0] < cost + PLATEAU:
                    order, (cost, present) = other, trial
    return best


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
