"""Rough networks that commute with a matrix: a symmetric one is given by its eigenvectors."""

from collections.abc import Iterator

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.initial.lbfgs import descend
from graphshift.model.space import Space

DISTINCT = 3.0  # Eigenvalues whose logarithms differ by more than about this count alike.
MAX_DESIGN = 200_000  # Entries times eigenspaces: about 70 nodes, or more if eigenvalues repeat.
SEEDS = 5  # The links tried as an edge, from each matrix that suggests some.
ALIKE = 0.03  # Entries within this share of each other may mirror one another: one is tried.
MAX_DEGREE = 12  # Higher powers of a fitted shift are mostly its errors.
DEPENDENT = 1e-8  # What is left of a unit vector that adds nothing to a basis.
SMOOTHINGS = np.geomspace(0.3, 0.003, 25)  # By round: the size under which an entry counts as zero.
BANNED, NEGATIVE = 30.0, 8.0  # The costs of an entry that must be zero, and of a negative one.


def commuting_weights(values: Array, vectors: Array, space: Space) -> Array:
    """The N x N weights S >= 0 that minimise sum_ab w_ab (V' S V)_ab^2 / (sum S)^2.

    V holds the eigenvectors, and w_ab says how well sampling tells two of them apart. These are
    the spectral templates of Segarra, Marques, Mateos and Ribeiro (2017).
    """
    apart = (values[:, None] - values) ** 2 / np.outer(values, values)
    weight = apart / (apart + DISTINCT)
    links = space.allowed & ~np.eye(len(values), dtype=bool)

    def objective(weights: Array) -> tuple[float, Array]:
        turned = vectors.T @ space.matrix(weights) @ vectors
        size = float(np.vdot(turned, weight * turned)) + np.finfo(float).tiny
        gradient = space.vjp(vectors @ (weight * turned) @ vectors.T) / size - 1 / weights.sum()
        return float(np.log(size) / 2 - np.log(weights.sum())), gradient

    return descend(objective, links.astype(float), links, signed=False)[0]


def sparse_functions(
    values: Array, vectors: Array, eigenspaces: Indices, space: Space
) -> Iterator[Array]:
    """For a few likely edges, the N x N matrix V diag(g) V' with that edge and the least others.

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
    for entries in _sparsest(design, np.unique(np.concatenate(seeds)), links, signed=False):
        weights = np.zeros((n, n))
        weights[rows, columns] = entries
        yield weights


def sparse_polynomials(shift: Array, filter: Array, space: Space, signed: bool) -> Array:
    """Likewise, K x N x N polynomials in any shift: one for each strong effect of one node.

    A power of a ring is another ring, and a sum of powers may have a far sparser root.
    """
    n = len(shift)
    links = space.allowed & ~np.eye(n, dtype=bool)
    mirrored = links | links.T if space.symmetric else links
    effects = np.abs(filter) * mirrored
    column = np.linalg.norm(effects, axis=0).argmax()
    rows = np.argsort(-effects[:, column])[:SEEDS]
    seeds = rows[effects[rows, column] > 0] * n + column
    found = _sparsest(_polynomials(shift), seeds, mirrored.ravel(), signed)
    return np.asarray(found.reshape(-1, n, n) * links)


def _polynomials(shift: Array) -> Array:
    """As columns: an orthonormal basis of the polynomials in the shift, by Arnoldi's method."""
    n, shift = len(shift), shift / np.abs(shift).max()
    basis = np.eye(n).reshape(1, -1) / np.sqrt(n)
    while len(basis) < min(n, MAX_DEGREE):
        new = (shift @ basis[-1].reshape(n, n)).ravel()
        new -= basis @ new @ basis
        if not (size := np.linalg.norm(new)) > DEPENDENT:
            break
        basis = np.vstack([basis, new / size])
    return np.asarray(basis.T)


def _sparsest(design: Array, seeds: Indices, links: Mask, signed: bool) -> Array:
    """A row for each seed: the combination of columns that is 1 there and least elsewhere."""
    seeds = seeds[np.linalg.norm(design[seeds], axis=1) > DEPENDENT]
    entries = np.zeros((len(seeds), len(design)))
    for smoothing in SMOOTHINGS:
        cost = np.where(links, np.where((entries < 0) & (not signed), NEGATIVE, 1.0), BANNED)
        gram = design.T * (cost / np.hypot(entries, smoothing))[:, None] @ design
        entries = np.linalg.solve(gram, design[seeds, :, None])[..., 0] @ design.T
        entries /= entries[np.arange(len(seeds)), seeds, None]
    return np.asarray((entries if signed else entries.clip(min=0)) * links)


def _seeds(sizes: Array) -> Indices:
    """The positions of the largest entries that differ in size."""
    chosen: list[int] = []
    left = sizes * (sizes > ALIKE**2 * sizes.max())
    while left.any() and len(chosen) < SEEDS:
        chosen.append(int(left.argmax()))
        left = left * (left < (1 - ALIKE) * left.max())
    return np.array(chosen, dtype=int)
