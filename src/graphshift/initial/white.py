"""The filter of white inputs on an undirected graph, where Cy = H^2.

That leaves the sign of each eigenvalue of H open. But H = f(S) changes sign only at the few roots
or poles of f, so a rough S, which puts the eigenvalues in order, leaves few choices.
"""

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.initial.commutant import commuting_weights, sparse_functions
from graphshift.model.objective import ROUNDING
from graphshift.model.space import Space

CUTS = 40  # The places at which f may change sign: every place, in a graph of up to this size.
KEPT = 3  # The choices of signs that go on to the search, beside the positive root.
SPLIT = 6.0  # Over the root of P: how far sampling splits the logarithm of a repeated eigenvalue.
ROUNDED = 1e-5  # And how far rounding does.
FAINT = 0.08  # A rough weight below this share of the largest is no edge.
CLOSE = 1e-4  # A rough network that leaves this share unexplained is as good as exact.
THRIFT = 3.0  # Twice the edges must leave 2^THRIFT times less unexplained.


def eigenspaces(values: Array, samples: float) -> Indices:
    """A label for each of the rising eigenvalues: the same for those that may be equal in truth."""
    logs = np.log(values.clip(min=ROUNDING * values[-1]))
    return np.cumsum(np.diff(logs, prepend=logs[0]) > max(SPLIT / np.sqrt(samples), ROUNDED))


def signed_roots(
    covariance: Array, samples: float, space: Space
) -> tuple[list[Array], Array | None]:
    """N x N roots V diag(signs sqrt(values)) V' of the covariance, the likeliest first.

    With them come the rough N x N weights that put the eigenvalues in order.
    """
    values, vectors = np.linalg.eigh(covariance)
    values = values.clip(min=ROUNDING * values[-1])
    sizes, positive = np.sqrt(values), np.ones(len(values))

    def judged(weights: Array) -> tuple[float, Array, Array]:
        weights = weights * (weights > FAINT * weights.max())
        turned = vectors.T @ space.matrix(weights) @ vectors
        spectrum = turned.diagonal()
        signs = _sign_choices(spectrum)
        misfits = _misfits(signs * sizes, spectrum)
        astray = np.sum((turned * (sizes - sizes[:, None]) / (sizes + sizes[:, None])) ** 2)
        left = misfits.min() + astray / np.sum(turned**2) + CLOSE + len(values) / samples
        cost = np.log(left) + THRIFT * np.log(np.count_nonzero(weights))
        return float(cost), weights, signs[np.argsort(misfits)[:KEPT]]

    rough, choices = None, [positive]
    if not space.balanced:  # The spectrum of a Laplacian lies on one side of zero.
        found = [
            commuting_weights(values, vectors, space),
            *sparse_functions(values, vectors, eigenspaces(values, samples), space),
        ]
        if judgements := [judged(weights) for weights in found if weights.max() > 0]:
            _, rough, ranked = min(judgements, key=lambda judgement: judgement[0])
            choices = [*ranked] if (ranked > 0).all(axis=1).any() else [*ranked, positive]
    return [(vectors * signs * sizes) @ vectors.T for signs in choices], rough


def _sign_choices(spectrum: Array) -> Array:
    """As rows: each pattern that is negative on one stretch of the spectrum, short of its top."""
    rank = np.argsort(np.argsort(spectrum))
    cuts = np.unique(np.linspace(0, len(rank) - 1, CUTS).round())
    low, high = (cuts[index, None] for index in np.triu_indices(len(cuts), 1))
    return np.vstack([np.ones(len(rank)), np.where((rank >= low) & (rank < high), -1.0, 1.0)])


def _misfits(responses: Array, spectrum: Array) -> Array:
    """How far each row is from a quadratic in the spectrum, or its inverse or log from a line."""

    def left(values: Array, weight: Array, order: int) -> Array:
        basis, values = np.vander(spectrum, order + 1) * weight[:, None], values * weight
        residuals = values - values @ np.linalg.pinv(basis).T @ basis.T
        return np.asarray(np.mean(residuals**2, axis=1) / spread)

    sizes = np.abs(responses[0])
    spread = np.var(sizes / (sizes + np.median(sizes))) + ROUNDING
    polynomial = left(responses, 1 / (sizes + np.median(sizes)), 2)
    iir = left(1 / responses, 1 / (1 / sizes + np.median(1 / sizes)), 1)
    heat = left(np.log(sizes)[None], np.full(len(sizes), 0.5), 1)
    return np.minimum(np.minimum(polynomial, iir), np.where((responses > 0).all(1), heat, np.inf))
