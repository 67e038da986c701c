"""The spectral start: the orthogonal U with B_m = U A_m U', found without a local search."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.optimize import linear_sum_assignment

from graphshift.aliases import Array
from graphshift.filter.descent import Report, Stop
from graphshift.filter.design import Design
from graphshift.filter.whitening import MIXING

BASIS_BYTES = 160e6  # Lanczos restarts rather than hold more than this.
BASIS_RANGE = (20, 300)  # Fewer vectors converge too slowly; more lose their orthogonality.
RESTARTS = 4  # The solvers that follow finish what is left.
CHECK_EVERY = 4  # Steps between tests of convergence, which cost as much as a small product.
JACOBI_SWEEPS = 100  # Well past the 10 to 30 that separable directions need.
EXACT = 1e-10  # The accuracy asked of the start when the data show no sampling error.


@dataclass(frozen=True, eq=False)
class Spectra:
    """The eigenvalues and eigenvectors of a stack of whitened, mixed covariances."""

    values: Array
    vectors: Array

    @classmethod
    def of(cls, stack: Array) -> "Spectra":
        values, vectors = np.linalg.eigh(stack)
        # Mixing keeps eigenvalues above this, unless rounding made a covariance indefinite.
        return cls(np.maximum(values, MIXING), vectors)

    def power(self, exponent: float) -> Array:
        return (self.vectors * self.values[:, None] ** exponent) @ self.vectors.mT


def polar(matrix: Array) -> Array:
    """The nearest R x N matrix with orthonormal rows: U V', where U diag(s) V' is its SVD."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(left @ right)


def spectral_start(
    a: Spectra, b: Spectra, shares: Array, design: Design, precision: float, report: Report
) -> Array:
    """U, rank x N, right up to a sign for each block of the design.

    U is the top eigenvector of the symmetric map V -> sum_m share_m B_m^(1/2) V A_m^(1/2), and
    so is its part in each block.
    """
    basis, mixture = design.basis.astype(shares.dtype), design.mixture.astype(shares.dtype)
    left, right = b.power(0.5), a.power(0.5)
    tolerance = max(precision, EXACT)
    if not design.open_signs:
        return polar(_top_eigenvector(left, right, shares, mixture, tolerance, report))
    right = basis.T @ right @ basis
    if design.open_signs + 1 == len(basis) == left.shape[1]:
        levels = np.einsum("mii->mi", right)
        return polar(_match_directions(left, levels, shares, mixture, tolerance) @ basis.T)
    start = np.zeros((left.shape[1], len(basis)), left.dtype)
    for block in range(design.open_signs + 1):
        report(block / (design.open_signs + 1))
        members = np.flatnonzero(design.blocks == block)
        own = right[:, members][:, :, members]
        part = _top_eigenvector(left, own, shares, mixture, tolerance, lambda _: None)
        start[:, members] = part * np.sqrt(len(members))
    return polar(start @ basis.T)


def _top_eigenvector(
    left: Array, right: Array, shares: Array, mixture: Array, tolerance: float, report: Report
) -> Array:
    """Of V -> sum_m share_m left_m V right_m."""
    count, rows, columns = len(shares), left.shape[1], right.shape[1]
    beside = np.hstack(list(shares[:, None, None] * left))

    def apply(vector: Array) -> Array:
        stacked = (vector.reshape(rows, columns) @ right).reshape(count * rows, columns)
        return np.asarray(beside @ stacked).ravel()

    vector = _first_guess(left, right, shares, mixture).ravel()
    size = int(np.clip(BASIS_BYTES / vector.nbytes, *BASIS_RANGE))
    for restart in range(RESTARTS):
        vector, stop = _lanczos(apply, vector, size, tolerance, partial(report, restart / RESTARTS))
        if stop is Stop.CONVERGED:
            break
    return vector.reshape(rows, columns)


def _first_guess(left: Array, right: Array, shares: Array, mixture: Array) -> Array:
    """Pair the eigenvectors of one mixture of each side, and let the map choose their weights.

    Unlike a random guess this does not depend on the order of the nodes, and it is exact on
    exact data.
    """
    outputs, out = np.linalg.eigh(np.tensordot(mixture, left, 1))
    inputs, into = np.linalg.eigh(np.tensordot(mixture, right, 1))
    if len(inputs) != len(outputs):
        rows, columns = linear_sum_assignment((outputs[:, None] - inputs) ** 2)
        out, into = out[:, rows], into[:, columns]
    agreement = np.einsum("m,mij,mij->ij", shares, out.T @ left @ out, into.T @ right @ into)
    return np.asarray(out * np.linalg.eigh(agreement)[1][:, -1] @ into.T)


def _lanczos(
    apply: Callable[[Array], Array],
    start: Array,
    size: int,
    tolerance: float,
    tick: Callable[[], None],
) -> tuple[Array, Stop]:
    """The top Ritz vector, to an angle of `tolerance`: its residual over the gap below it.

    ARPACK can stop only on the residual, which says little where that gap is small.
    """
    basis = np.empty((size, len(start)), start.dtype)
    diagonal, beside = np.zeros(size), np.zeros(size)
    round_off = 100 * np.finfo(start.dtype).eps
    image, length = start, float(np.linalg.norm(start))
    for step in range(size):
        basis[step] = image / length
        image = apply(basis[step])
        if step:
            image -= length * basis[step - 1]
        diagonal[step] = overlap = image @ basis[step]
        image -= overlap * basis[step]
        beside[step] = length = float(np.sqrt(image @ image))
        if (step + 1) % CHECK_EVERY and step + 1 < size and length > round_off:
            continue
        tick()
        values, vectors = eigh_tridiagonal(diagonal[: step + 1], beside[:step])
        gap = float(values[-1] - values[-2]) if step else 0.0
        converged = length * abs(vectors[-1, -1]) <= tolerance * gap + round_off
        if converged:
            break
    top = vectors[:, -1].astype(start.dtype) @ basis[: step + 1]
    return top, Stop.CONVERGED if converged else Stop.STEP_LIMIT


def _match_directions(
    left: Array, levels: Array, shares: Array, mixture: Array, tolerance: float
) -> Array:
    """For commuting inputs: diagonalise the outputs jointly, then pair equal diagonals.

    Each sweep turns every plane at once by its own Jacobi angle (Cardoso and Souloumiac).
    """
    _, basis = np.linalg.eigh(np.tensordot(mixture, left, 1))
    identity = np.eye(len(basis), dtype=basis.dtype)
    for _ in range(JACOBI_SWEEPS):
        turned = basis.T @ left @ basis
        found = np.einsum("mii->mi", turned)
        apart, across = found[:, None] - found[:, :, None], 2 * turned
        pull = np.einsum("m,mij,mij->ij", shares, apart, across)
        angles = np.triu(np.arctan2(2 * pull, np.tensordot(shares, apart**2 - across**2, 1)), 1) / 4
        if np.abs(angles).max() <= tolerance / 10:
            break
        half = (angles - angles.T) / 2
        basis = basis @ np.linalg.solve(identity - half, identity + half)
    distances = np.tensordot(shares, (found[:, :, None] - levels[:, None]) ** 2, 1)
    return basis[:, linear_sum_assignment(distances.T)[1]]
