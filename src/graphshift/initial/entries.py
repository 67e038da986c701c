"""Read S straight off H, its inverse or its logarithm, whichever is c0 I + c1 S."""

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.model.moment_conditions import MomentConditions

HALF_NORMAL_MEDIAN = 0.6745  # In standard deviations.
FIRST_QUANTILE = 0.1  # The noise is found if at least this share of the entries is zero in truth.
CLEAR = 4.0  # Standard errors: noise passes this at one entry in 16,000.
NEGLIGIBLE = 1e-10  # Relative to the largest entry: the rounding of an exact matrix.


def z_scores(matrix: Array, moments: MomentConditions, slope: Array | None = None) -> Array:
    """|entries| / their noise, N x N, for a function of H whose error is `slope` dH `slope`.

    The noise has the shape that the moments give, and a level that grows from the smallest
    entries until it takes in no more of them. The diagonal counts from its median.
    """
    rows, columns = moments.error_shape
    if slope is not None:
        rows, columns = slope @ rows @ slope.T, slope.T @ columns @ slope
    centred = matrix - np.median(matrix.diagonal()) * np.eye(len(matrix))
    spread = np.sqrt(np.abs(np.outer(rows.diagonal(), columns.diagonal())))
    size = np.abs(centred) / spread.clip(min=NEGLIGIBLE * spread.max())
    ranked = np.sort(size, axis=None)
    least = max(moments.least_noise, NEGLIGIBLE * ranked[-1], np.finfo(float).tiny)
    count = 1 + int(FIRST_QUANTILE * size.size)
    while True:
        noise = max(ranked[count // 2] / HALF_NORMAL_MEDIAN, least)
        within = int(np.searchsorted(ranked, CLEAR * noise, side="right"))
        if within <= count:
            return np.asarray(size / noise)
        count = within


def sparse_inverse(filter: Array, own: float, links: Mask) -> Array:
    """The N x N matrix W, equal to `own` I but on these links, that minimises |WH - I|.

    Cutting H^-1 down to the links would not do: if it is nearly singular, the result is far from
    the inverse of H.
    """
    weights = own * np.eye(len(filter))
    gram, wanted = filter @ filter.T, (np.eye(len(filter)) - own * filter) @ filter.T
    for row, chosen in enumerate(links):
        weights[row, chosen] += np.linalg.solve(gram[np.ix_(chosen, chosen)], wanted[row, chosen])
    return weights


def logarithm(filter: Array) -> tuple[Array, Array]:
    """The real parts of log H and of H^(-1/2), from H = V diag(values) V^-1."""
    values, vectors = np.linalg.eig(filter)
    logs, back = np.log(values.astype(complex)), np.linalg.inv(vectors)
    return (vectors * logs @ back).real, (vectors * np.exp(-logs / 2) @ back).real
