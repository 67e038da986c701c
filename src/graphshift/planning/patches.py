"""A few dozen nodes that stand for a large network: an edge is measured by its neighbourhood."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from graphshift.aliases import Array

MAX_PATCH = 48  # Nodes: enough for an edge's neighbours, and theirs.
PATCH_WORK = 5e5  # Processes x edges^2 of a patch: about a tenth of a second.
FAINTEST = 0.003  # Of a node's variance: the fit leans on no quieter direction.
CROWDED = 0.3  # A patch keeps the mean degree, unless that would make it denser than this.


def patch_size(nodes: int, processes: int, density: float) -> tuple[int, int]:
    """The nodes and the edges of the largest patch that is cheap to rehearse."""
    for size in range(min(nodes, MAX_PATCH), 1, -1):
        per_node = min(density * (nodes - 1), max(density, CROWDED) * (size - 1))
        edges = max(round(per_node * size), 1)
        if processes * edges**2 <= PATCH_WORK:
            break
    return size, edges


def patches(
    covariances: Sequence[Array], size: int, rng: np.random.Generator
) -> Iterator[Sequence[Array]]:
    """The inputs of random nodes, with their own variances and their correlations given the rest.

    Plain correlations would understate how much the processes differ: much of that lies in
    directions that involve the other nodes.
    """
    if size == len(covariances[0]):
        yield from repeat(covariances)
    inverses = _inverses(covariances, noise=0.0)
    while True:
        chosen, patch = rng.choice(len(covariances[0]), size, replace=False), []
        for covariance, inverse in zip(covariances, inverses, strict=True):
            conditional = np.linalg.inv(inverse[np.ix_(chosen, chosen)])
            scale = np.sqrt(covariance.diagonal()[chosen] / conditional.diagonal())
            patch.append(conditional * np.outer(scale, scale))
        yield patch


def visibility(covariances: Sequence[Array], noise: float) -> Array:
    """N x N: the z-score of a lone faint edge from j to i, for each unit of its weight.

    Its square is sum_m (C_m^-1)[i,i] C_m[j,j]: a source should be loud, and its target quiet.
    """
    quiet = np.array([inverse.diagonal() for inverse in _inverses(covariances, noise)])
    return np.asarray(np.sqrt(quiet.T @ np.array([c.diagonal() for c in covariances])))


def _inverses(covariances: Sequence[Array], noise: float) -> list[Array]:
    """With the sensor noise, and the floor under which the joint fit looks no further."""
    variances = np.mean([c.diagonal() for c in covariances], axis=0)
    floor = np.diag(FAINTEST * variances + noise**2 * variances.mean())
    return [np.linalg.inv(c + floor) for c in covariances]
