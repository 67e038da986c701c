"""Rough networks that commute with a symmetric matrix, given its eigenvalues and eigenvectors."""

from collections.abc import Iterator

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.joint.descent import descend
from graphshift.joint.space import Space

STEPS = 1000
DISTINCT = 3.0  # Eigenvalues whose logarithms differ by more than about this count alike.
MAX_DESIGN = 200_000  # Entries times eigenspaces: about 70 nodes, or more if eigenvalues repeat.
SEEDS = 5  # The links tried as an edge, from each of the matrix and its inverse.
ALIKE = 0.03  # Entries within this share of each other may mirror one another: one is tried.
REWEIGHTINGS = 25
SMOOTHINGS = np.geomspace(0.3, 0.003, REWEIGHTINGS)  # The size under which an entry counts as zero.
BANNED, NEGATIVE = 30.0, 8.0  # The costs of an entry that must be zero, and of a negative one.


def commuting_weights(values: Array, vectors: Array, space: Space) -> Array:
    """The non-negative weights that are most nearly diagonal in the eigenbasis.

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


def sparse_functions(
    values: Array, vectors: Array, eigenspaces: Indices, space: Space
) -> Iterator[Array]:
    """For a few likely edges, the function of the matrix with that edge and the least others.

    A regular, bipartite or symmetric graph commutes with many others, and `commuting_weights`
    returns a blend of them. Each of these is a least-absolute fit, by reweighted least squares.
    """
    n, count = len(values), eigenspaces[-1] + 1
    rows, columns = np.tril_indices(n)
    if len(rows) * count > MAX_DESIGN:
        return
    design = vectors[rows] * vectors[columns] @ np.eye(count)[eigenspaces]
    links = space.allowed[rows, columns] & (rows != columns)
    seeds = [
        _seeds(np.abs((vectors * values**power @ vectors.T)[rows, columns]) * links)
        for power in (1, -1)
    ]
    for seed in np.unique(np.concatenate(seeds)):
        entries = np.zeros(len(rows))
        for smoothing in SMOOTHINGS:
            cost = np.where(links, np.where(entries < 0, NEGATIVE, 1.0), BANNED)
            gram = design.T * (cost / np.hypot(entries, smoothing)) @ design
            entries = design @ np.linalg.solve(gram, design[seed])
            entries /= entries[seed]
        weights = np.zeros((n, n))
        weights[rows, columns] = entries.clip(min=0) * links
        yield weights


def _seeds(sizes: Array) -> Indices:
    """The positions of the largest entries that differ in size."""
    chosen: list[int] = []
    left = sizes * (sizes > ALIKE**2 * sizes.max())
    while left.any() and len(chosen) < SEEDS:
        chosen.append(int(left.argmax()))
        left = left * (left < (1 - ALIKE) * left.max())
    return np.array(chosen, dtype=int)
