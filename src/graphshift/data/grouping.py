"""Rows in no order, sorted into their conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.data.dataset import Condition, Rows
from graphshift.data.moments import Moments
from graphshift.data.pages import Pages, members
from graphshift.data.tally import Tally

LEAST_RUN = 5  # Rows. With fewer, a baseline for each run would take too much of the variance.
JUDGED_ROWS, JUDGED_NODES = 2_000, 100  # Enough to see a plain dependence, in milliseconds.
PLAIN, SIGNIFICANT = 0.25, 5.5  # A correlation that matters, and its distance from chance.


class Pool:
    """The rows of many conditions, each about its own condition's mean."""

    def __init__(self, nodes: int, expected: int, quota: int) -> None:
        self.tally = Tally(nodes, expected, quota, joint=nodes)
        self.freedom = 0.0
        self.waiting: list[Array] = []
        self.waiting_rows = 0

    def add(self, rows: Array, earlier: Tally) -> None:
        """Rows of the condition that `earlier` has summed so far."""
        present = ~np.isnan(rows)
        mean = rows.sum(axis=0, where=present) / np.maximum(present.sum(axis=0), 1)
        if len(rows) > 1:
            self.waiting.append(rows - mean)
        if earlier.rows:  # This row holds the scatter between the two parts.
            weight = np.sqrt(earlier.rows * len(rows) / (earlier.rows + len(rows)))
            step = np.where(present.any(axis=0), mean - earlier.mean()[: len(mean)], np.nan)
            self.waiting.append(weight * step[None])
        self.waiting_rows += len(rows)
        if self.waiting_rows > JUDGED_ROWS:  # A few rows at a time would each cost an N x N sum.
            self._flush()

    def _flush(self) -> None:
        if self.waiting:
            self.tally.add(np.concatenate(self.waiting))
        self.waiting, self.waiting_rows = [], 0

    def moments(self) -> Moments | None:
        self._flush()
        if self.freedom < 1 or self.tally.rows < 2:
            return None
        summary = self.tally.moments(spent=1 - self.freedom / (self.tally.rows - 1))
        return summary[0] if summary else None


def reduce_conditions(
    pages: Pages,
    sizes: Indices,
    nodes: int,
    *,
    joint: int,
    quota: int,
    spent: float,
    pool: Pool | None,
) -> Iterator[Condition]:
    """A condition for each of `sizes`, their expected rows. Together they keep `quota` rows.

    Each has the moments of its first `joint` columns, unless those go to a `pool`.
    """
    tallies: list[Tally] = []
    runs: list[list[Indices]] = [[] for _ in sizes]
    share = quota if len(sizes) == 1 else fair_share(sizes, quota)
    for page in pages():
        width = page.values.shape[1]
        tallies = tallies or [Tally(width, size, share, 0 if pool else joint) for size in sizes]
        for code, places in members(page.condition):
            rows, tally = page.values[places], tallies[code]
            if pool:
                pool.add(rows[:, :nodes], tally)
            runs[code].append(page.run[places][: max(0, share - tally.rows)].copy())
            tally.add(rows)
    for own in runs:
        tally = tallies.pop(0)
        if pool:
            pool.freedom += max(0, tally.rows - 1) * (1 - spent)
        rows_kept = _rows(tally.values(), np.concatenate(own), nodes)
        yield replace(tally.condition(nodes, spent), rows=rows_kept)


def fair_share(sizes: Indices, total: int) -> int:
    """The most that each may take, at least 1, when the small ones leave theirs to the others."""
    rising = np.sort(sizes)
    shares = (total - rising.cumsum() + rising) // np.arange(len(rising), 0, -1)
    return max(1, int(shares.max()))


def _rows(values: Array, run: Indices, nodes: int) -> Rows:
    _, run, lengths = np.unique(run, return_inverse=True, return_counts=True)
    if lengths.mean() < LEAST_RUN:
        lengths = np.array([len(run)])
    elif (np.diff(run) < 0).any():
        values = values[np.argsort(run, kind="stable")]
    return split_rows(values, nodes, lengths.cumsum() - lengths, np.arange(len(lengths)))


def split_rows(values: Array, nodes: int, starts: Indices, runs: Indices) -> Rows:
    """`Rows` whose inputs are the columns after the first `nodes`."""
    inputs = values[:, nodes:].copy() if values.shape[1] > nodes else None
    outputs = np.ascontiguousarray(values[:, :nodes])
    return Rows(values=outputs, inputs=inputs, starts=starts, runs=runs)


def depend_on_last(values: Array, run: Indices, plainly: bool) -> bool:
    """Whether a node correlates with one of the row before in its run; or `plainly`, half do."""
    values, run = values[:JUDGED_ROWS, :JUDGED_NODES], run[:JUDGED_ROWS]
    jumps = np.diff(values, axis=0)
    is_sorted = (jumps >= 0).all(axis=0) ^ (jumps <= 0).all(axis=0)
    if is_sorted.any() or len(values) < LEAST_RUN * len(np.unique(run)):
        return False  # Sorting by a column, or centring a few rows, makes them depend.
    centred = np.ma.masked_invalid(values)
    for _, places in members(run):
        centred[places] -= centred[places].mean(axis=0)
    scores = np.ma.filled(centred / centred.std(axis=0), 0)
    lagged = np.abs(scores[1:].T @ scores[:-1]) / len(scores)
    is_lagged = lagged.max(axis=1) > max(PLAIN * plainly, SIGNIFICANT / np.sqrt(len(run)))
    return bool(is_lagged.mean() >= 0.5 if plainly else is_lagged.any())


def seem_in_time(conditions: Sequence[Condition]) -> bool:
    """Whether the rows of the largest condition plainly depend on those before them."""
    kept = [own.rows for own in conditions if own.rows]
    if (rows := max(kept, key=lambda own: len(own.values), default=None)) is None:
        return False
    run = np.repeat(rows.runs, np.diff(rows.starts, append=len(rows.values)))
    return depend_on_last(rows.values, run, plainly=True)
