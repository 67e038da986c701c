"""The most probable support of each row of S, for equations that are linear in it.

On a support A, a column's evidence is its likelihood ratio n log(RSS without / RSS with), taken as
a squared z-score. One inverse of X_A'X_A gives that for every addition, deletion and exchange of a
column (Goodnight's sweep, 1979), and the search takes the best move until none gains.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from graphshift.aliases import Array, Indices, Mask
from graphshift.errors import TimeLimitError
from graphshift.inference.posterior import Exchanges
from graphshift.model.equations import Equations
from graphshift.model.prior import mixed, scale_factors

BATCH_CELLS = 2**18  # Equations times columns at a time: enough for BLAS, and bounds the memory.
MAX_MOVES = 120  # For each equation. One that needs more is not sparse.
ROUND_OFF = 1e-12  # Of a sum of squares: what is left of it when a fit is exact.
RELATED = 0.01  # A column that shares less of its size with a present one is no stand-in for it.


@dataclass(frozen=True, eq=False)
class RowPrior:
    """What is believed of the N x D columns before their data are seen."""

    log_odds: Array
    """Infinity forces a column in, and minus infinity keeps it out."""
    mixture: Array
    """The shares of the scales in `model.prior`."""
    positive: float
    """The chance that an edge's weight is positive."""


@dataclass(frozen=True, eq=False)
class Row:
    """One equation at a support, and its neighbours. Arrays run over the D columns."""

    node: int
    support: Indices
    weight: Array
    """Of each column: as fitted, or as it would be if that one were added."""
    variance: Array
    """The sampling variance of `weight`."""
    squares: Array
    """Twice the log likelihood ratio for having each column, given the rest of the support."""
    share: Array
    """Of a column's size: what the rest of the support leaves."""
    toggles: Array
    """The posterior log-odds of each column, given the rest of the support."""
    exchanges: Exchanges
    noise: float
    """The variance of the weighted residuals."""
    inverse: Array
    """Of X_A'WX_A."""


def search_rows(
    equations: Equations, start: Mask, prior: RowPrior, tick: Callable[[], None]
) -> Iterator[Row]:
    """Each equation at its best support, in no order; at the time limit, as it stands."""
    count, width = start.shape
    for batch in np.array_split(np.arange(count), -(-count * width // BATCH_CELLS)):
        supports = {int(i): np.flatnonzero(start[i]) for i in batch}
        grams: dict[tuple[int, int], Array] = {}
        for move in range(MAX_MOVES + 1):
            try:
                tick()
            except TimeLimitError:
                move = MAX_MOVES
            new = [
                (i, c) for i, own in supports.items() for c in own.tolist() if (i, c) not in grams
            ]
            if new:
                grams.update(zip(new, equations.gram_rows(*np.array(new).T), strict=True))
            for i, support in list(supports.items()):
                gram = np.reshape([grams[i, c] for c in support.tolist()], (len(support), width))
                row = _evaluate(equations, i, support, gram, prior)
                better = _best_move(row, equations.samples[i])
                if better is None or move == MAX_MOVES:
                    del supports[i]
                    yield row
                else:
                    supports[i] = better
            if not supports:
                break


def _evaluate(
    equations: Equations, node: int, support: Indices, gram: Array, prior: RowPrior
) -> Row:
    """`gram` holds the rows of X'WX at the support."""
    products, sizes = equations.products[node], equations.sizes[node] + np.finfo(float).tiny
    spare = max(equations.samples[node] + equations.noise_samples - len(support), 1)
    least = ROUND_OFF * equations.squares[node] + np.finfo(float).tiny
    odds = prior.log_odds[node]

    inverse = np.linalg.inv(gram[:, support] + np.diag(ROUND_OFF * sizes[support]))
    fitted, through, spread = inverse @ products[support], inverse @ gram, inverse.diagonal()
    left = (
        max(equations.squares[node] - fitted @ products[support], least) + equations.noise_samples
    )
    score = products - fitted @ gram
    size = np.maximum(sizes - np.einsum("ad,ad->d", gram, through), ROUND_OFF * sizes)
    score[support], size[support] = fitted / spread, 1 / spread
    before = np.full(len(size), left)
    before[support] += fitted**2 / spread

    def added(score: Array, size: Array, before: Array, at: Indices) -> tuple[Array, Array]:
        """The squares and log Bayes factors of columns that join a fit which left `before`."""
        squares = spare * np.log(before / np.maximum(before - score**2 / size, least)).clip(min=0)
        gains = mixed(scale_factors(squares, size / sizes[at]), prior.mixture)
        if prior.positive != 0.5:
            z_score = np.sign(score) * np.sqrt(squares)
            side = np.log(2 * prior.positive) + log_ndtr(z_score)
            if prior.positive < 1:
                side = np.logaddexp(side, np.log(2 - 2 * prior.positive) + log_ndtr(-z_score))
            gains += side * ((equations.sources[at] >= 0) & (equations.sources[at] != node))
        return squares, gains

    squares, toggles = added(score, size, before, np.arange(len(size)))
    toggles += odds
    regained = through**2 / spread[:, None]
    stand_ins = (regained > RELATED * size) & np.isfinite(odds) & np.isfinite(odds[support, None])
    stand_ins[:, support] = False
    a, at = np.nonzero(stand_ins)
    back = score[at] + through[a, at] * score[support[a]]
    gains = added(back, size[at] + regained[a, at], before[support[a]], at)[1]
    exchanges = Exchanges(support[a], at, gains + odds[at] - toggles[support[a]])
    noise = float(left / spare)
    return Row(
        node,
        support,
        score / size,
        noise / size,
        squares,
        size / sizes,
        toggles,
        exchanges,
        noise,
        inverse,
    )


def _best_move(row: Row, samples: float) -> Indices | None:
    """The support after it; None if no move gains."""
    gains, exchanges = row.toggles.copy(), row.exchanges
    if 2 * len(row.support) >= samples:  # Larger supports leave too little to tell the noise.
        gains[:] = 0
    gains[row.support] = -row.toggles[row.support]
    column = int(gains.argmax())
    if exchanges.gain.max(initial=0) > max(gains[column], np.sqrt(ROUND_OFF)):
        best = exchanges.gain.argmax()
        return np.setxor1d(row.support, [exchanges.dropped[best], exchanges.added[best]])
    return np.setxor1d(row.support, [column]) if gains[column] > 0 else None
