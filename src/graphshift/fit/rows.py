"""The most probable support of each row of S, for equations that are linear in it.

With b_c ~ N(0, sigma^2 / ridge_c) on a support A, and an unknown sigma, the marginal likelihood is

    -(n/2) log(y'y - y'X_A M^-1 X_A'y) - (1/2) log det M + (1/2) sum log ridge_c,

where M = X_A'X_A + diag(ridge) (George and McCulloch, 1997). One inverse of M gives its change
under every addition, deletion and exchange of a column. The search takes the best until none gains.
An edge of almost no weight is no edge, so the prior of each weight has the further factor b^2
(Johnson and Rossell, 2012).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from graphshift.aliases import Array, Indices, Mask
from graphshift.model.equations import Equations

BATCH_CELLS = 2**18  # Equations times columns at a time: enough for BLAS, and bounds the memory.
MAX_MOVES = 120  # For each equation. One that needs more is not sparse.
ROUND_OFF = 1e-13  # Of a sum of squares: what is left of it when a fit is exact.


@dataclass(frozen=True, eq=False)
class Row:
    """One equation at a support, and its neighbours. Arrays run over the D columns."""

    node: int
    support: Indices
    weight: Array
    """Of each column: as fitted, or as it would be if that one were added."""
    variance: Array
    """The sampling variance of `weight`."""
    log_bayes: Array
    """For having each column, given the rest of the support."""
    fit: Array
    """The part of `log_bayes` that is a gain in likelihood."""
    exchanges: Array
    """len(support) x D: the log Bayes factor for having a column in place of a present one."""
    noise: float
    """The variance of the weighted residuals."""
    inverse: Array
    """M^-1."""


def search_rows(
    equations: Equations,
    start: Mask,
    log_prior: Array,
    ridge: Array,
    positive: Mask,
    tick: Callable[[], None],
) -> Iterator[Row]:
    """Each equation at its best support, in no order. Every argument but `tick` is N x D.

    `log_prior` holds log-odds: infinity forces a column in, and minus infinity keeps it out.
    Where `positive`, the prior of a weight has no negative half.
    """
    count, width = start.shape
    for batch in np.array_split(np.arange(count), -(-count * width // BATCH_CELLS) or 1):
        supports = {int(i): np.flatnonzero(start[i]) for i in batch}
        grams: dict[tuple[int, int], Array] = {}
        for move in range(MAX_MOVES + 1):
            tick()
            new = [
                (i, c) for i, own in supports.items() for c in own.tolist() if (i, c) not in grams
            ]
            if new:
                grams.update(zip(new, equations.gram_rows(*np.array(new).T), strict=True))
            for i, support in list(supports.items()):
                gram = np.reshape([grams[i, c] for c in support.tolist()], (len(support), width))
                row = evaluate_row(equations, i, support, gram, ridge[i], positive[i])
                better = _best_move(row, log_prior[i], equations.samples[i])
                if better is None or move == MAX_MOVES:
                    del supports[i]
                    yield row
                else:
                    supports[i] = better
            if not supports:
                break


def evaluate_row(
    equations: Equations, node: int, support: Indices, gram: Array, ridge: Array, positive: Mask
) -> Row:
    """`gram` holds the rows of X'WX at the support."""
    products, sizes = equations.products[node], equations.sizes[node]
    count = equations.samples[node] + equations.noise_samples
    least = ROUND_OFF * equations.squares[node] + np.finfo(float).tiny

    inverse = np.linalg.inv(gram[:, support] + np.diag(ridge[support]))
    fitted, through, spread = inverse @ products[support], inverse @ gram, inverse.diagonal()
    left = max(
        equations.squares[node] + equations.noise_samples - fitted @ products[support], least
    )
    score = products - fitted @ gram
    size = np.maximum(sizes - np.einsum("ad,ad->d", gram, through), ROUND_OFF * sizes) + ridge

    def gain(score: Array, size: Array, left: Array | float, at: Indices | slice) -> Array:
        """Of adding columns with these scores and partial sizes, to a fit that leaves `left`."""
        fall = np.log(left / np.maximum(left - score**2 / size, least))
        gains = (count * fall - 3 * np.log(size / ridge[at])) / 2 + np.log1p(count * fall)
        if positive.any():
            gains += positive[at] * (np.log(2) + log_ndtr(score / np.sqrt(size * left / count)))
        return np.asarray(gains)

    without = left + fitted**2 / spread
    log_bayes = gain(score, size, left, slice(None))
    log_bayes[support] = gain(fitted / spread, 1 / spread, without, support)
    exchanges = gain(
        score + through * (fitted / spread)[:, None],
        size + through**2 / spread[:, None],
        without[:, None],
        slice(None),
    )
    exchanges -= log_bayes[support, None]
    exchanges[:, support] = -np.inf

    noise = left / max(count - len(support), 1)
    weight, variance = score / size, noise / size
    weight[support], variance[support] = fitted, noise * spread
    fit = count * np.log1p(weight**2 / variance / max(count - len(support), 1)) / 2
    return Row(node, support, weight, variance, log_bayes, fit, exchanges, float(noise), inverse)


def with_prior(row: Row, log_prior: Array) -> tuple[Array, Array]:
    """The posterior log-odds of each column given the rest, and the gain of each exchange."""
    with np.errstate(invalid="ignore"):
        gains = row.exchanges + log_prior - log_prior[row.support, None]
    return row.log_bayes + log_prior, np.where(np.isnan(gains), -np.inf, gains)


def _best_move(row: Row, log_prior: Array, samples: float) -> Indices | None:
    """The support after it; None if no move gains."""
    toggles, exchanges = with_prior(row, log_prior)
    if 2 * len(row.support) >= samples:  # Larger supports leave too little to tell the noise.
        toggles[np.setdiff1d(np.flatnonzero(np.isfinite(toggles)), row.support)] = 0
    toggles[row.support] *= -1
    column = int(toggles.argmax())
    if exchanges.size and exchanges.max() > max(toggles[column], np.sqrt(ROUND_OFF)):
        dropped, added = np.unravel_index(exchanges.argmax(), exchanges.shape)
        return np.sort(np.r_[np.delete(row.support, dropped), added])
    return np.setxor1d(row.support, [column]) if toggles[column] > 0 else None
