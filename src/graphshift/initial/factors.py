"""Hidden causes of many nodes: the low-rank part of a precision matrix that is otherwise sparse.

See Chandrasekaran, Parrilo and Willsky (2012).
"""

import numpy as np

from graphshift.aliases import Array

MAX_FACTORS = 8  # Each costs a search of its own.
NODES_PER_FACTOR = 10  # Among fewer, a factor cannot be told from a few edges.
REFITS = 12  # Of the low-rank part without the sparse one: each about halves its error.
OUTLYING = 4.5  # Times the median residual, so three sigma: such a tie is an edge's.
CLEAR = 4.5  # Times sqrt(N) median residuals: half again the largest eigenvalue of noise.


def low_rank_part(precision: Array, samples: float) -> Array:
    """N x K: U, so that precision + UU' is sparse but for the noise of so many samples."""
    n, sizes = len(precision), np.sqrt(precision.diagonal())
    partial = np.eye(n) - precision / np.outer(sizes, sizes)
    loadings = np.zeros((n, min(MAX_FACTORS, n // NODES_PER_FACTOR)))
    basis = np.linalg.qr(np.linalg.solve(precision, partial[:, : loadings.shape[1]]))[0]
    for _ in range(REFITS if loadings.size else 0):
        fitted = loadings @ loadings.T
        left = partial - fitted
        np.fill_diagonal(left, 0)
        noise = max(np.median(np.abs(left)), samples**-0.5 / 2)
        fitted += left * (np.abs(left) < OUTLYING * noise)
        basis = np.linalg.qr(fitted @ basis)[0]
        ties, axes = np.linalg.eigh(basis.T @ fitted @ basis)
        loadings = basis @ axes * np.sqrt(ties * (ties > CLEAR * noise * np.sqrt(n)))
    return np.asarray(loadings[:, loadings.any(axis=0)] * sizes[:, None])
