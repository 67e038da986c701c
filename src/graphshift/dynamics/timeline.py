"""Where each row of a series lies in time, and the past that it can look back on."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_banded
from scipy.sparse import csr_array

from graphshift.aliases import Array, Indices
from graphshift.data.dataset import Rows
from graphshift.data.moments import Moments

TINY = 1e-300  # Added to a divisor that is 0 for a constant node.
RIDGE = 1e-9  # Of a unit variance: well above round-off, and below any noise.
SURROGATE_CELLS = 2**22  # 32 MB. Moments of more rows count as this many, which widens errors.


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each array runs over the P rows."""

    age: Indices
    """The steps since the row's stretch began."""
    time: Indices
    """The steps since its run began."""
    run: Indices
    """Its run, from 0."""

    @classmethod
    def of(cls, rows: Rows) -> "Timeline":
        positions = np.arange(len(rows.values))
        stretch = np.searchsorted(rows.starts, positions, side="right") - 1
        age = positions - rows.starts[stretch]
        time = age if rows.steps is None else age + rows.steps[stretch]
        return cls(age, time, np.unique(rows.runs[stretch], return_inverse=True)[1])

    def lagged(self, values: Array, lag: int) -> Array:
        """The P x K centred values as they were `lag` steps before; 0 before a stretch began."""
        past = np.roll(values, lag, axis=0)
        past[self.age < lag] = 0
        return past


def group_sums(values: Array, groups: Indices) -> Array:
    """G x K: the sum of the rows in each group, from group 0 to the last."""
    return np.asarray(csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ values)


def group_means(values: Array, groups: Indices) -> Array:
    """P x K: for each row, the mean of the rows in its group."""
    if not groups.any():
        return np.broadcast_to(values.mean(axis=0), values.shape)
    return np.asarray(group_sums(values, groups)[groups] / np.bincount(groups)[groups, None])


def solve_normal(gram: Array, rows: int, products: Array) -> Array:
    """(X'X)^-1 products, for so many rows of X of about unit size. Equal columns share theirs."""
    gram = gram + RIDGE * rows * np.eye(len(gram))
    return np.asarray(cho_solve(cho_factor(gram, check_finite=False), products, check_finite=False))


def surrogate_rows(blocks: Moments, rng: np.random.Generator) -> Rows:
    """Gaussian stretches of two steps, with exactly the moments of the pairs [y_t+1, y_t].

    Where the blocks are long enough, each keeps its own moments, and so bursts of noise stay.
    """
    width = blocks.means.shape[1]
    kept = min(1.0, SURROGATE_CELLS / width / blocks.samples)
    parts = [
        (count, mean, scatter / count)
        for count, mean, scatter in zip(blocks.counts, blocks.means, blocks.scatters, strict=True)
    ]
    if kept * blocks.counts.min() <= width + 1:
        parts = [(blocks.samples, blocks.mean(), blocks.covariance())]
    pairs = []
    for count, mean, covariance in parts:
        draws = rng.standard_normal((max(int(kept * count), min(count, width + 1)), width))
        rank = min(len(draws) - 1, width)
        basis = np.linalg.qr(draws - draws.mean(axis=0))[0][:, :rank]
        spread = np.sqrt(covariance.diagonal()) + TINY
        sizes, axes = np.linalg.eigh(covariance / spread / spread[:, None])
        root = (axes * np.sqrt(len(draws) * sizes.clip(min=0)))[:, -rank:]
        pairs.append(mean + basis @ root.T * spread)
    values = np.roll(np.vstack(pairs), width // 2, axis=1).reshape(-1, width // 2)
    starts = np.arange(0, len(values), 2)
    return Rows(values=values, starts=starts, runs=np.zeros_like(starts))


def decayed(values: Array, decay: float) -> Array:
    """y[t] = decay y[t-1] + values[t], down the first axis. SciPy's own filter is slow to load."""
    bands = np.repeat([[1.0], [-decay]], len(values), axis=1)
    return np.asarray(solve_banded((1, 0), bands, values, check_finite=False))
