"""Read a sparse matrix straight off a noisy estimate of it."""

import numpy as np

from graphshift.aliases import Array, Mask

HALF_NORMAL_MEDIAN = 0.6745
FIRST_QUANTILE = 0.1  # The noise is found if at least this share of the entries is zero in truth.
LONG_ROW = 400  # Rows with more links cost minutes to solve, and mean that H is no IIR filter.
NEGLIGIBLE = 1e-10  # Relative to the largest entry: the rounding of an exact matrix.


def significant(
    matrix: Array, rows: Array, columns: Array, least: float, z_score: float = 4.0
) -> Mask:
    """The entries that stand out from noise whose covariance has the shape rows (x) columns.

    The noise level grows from the smallest entries until it takes in no more of them. On the
    diagonal, what counts is the distance from the median.
    """
    centred = matrix - np.median(matrix.diagonal()) * np.eye(len(matrix))
    spread = np.sqrt(np.abs(np.outer(rows.diagonal(), columns.diagonal())))
    size = np.abs(centred) / spread.clip(min=NEGLIGIBLE * spread.max())
    ranked = np.sort(size, axis=None)
    count = 1 + int(FIRST_QUANTILE * size.size)
    while True:
        noise = max(ranked[count // 2] / HALF_NORMAL_MEDIAN, NEGLIGIBLE * ranked[-1] / z_score)
        noise = max(noise, least)
        within = int(np.searchsorted(ranked, 4 * noise, side="right"))
        if within <= count:
            return np.asarray(size > z_score * noise)
        count = within


def inverse_weights(filter: Array, links: Mask) -> Array:
    """The W on these links and a common diagonal that minimises |WH - I|.

    Cutting H^-1 down to the links would not do: if it is nearly singular, the result is far from
    the inverse of H. A diagonal entry in `links` is free of the others.
    """
    n = len(filter)
    inverse, counts = np.linalg.inv(filter), links.sum(axis=1)
    own = np.median(inverse.diagonal())
    weights = np.where(links & (counts > LONG_ROW)[:, None], inverse, own * np.eye(n))
    for row in np.flatnonzero((counts > 0) & (counts <= LONG_ROW)):
        chosen = np.flatnonzero(links[row])
        wanted = -own * filter[row]
        wanted[row] += 1
        weights[row, chosen] += np.linalg.lstsq(filter[chosen].T, wanted)[0]
    return weights
