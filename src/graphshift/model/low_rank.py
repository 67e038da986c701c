"""The low-rank part of a covariance: what hidden causes add to it."""

import numpy as np
from scipy.linalg import eigh, qr

from graphshift.aliases import Array, Mask

MAX_SHARE = 1 / 3  # Causes for each node: more than this could explain anything.
MARGIN = 1.25  # Over the largest eigenvalue that sampling gives, which itself varies.
MAX_NAMED = 4  # The strongest causes that a factor analysis looks for.
STEPS = 40  # Of a factor analysis: only the pattern of its loadings is read.
SHARES = 0.15  # Of a cause's largest loading: a node with less is not said to share it.


def chance_spike(nodes: int, samples: float) -> float:
    """The eigenvalue that a whitened sample covariance stays under (Marchenko and Pastur)."""
    return float(MARGIN * (1 + np.sqrt(nodes / samples)) ** 2)


def spikes(seen: Array, expected: Array, least: float, most: int | None = None) -> Array:
    """The N x R matrix L for which `expected` + L L' is the likeliest covariance, given `seen`.

    It keeps the directions in which `seen` is more than `least` times `expected`, the strongest
    last (Tipping and Bishop, 1999).
    """
    most = most or max(int(MAX_SHARE * len(seen)), 1)
    sizes, directions = eigh(seen, expected, subset_by_index=(len(seen) - most, len(seen) - 1))
    clear = sizes > least
    return np.asarray(expected @ directions[:, clear] * np.sqrt(sizes[clear] - 1))


def common_factors(covariance: Array, filter: Array, samples: float) -> Array:
    """The N x R loadings L in covariance = H diag(a) H' + diag(b) + L L', with R as low as fits.

    The variances a and b take multiplicative steps up the likelihood, and L follows them.
    """
    n, bar = len(filter), chance_spike(len(filter), samples)
    basis, base = np.hstack([filter, np.eye(n)]), np.diag(covariance.diagonal())
    variances = np.r_[np.full(n, np.trace(base) / np.sum(filter**2)), base.diagonal()] / 2
    loadings: Array = np.zeros((n, 0))
    for rank in range(min(int(MAX_SHARE * n), MAX_NAMED) + 1):
        if not spikes(covariance, base + loadings @ loadings.T, bar, 1).size:
            return loadings
        for _ in range(STEPS):
            base = basis * variances @ basis.T
            loadings = spikes(covariance, base, 1.0, rank) if rank else loadings
            weighted = np.linalg.solve(base + loadings @ loadings.T, basis)
            variances *= np.sum(weighted * (covariance @ weighted), 0) / np.sum(weighted * basis, 0)
    return loadings


def sharing(loadings: Array) -> Mask:
    """R x N: the nodes of each cause, in the basis in which each has a node to itself."""
    pivots = qr(loadings.T, mode="r", pivoting=True)[1][: loadings.shape[1]]
    sizes = np.abs(np.linalg.solve(loadings[pivots].T, loadings.T))
    return np.asarray(sizes > SHARES * sizes.max(axis=1, keepdims=True))
