"""The most probable support of each row of S, for equations that are linear in it.

On a support A, a column's evidence is its likelihood ratio n log(RSS without / RSS with), taken as
a squared z-score. One inverse of X_A'X_A gives that for every addition, deletion and exchange of a
column (Goodnight's sweep, 1979), and the search takes the best move until none gains.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.errors import TimeLimitError
from graphshift.inference.posterior import TINY, Exchanges
from graphshift.model.equations import Equations
from graphshift.model.prior import mixed, scale_factors, sign_factor

BATCH_CELLS = 2**15  # Equations times columns at a time: few calls of NumPy, and all in cache.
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


@dataclass(frozen=True, kw_only=True, eq=False)
class RowFits:
    """B equations, each at a support, and their neighbours. Arrays are B x D unless they say."""

    nodes: Indices
    """B."""
    support: Mask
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
    noise: Array
    """B: the variance of the weighted residuals."""
    exchanges: Exchanges

    def take(self, chosen: Mask) -> "RowFits":
        (dropped, added, gain), width = vars(self.exchanges).values(), self.support.shape[1]
        kept = chosen[dropped // width]
        moved = np.cumsum(~chosen)[dropped[kept] // width] * width
        arrays = {name: own[chosen] for name, own in vars(self).items() if name != "exchanges"}
        return RowFits(
            **arrays, exchanges=Exchanges(dropped[kept] - moved, added[kept] - moved, gain[kept])
        )


def search_rows(
    equations: Equations, start: Mask, prior: RowPrior, tick: Callable[[], None]
) -> Iterator[RowFits]:
    """Every equation at its best support, in no order; at the time limit, as it stands."""
    by_size = np.argsort(start.sum(axis=1), kind="stable")  # A batch is padded to its largest.
    for nodes in np.array_split(by_size, min(1 + start.size // BATCH_CELLS, len(start))):
        support, known = start[nodes], np.zeros_like(start[nodes])
        grams = np.empty((0, start.shape[1]))  # The rows of X'WX at `known`, in its order.
        for move in range(MAX_MOVES + 1):
            try:
                tick()
            except TimeLimitError:
                move = MAX_MOVES
            (at, columns), kept = np.nonzero(support), grams[support[known]]
            grams, new = np.empty((len(at), start.shape[1])), ~known[support]
            grams[~new], grams[new] = kept, equations.gram_rows(nodes[at[new]], columns[new])
            fits = _evaluate(equations, nodes, support, grams, prior)
            moves = _best_moves(fits, equations.samples[nodes]) & (move < MAX_MOVES)
            if not (moving := np.asarray(moves.any(axis=1))).any():
                yield fits
                break
            if not moving.all():
                yield fits.take(~moving)
            nodes, known, grams = nodes[moving], support[moving], grams[moving[at]]
            support = known ^ moves[moving]


def _evaluate(
    equations: Equations, nodes: Indices, support: Mask, grams: Array, prior: RowPrior
) -> RowFits:
    """`grams` holds the row of X'WX for each present column. Supports are padded to K slots."""
    products, sizes = equations.products[nodes], equations.sizes[nodes] + TINY
    counts, odds, width = support.sum(axis=1), prior.log_odds[nodes], support.shape[1]
    spare = np.maximum(equations.samples[nodes] + equations.noise_samples - counts, 1)
    least = ROUND_OFF * equations.squares[nodes] + TINY
    used = np.arange(counts.max()) < counts[:, None]
    columns, gram = np.zeros(used.shape, dtype=np.intp), np.zeros((*used.shape, width))
    columns[used], gram[used] = np.nonzero(support)[1], grams
    rows = np.arange(len(nodes))[:, None]

    inner = np.take_along_axis(gram, columns[:, None], axis=2) * used[:, None]
    np.einsum("bkk->bk", inner)[:] += np.where(used, ROUND_OFF * sizes[rows, columns], 1)
    inverse, own = np.linalg.inv(inner), products[rows, columns] * used
    fitted, through, spread = (
        np.vecdot(inverse, own[:, None]),
        inverse @ gram,
        inverse.diagonal(0, 1, 2),
    )
    left = np.maximum(equations.squares[nodes] - np.vecdot(fitted, own), least)
    left += equations.noise_samples
    score = products - (fitted[:, None] @ gram)[:, 0]
    size = np.maximum(sizes - np.einsum("bkd,bkd->bd", gram, through), ROUND_OFF * sizes)
    score[support], size[support] = (fitted / spread)[used], 1 / spread[used]
    before = left[:, None] + support * score**2 / size

    def added(
        score: Array, size: Array, before: Array, at: tuple[Indices, Indices]
    ) -> tuple[Array, Array]:
        """The squares and log Bayes factors of columns that join a fit which left `before`."""
        after = np.maximum(before - score**2 / size, least[at[0]])
        squares = spare[at[0]] * np.log(before / after).clip(min=0)
        gains = mixed(scale_factors(squares, size / sizes[at]), prior.mixture)
        if prior.positive != 0.5:
            source = equations.sources[at[1]]
            is_edge = (source >= 0) & (source != nodes[at[0]])
            gains += is_edge * sign_factor(np.sign(score) * np.sqrt(squares), prior.positive)
        return squares, gains

    squares, toggles = added(score, size, before, (rows, np.arange(width)))
    toggles += odds
    free, regained = np.isfinite(odds), through**2 / spread[..., None]
    stand_ins = regained > np.where(free & ~support, RELATED * size, np.inf)[:, None]
    row, slot, new = np.nonzero(stand_ins & free[rows, columns][..., None])
    old = columns[row, slot]
    back = score[row, new] + through[row, slot, new] * score[row, old]
    gains = added(back, size[row, new] + regained[row, slot, new], before[row, old], (row, new))[1]
    gains += odds[row, new] - toggles[row, old]
    return RowFits(
        nodes=nodes,
        support=support,
        weight=score / size,
        variance=(left / spare)[:, None] / size,
        squares=squares,
        share=size / sizes,
        toggles=toggles,
        noise=left / spare,
        exchanges=Exchanges(row * width + old, row * width + new, gains),
    )


def _best_moves(fits: RowFits, samples: Array) -> Mask:
    """B x D: the columns that each equation's best move toggles; none if no move gains."""
    support, (dropped, added, gain) = fits.support, vars(fits.exchanges).values()
    roomy = 2 * support.sum(axis=1) < samples  # Larger supports leave too little to tell the noise.
    gains = np.where(support, -fits.toggles, np.where(roomy[:, None], fits.toggles, 0))
    best, moves = gains.max(axis=1), np.zeros_like(support)
    moves[np.arange(len(best)), gains.argmax(axis=1)] = best > 0
    row = dropped // support.shape[1]
    better = np.flatnonzero(gain > np.maximum(best, np.sqrt(ROUND_OFF))[row])
    better = better[np.argsort(-gain[better], kind="stable")]
    chosen = better[np.unique(row[better], return_index=True)[1]]
    moves[row[chosen]] = False
    moves.flat[np.r_[dropped[chosen], added[chosen]]] = True
    return moves
