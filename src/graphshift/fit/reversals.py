"""Turn a link round, which no small step in the weights can do."""

import numpy as np

from graphshift.aliases import Mask
from graphshift.fit.structure import Fitter
from graphshift.model.structure import Point, Structure

DOUBTED = 8.0  # In links' worth: a reversal is worth a try if the quadratic model loses less.


def doubted(fitter: Fitter, point: Point, among: Mask) -> list[tuple[tuple[int, int], float]]:
    """The links that might point the other way, by rising loss in the quadratic model."""
    support, n = point.structure.support, len(fitter.allowed)
    among = among & support[:n, :n] & fitter.allowed.T & ~fitter.required
    if not among.any():
        return []
    wide, place = support.copy(), np.zeros(support.shape, dtype=np.intp)
    wide[:n, :n] |= among.T
    rows, columns = np.nonzero(wide)
    place[wide] = np.arange(len(rows))
    model, _ = fitter.quadratic(point, (rows, columns))
    targets, sources = np.nonzero(among)
    own, reverse = place[targets, sources], place[sources, targets]
    losses = np.where(model.free[reverse], fitter.bar, -model.exchanges(own, reverse)[0].diagonal())
    likely = [k for k in np.argsort(losses) if losses[k] < DOUBTED * fitter.bar]
    return [((int(targets[k]), int(sources[k])), float(losses[k])) for k in likely]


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
    support &= np.isfinite(fitter.prices(len(support)))
    weights[pair], variances[:, pair] = -mix @ w, spread @ mix.T**2
    start = fitter.evaluate(Structure(weights * support, support, variances, old.noise))
    return start and fitter.descend(start, grow=False)
