"""Sparse networks S whose edges and two-step paths make up a matrix: A = S + t S^2."""

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.initial.lbfgs import descend

STEP, REACH = 0.02, 5.0  # The grid of log |t|, for an A of unit size: it cancels a path to 1%.
ROUNDING = 1e-5  # Of the largest entry: smaller ones count alike.
CURVATURES = (0.3, 1.0, 3.0, 10.0, 30.0)  # Of t, for a typical entry of 1: each is good to twofold.
TOLERANCES = (1.0, 0.3, 0.1)  # The relative error that counts as none, from stage to stage.
SPARSITY = 0.5  # The price of an edge, beside that of an entry left unexplained.
MAX_NODES = 60  # Here its thousands of steps take about a second.


def sparsest_root(filter: Array) -> Array:
    """The N x N matrix S with S + t S^2 = H - h0 I that is the sparsest over t.

    Without cycles the iteration S <- H - h0 I - t S^2 ends in N steps; with them it may diverge.
    """
    paths = filter - np.median(filter.diagonal()) * np.eye(len(filter))
    paths /= np.copysign(np.abs(paths).max() or 1.0, paths.sum())
    grid = np.exp(np.arange(-REACH, REACH, STEP))
    roots, curvatures = paths[None], np.r_[grid, -grid][:, None, None]
    with np.errstate(all="ignore"):
        for _ in range(len(filter)):
            roots = paths - curvatures * (roots @ roots)
        sizes = np.log(np.abs(roots) + STEP * np.abs(paths) + ROUNDING).sum(axis=(1, 2))
    return np.asarray(roots[np.nan_to_num(sizes, nan=np.inf).argmin()])


def partial_root(edges: Array) -> Mask:
    """N x N: the edges of a sparse S whose paths explain most of A. None in a large network.

    Paths through unmeasured nodes are in A but have no sequel, so no S explains all of it.
    """
    links = edges != 0
    if len(edges) > MAX_NODES or not links.any():
        return np.zeros(edges.shape, dtype=bool)
    a = edges / np.copysign(np.median(np.abs(edges[links])), edges.sum())
    roots = [_robust_root(a, t) for t in CURVATURES]
    return roots[np.argmin([count for count, _ in roots])][1]


def _robust_root(a: Array, t: float) -> tuple[int, Mask]:
    """How many entries it takes to describe A by the S with its signs that minimises

    sum log(e^2 + ((A - S - t S^2) / |A|)^2) + SPARSITY sum log(e + |S|), for a falling tolerance e.
    """
    links, signs, typical = a != 0, np.sign(a), min(1.0, t**-0.5)
    apart, scale = ~np.eye(len(a), dtype=bool), np.where(links, np.abs(a), t * typical**2 / 2)

    def left(sizes: Array) -> Array:
        s = signs * sizes
        return np.asarray((a - s - t * s @ s) * apart / scale)

    sizes = links * typical / 2
    for e in TOLERANCES:

        def objective(sizes: Array, e: float = e) -> tuple[float, Array]:
            s, error, rounded = signs * sizes, left(sizes), sizes + e * typical
            slope = -2 * error / scale / (e**2 + error**2)
            value = np.log(e**2 + error**2).sum() + SPARSITY * np.log(rounded / typical).sum()
            return float(value), signs * (
                slope + t * (slope @ s.T + s.T @ slope)
            ) + SPARSITY / rounded

        sizes = descend(objective, sizes, links, signed=False)[0]
    root = sizes > e * typical
    return int(np.sum(root | (np.abs(left(sizes)) > e))), root
