"""Hidden drivers: the low-rank part of a precision matrix that is otherwise sparse.

A cause that is not measured ties every pair of the nodes that it drives, whereas edges within a
step tie few (Chandrasekaran, Parrilo and Willsky, 2012).
"""

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.dynamics.timeline import TINY

MAX_DRIVERS = 8  # With more, their pasts would take too many of each equation's samples.
MEMBER = 0.3  # Of a driver's largest loading: nodes with more are named as sharing it.
DENSITY = 0.4  # Of a driver's mean tie: what must be left without a tree's worth of its pairs.
CLEAR_Z = 4.0  # And by how many standard errors what is left must exceed nothing.
RIDGE = 1e-8  # On a correlation matrix: lets nodes without noise of their own be inverted.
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


def _is_dense(loading: Array, partial: Array, rows: int) -> bool:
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
