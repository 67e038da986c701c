"""Choose the signs that covariances leave open, by what a filter on a network looks like.

H or its inverse is sparse, has a positive diagonal, and often has no negative entry. Each such
belief is a code for the matrix, and the signs with the shortest description win.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.filter.descent import Report

NOISE = 0.1  # An entry under this part of its row's typical size counts as zero.
FINE_NOISE = 0.01  # The last pass looks closer, for signs that change the matrix only a little.
SURPRISE = 4.0  # Nats for a negative entry where none is expected: odds of 1 in 50.
DIAGONAL_SURPRISE = 8.0  # A negative diagonal entry is rarer still.
ASYMMETRY = 5.0  # Nats for a pair of entries that differ in sign where H is symmetric.


@dataclass(frozen=True, eq=False)
class Terms:
    """The matrices left diag(signs[blocks]) right, for all choices of one sign per block."""

    left: Array
    right: Array
    blocks: Indices
    symmetric: bool
    log_volume: float
    """N log |det|, which makes the description of a matrix comparable to that of its inverse."""

    @classmethod
    def of(cls, left: Array, right: Array, blocks: Indices, *, symmetric: bool) -> "Terms":
        """Scale each row to entries of size 1, since its sampling error grows with its length."""
        sizes = np.sqrt(left**2 @ np.mean(right**2, axis=1))
        left = left / np.maximum(sizes, np.finfo(np.float32).eps * sizes.max())[:, None]
        log_det = np.linalg.slogdet(left @ right)[1]
        log_volume = len(left) * float(log_det) if np.isfinite(log_det) else 0.0
        return cls(left.astype(np.float32), right.astype(np.float32), blocks, symmetric, log_volume)

    def total(self, signs: Array) -> Array:
        return self.left * signs.astype(np.float32)[self.blocks] @ self.right

    def diagonal_sums(self) -> Array:
        """The trace of each block's term."""
        return np.bincount(self.blocks, np.sum(self.left.T * self.right, axis=1)).astype(float)

    def lengths(self, matrix: Array, positive: bool, noise: float) -> tuple[float, float]:
        """Nats for the sizes of the entries, by a heavy-tailed code, and nats for their signs."""
        squares = matrix * matrix
        fourths = squares * squares
        signs = np.copysign(fourths / (fourths + (2 * NOISE) ** 4), matrix)  # 0 within the noise.
        nats = _sign_length(signs.diagonal(), DIAGONAL_SURPRISE)
        if positive:
            nats += _sign_length(signs, SURPRISE)
        if self.symmetric:
            nats += _sign_length(signs * signs.T, ASYMMETRY) / 2
        return float(np.log(squares + noise**2).sum()) / 2 - self.log_volume, nats


def _sign_length(signs: Array, surprise: float) -> float:
    """Against a fair coin, an expected sign saves one bit and an unexpected one costs more."""
    wrong = -float(np.minimum(signs, 0).sum())
    return float(surprise * wrong - np.log(2) * (signs.sum() + wrong))


def choose_signs(views: list[Terms], known: Array, report: Report) -> list[Array]:
    """The most plausible signs for the blocks where `known` is 0, best first.

    `views` holds H and, if it has one, its inverse. Each belief gives one candidate, by greedy
    flips from the signs that make the diagonal positive.
    """
    free = known == 0
    beliefs = list(product(views, (False, True)))
    found: dict[bytes, Array] = {}
    for count, (view, positive) in enumerate(beliefs):
        report(count / len(beliefs))
        guess = view.diagonal_sums()
        signs = np.where(free, np.where(guess * (guess @ known or 1) < 0, -1.0, 1.0), known)
        for noise in (NOISE, FINE_NOISE):
            signs = _flip_greedily(view, signs, free, positive, noise)
        found.setdefault((signs * signs[0]).tobytes(), signs)

    def length(signs: Array) -> float:
        """The sizes may be best described in one view, and the signs in another."""
        lengths = [
            view.lengths(view.total(signs), positive, FINE_NOISE) for view, positive in beliefs
        ]
        return float(np.min(lengths, axis=0).sum())

    return sorted(found.values(), key=length)


def _flip_greedily(view: Terms, signs: Array, free: Mask, positive: bool, noise: float) -> Array:
    matrix = view.total(signs)
    length = sum(view.lengths(matrix, positive, noise))
    before = np.inf
    while length < before:
        before = length
        for block in np.flatnonzero(free):
            members = view.blocks == block
            term = np.dot(view.left[:, members], view.right[members])
            trial = matrix - 2 * float(signs[block]) * term
            if (shorter := sum(view.lengths(trial, positive, noise))) < length:
                matrix, length, signs[block] = trial, shorter, -signs[block]
    return signs
