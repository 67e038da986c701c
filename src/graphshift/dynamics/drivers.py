"""Hidden drivers: the low-rank part of a precision matrix that is otherwise sparse.

A cause that is not measured ties every pair of the nodes that it drives, whereas edges within a
step tie few (Chandrasekaran, Parrilo and Willsky, 2012).
"""

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.dynamics.lags import CLEAR_Z, Lags, Recording
from graphshift.dynamics.timeline import TINY, decayed

MAX_DRIVERS = 8  # With more, their pasts would take too many of each equation's samples.
MEMBER = 0.3  # Of a driver's largest loading: nodes with more are named as sharing it.
DENSITY = 0.4  # Of a driver's mean tie: what must be left without a tree's worth of its pairs.
RIDGE = 1e-8  # On a correlation matrix: lets nodes without noise of their own be inverted.
DECAYS = (0.6, 0.9)  # Of running means of a driver: with its last values, they follow any memory.
DRIVER_LAGS = 2  # The last values of a driver that every equation holds, at least.
ROWS_PER_NUISANCE = 20  # So drivers and stimuli take at most a twentieth of the samples.
ROTATIONS = 30  # Varimax settles in about ten.


def partial_correlations(rows: Array) -> tuple[Array, Array]:
    """N x N, with a zero diagonal; and the N standard deviations given all other columns."""
    spread = rows.std(axis=0) + TINY
    scaled, count = rows / spread, rows.shape[1]
    # Shrinkage stands in for the rows that a wide table lacks.
    ridge = max(RIDGE, 2 * count / len(rows) - 1)
    precision = np.linalg.inv(scaled.T @ scaled / len(rows) + ridge * np.eye(count))
    root = np.sqrt(precision.diagonal())
    return np.eye(count) - precision / root / root[:, None], spread / root


def find_drivers(innovations: Array) -> tuple[Array, Array]:
    """Loadings W (N x K) and scales d (N), so that x / d has the precision I - WW' + sparse."""
    rows, count = innovations.shape
    partial, scale = partial_correlations(innovations)
    ties, axes = np.linalg.eigh(partial)
    ratio = min(count / rows, 1)
    strong = np.flatnonzero(ties > 1 - (1 - ratio) / (1 + np.sqrt(ratio)) ** 2)[-MAX_DRIVERS:]
    loadings = axes[:, strong] * np.sqrt(ties[strong])
    # A weak driver may share its eigenvector with edges, until a rotation parts them.
    dense = np.array([_is_dense(own, partial, rows) for own in loadings.T], dtype=bool)
    rest = [own for own in _varimax(loadings[:, ~dense]).T if _is_dense(own, partial, rows)]
    return _varimax(np.column_stack([loadings[:, dense], *rest])), scale


def members(loadings: Array) -> Mask:
    """The nodes that each driver moves, in the shape of `loadings`."""
    return np.asarray(np.abs(loadings) > MEMBER * np.abs(loadings).max(axis=0))


def driver_pasts(recording: Recording, fit: Lags, weights: Array) -> Array:
    """P x K': the drivers' last values and running means, read from what the edges leave."""
    line, account = recording.line, fit.account
    drivers = (account.values - account.known) @ weights
    drivers[line.age > 0] -= fit.equations.regressors @ (fit.found.coefficients.T @ weights)
    running = [decayed(drivers, decay) for decay in DECAYS]
    # An edge also passes on what the drivers did to its source, so they need its delay.
    lags = [*range(1, DRIVER_LAGS + 1), *(lag for lag in fit.coefficients if lag > DRIVER_LAGS)]
    pasts = [line.lagged(own, 1) for own in running] + [line.lagged(drivers, lag) for lag in lags]
    return np.hstack(pasts)[:, : max(len(drivers) // ROWS_PER_NUISANCE, weights.shape[1])]


def _is_dense(loading: Array, partial: Array, rows: int) -> bool:
    """Whether its members stay tied without the strongest pairs, as many as a tree would have."""
    nodes = np.flatnonzero(members(loading))
    first, second = (nodes[own] for own in np.triu_indices(len(nodes), 1))
    expected = loading[first] * loading[second]
    found = expected * partial[first, second]
    rest = np.argsort(-found)[len(nodes) - 1 :]
    left, size = found[rest].sum(), np.sum(expected[rest] ** 2)
    dense = left * np.sum(expected**2) > DENSITY * size * found.sum()
    return bool(dense and left > CLEAR_Z * np.sqrt(size / rows))


def _varimax(loadings: Array) -> Array:
    """The rotation in which each column loads on the fewest nodes (Kaiser, 1958)."""
    rotated = loadings
    for _ in range(ROTATIONS):
        slope = loadings.T @ (rotated**3 - rotated * np.mean(rotated**2, axis=0))
        left, _, right = np.linalg.svd(slope)
        rotated = loadings @ left @ right
    return rotated
