"""Reduce a stream of rows to `Moments`, in memory that does not grow with the rows."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from graphshift.aliases import Array
from graphshift.data.moments import Moments

BLOCK_COUNTS = (16, 8, 4)  # The most blocks that a table gets; a long one gets at least half.
BLOCK_CELLS = 2**22  # 32 MB of scatter matrices for a process, where four blocks fit in that.
BATCH_CELLS = 2**16  # Half a megabyte: a batch stays in the cache while it is centred and squared.
BATCH_ROWS = 512  # With fewer, adding up D x D matrices would cost more than forming them.


class _Block(NamedTuple):
    rows: int
    mean: Array
    scatter: Array


def rechunk(chunks: Iterable[Array], rows: int) -> Iterator[Array]:
    """The same rows in new arrays of `rows` rows each, and what is left at the end."""
    batch, filled = None, 0
    for chunk in chunks:
        while len(chunk):
            if batch is None:
                batch = np.empty((rows, chunk.shape[1]), order="F")
            taken = min(rows - filled, len(chunk))
            batch[filled : filled + taken] = chunk[:taken]
            chunk, filled = chunk[taken:], filled + taken
            if filled == rows:
                yield batch
                batch, filled = None, 0
    if batch is not None:
        yield batch[:filled]


def batch_rows(width: int) -> int:
    return max(BATCH_ROWS, BATCH_CELLS // width)


def summarize(chunks: Iterable[Array], width: int) -> tuple[Moments, Array] | None:
    """The moments of the rows and their covariance; None for fewer than two rows.

    The result depends on the rows alone, to the last bit, and not on how they were chunked.
    """
    most = next((b for b in BLOCK_COUNTS if b * width**2 <= BLOCK_CELLS), BLOCK_COUNTS[-1])
    batches = rechunk(chunks, batch_rows(width))
    start = list(islice(batches, most))
    rows = sum(map(len, start))
    if rows < 2:
        return None
    # Measured from the first row, an offset costs no digits and a constant has no variance at all.
    origin = start[0][0].copy()
    with np.errstate(over="ignore", invalid="ignore"):
        if rows < most * batch_rows(width):
            parts = np.array_split(np.concatenate(start), min(most, rows // 2))
            blocks = [_block(part, origin) for part in parts]
        else:
            blocks = _doubling((_block(b, origin) for b in chain(_drain(start), batches)), most)
        counts, means, scatters = map(np.array, zip(*blocks, strict=True))
        covariance = Moments(counts, means, scatters).covariance()
        return Moments(counts, means + origin, scatters), (covariance + covariance.T) / 2


def _drain(batches: list[Array]) -> Iterator[Array]:
    while batches:
        yield batches.pop(0)


def _doubling(batches: Iterable[_Block], most: int) -> list[_Block]:
    """At most `most` blocks of one size, but for the last: when they run out, the size doubles."""
    blocks: list[_Block] = []
    for batch in batches:
        if len(blocks) == most and blocks[-1].rows >= blocks[0].rows:
            blocks = [_merge(a, b) for a, b in zip(blocks[::2], blocks[1::2], strict=True)]
        if blocks and blocks[-1].rows < blocks[0].rows:
            blocks[-1] = _merge(blocks[-1], batch)
        else:
            blocks.append(batch)
    if 2 * blocks[-1].rows < blocks[0].rows:
        blocks[-2:] = [_merge(*blocks[-2:])]
    return blocks


def _block(rows: Array, origin: Array) -> _Block:
    """Overwrites `rows`."""
    rows -= origin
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
