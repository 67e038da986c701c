"""The filter of white inputs on an undirected graph, where Cy = H^2.

That leaves the sign of each eigenvalue of H open. But H = f(S) changes sign only at the few roots
or poles of f, so a rough S, which puts the eigenvalues in order, leaves few choices.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from graphshift.aliases import Array
from graphshift.joint.descent import descend
from graphshift.joint.misfit import ROUNDING
from graphshift.joint.space import Space

STEPS = 1000
DISTINCT = 3.0  # Eigenvalues whose logarithms differ by more than about this count alike.
CUTS = 40  # The places at which f may change sign: every place, in a graph of up to this size.
KEPT = 3  # The choices of signs that go on to the search, beside the positive root.


def signed_roots(covariance: Array, space: Space) -> tuple[list[Array], Array | None]:
    """Square roots of the covariance, the likeliest first, and the rough weights behind them."""
    values, vectors = np.linalg.eigh(covariance)
    values = values.clip(min=ROUNDING * values[-1])
    sizes, positive = np.sqrt(values), np.ones(len(values))
    rough, choices = None, [positive]
    if not space.balanced:  # The spectrum of a Laplacian lies on one side of zero.
        rough = _commuting_weights(values, vectors, space)
        spectrum = np.einsum("ia,ia->a", vectors, space.matrix(rough) @ vectors)
        ranked = sorted(_sign_choices(spectrum), key=lambda s: _misfit(s * sizes, spectrum))
        choices = ranked[:KEPT]
        if not any((signs > 0).all() for signs in choices):
            choices.append(positive)
    return [(vectors * signs * sizes) @ vectors.T for signs in choices], rough


def _commuting_weights(values: Array, vectors: Array, space: Space) -> Array:
    """The non-negative weights that are most nearly diagonal in the covariance's eigenbasis.

    The entry (a, b) counts by how well sampling tells those two eigenvectors apart.
    """
    apart = (values[:, None] - values) ** 2 / np.outer(values, values)
    weight = apart / (apart + DISTINCT)
    links = space.allowed & ~np.eye(len(values), dtype=bool)

    def objective(weights: Array) -> tuple[float, Array]:
        turned = vectors.T @ space.matrix(weights) @ vectors
        size = float(np.vdot(turned, weight * turned)) + np.finfo(float).tiny
        gradient = space.pull(vectors @ (weight * turned) @ vectors.T) / size - 1 / weights.sum()
        return float(np.log(size) / 2 - np.log(weights.sum())), gradient * links

    if not links.any():
        return links.astype(float)
    return descend(objective, links.astype(float), non_negative=True, steps=STEPS, least_fall=1e-5)


def _sign_choices(spectrum: Array) -> Iterator[Array]:
    """Each pattern that is negative on one stretch of the spectrum, short of its top."""
    rank = np.argsort(np.argsort(spectrum))
    yield np.ones(len(rank))
    cuts = np.unique(np.linspace(0, len(rank) - 1, CUTS).round())
    for low, high in combinations(cuts, 2):
        yield np.where((rank >= low) & (rank < high), -1.0, 1.0)


def _misfit(response: Array, spectrum: Array) -> float:
    """How far the response is from a quadratic in the spectrum, or its inverse from a line."""

    def left(values: Array, order: int) -> float:
        weight = 1 / (np.abs(values) + np.median(np.abs(values)))
        basis = np.vander(spectrum, order + 1) * weight[:, None]
        fitted = basis @ np.linalg.lstsq(basis, values * weight)[0]
        return float(np.sum((fitted - values * weight) ** 2) / np.var(np.abs(values) * weight))

    with np.errstate(all="ignore"):
        return min(left(response, 2), left(1 / response, 1))
