"""Reduce a stream of rows to `Moments`, in memory that does not grow with the rows."""

from typing import NamedTuple

import numpy as np

from graphshift.aliases import Array
from graphshift.data.moments import Moments

BLOCK_COUNTS = (16, 8, 4)  # The most blocks that a table gets; a long one gets at least half.
BLOCK_CELLS = 2**22  # 32 MB of scatter matrices for a process, where four blocks fit in that.
BATCH_CELLS = 2**16  # Half a megabyte: a batch stays in the cache while it is centred and squared.
BATCH_ROWS = 1024  # With fewer, adding up D x D matrices would cost more than forming them.


class _Block(NamedTuple):
    rows: int
    mean: Array
    scatter: Array


class Blocks:
    """Blocks of one size, but for the last. Past the `expected` rows, the size doubles."""

    def __init__(self, width: int, expected: int) -> None:
        self.most = next((b for b in BLOCK_COUNTS if b * width**2 <= BLOCK_CELLS), BLOCK_COUNTS[-1])
        self.size = max(2, -(-expected // self.most))
        self.batch = max(BATCH_ROWS, BATCH_CELLS // width)
        self.blocks: list[_Block] = []
        self.origin = np.zeros(width)

    def add(self, rows: Array) -> None:
        """Take in complete rows."""
        blocks = self.blocks
        if len(rows) and not blocks:
            # Measured from there, an offset costs no digits and a constant has no variance at all.
            self.origin = rows[0].copy()
        while len(rows):
            if len(blocks) == self.most and blocks[-1].rows == self.size:
                blocks[:] = map(_merge, blocks[::2], blocks[1::2])
                self.size *= 2
            filled = blocks[-1].rows % self.size if blocks else 0
            taken = min(self.size - filled, self.batch)
            block, rows = _block(rows[:taken] - self.origin), rows[taken:]
            blocks.append(_merge(blocks.pop(), block) if filled else block)

    def finish(self) -> tuple[Moments, Array] | None:
        """The moments and the covariance; None for fewer than two rows."""
        blocks, self.blocks = self.blocks, []
        if sum(block.rows for block in blocks) < 2:
            return None
        if len(blocks) > 1 and 2 * blocks[-1].rows <= self.size:
            blocks[-2:] = [_merge(*blocks[-2:])]
        counts, means, scatters = map(np.array, zip(*blocks, strict=True))
        covariance = Moments(counts, means, scatters).covariance()
        return Moments(counts, means + self.origin, scatters), (covariance + covariance.T) / 2


def _block(rows: Array) -> _Block:
    """Overwrites `rows`."""
    mean = rows.mean(axis=0)
    rows -= mean
    return _Block(len(rows), mean, rows.T @ rows)


def _merge(a: _Block, b: _Block) -> _Block:
    """The update of Chan, Golub and LeVeque. Overwrites `a`."""
    rows, step, scatter = a.rows + b.rows, b.mean - a.mean, a.scatter
    weighted = step * np.sqrt(a.rows * b.rows / rows)
    scatter += b.scatter
    scatter += np.outer(weighted, weighted)
    return _Block(rows, a.mean + step * (b.rows / rows), scatter)
