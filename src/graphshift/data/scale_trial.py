"""Try other scales on a small part of the rows."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.data.additivity import QUANTILES, additivity, closest_columns
from graphshift.data.curves import short_tails
from graphshift.data.dataset import Rows

TABLES, ROWS, COLUMNS = 3, 2000, 16  # Enough to tell, in hundredths of a second.
ROWS_PER_COLUMN = 10  # With fewer, a mixture of the columns could be fitted to anything.
CURVE_ROWS = 300  # A curve of free shape takes this many readings.

Scale = Callable[[Sequence[Array]], list[Array]]
"""Takes a node's readings in each condition, without gaps, to another scale."""


def rescaled(scale: Scale, tables: Sequence[Array], columns: Mask) -> list[Array]:
    """P x N tables with these columns on the scale. Gaps stay gaps."""
    changed = [own.copy(order="F") for own in tables]
    for k in np.flatnonzero(columns):
        present = [~np.isnan(own[:, k]) for own in tables]
        scaled = scale([own[there, k] for own, there in zip(tables, present, strict=True)])
        for own, there, new in zip(changed, present, scaled, strict=True):
            own[there, k] = new
    return changed


class ScaleTrial:
    """The largest conditions, each beside what is known to drive it: its inputs, or its past."""

    def __init__(self, rows: Sequence[Rows], is_series: bool) -> None:
        self.nodes, self.is_series = rows[0].values.shape[1], is_series
        by_size = sorted(rows, key=lambda own: -len(own.values))
        large = [own for own in by_size[:TABLES] if len(own.values) >= CURVE_ROWS]
        tables = [self._table(own) for own in large or by_size]
        width = min(own.shape[1] for own in tables)
        self.tables = [own[:, :width] for own in tables]
        if not large:  # What sets small conditions apart is one more input.
            self.tables = [np.concatenate(self.tables)[:ROWS]]
        self.rows = min(map(len, self.tables))

    def _table(self, rows: Rows) -> Array:
        values = rows.values[:ROWS]
        if self.is_series:
            steps = np.setdiff1d(np.arange(1, len(values)), rows.starts)
            return np.hstack([values[steps], values[steps - 1]])
        return values if rows.inputs is None else np.hstack([values, rows.inputs[:ROWS]])

    @cached_property
    def tails(self) -> Array:
        """2 x N: `short_tails`, over all tables."""
        each = [short_tails(own[:, : self.nodes]) for own in self.tables]
        return np.asarray(np.sum(each, axis=0) / np.sqrt(len(each)))

    def gain(self, scale: Scale, nodes: Mask, *, is_free: bool) -> float:
        """By how many standard errors effects add better with these nodes on the scale.

        That error is about sqrt(D / P), for D such columns. A scale that `is_free` in shape was
        fitted to these rows, and pays half a nat for each of their quantiles, as Akaike's would.
        """
        columns, tables, plain = self._sample
        if not tables:
            return 0.0
        chosen = nodes[columns % self.nodes] & (self.is_series | (columns < self.nodes))
        gains = [
            (additivity(own) - before - is_free * chosen.sum() * QUANTILES / 2 / len(own))
            * np.sqrt(len(own) / max(chosen.sum(), 1))
            for own, before in zip(rescaled(scale, tables, chosen), plain, strict=True)
        ]
        return float(np.sum(gains) / np.sqrt(len(gains)))

    @cached_property
    def _sample(self) -> tuple[Indices, list[Array], list[float]]:
        """The columns around the shortest tail, their whole rows, and how well those add."""
        varies = np.all([np.fmax.reduce(t) > np.fmin.reduce(t) for t in self.tables], axis=0)
        if not (usable := np.flatnonzero(varies)).size or usable[0] >= self.nodes:
            return usable, [], []
        first = int(self.tails.max(axis=0)[usable[usable < self.nodes]].argmax())
        count = min(COLUMNS, self.rows // ROWS_PER_COLUMN)
        columns = usable[closest_columns(self.tables[0][:, usable], first, count)]
        while True:  # Gaps may leave enough whole rows only among fewer columns.
            parts = [own[:, columns] for own in self.tables]
            parts = [own[~np.isnan(own).any(axis=1)] for own in parts]
            if len(columns) < 2 or min(map(len, parts)) >= ROWS_PER_COLUMN * len(columns):
                break
            columns = columns[:-1]
        tables = [_plain(own) for own in parts if len(columns) > 1 and np.ptp(own, axis=0).all()]
        return columns, tables, [additivity(own) for own in tables]


def _plain(table: Array) -> Array:
    """With each tie spread up to the next value, and without the rows that hold an extreme."""
    rng, spread = np.random.default_rng(0), table.copy()
    for column in spread.T:
        levels, place, counts = np.unique(column, return_inverse=True, return_counts=True)
        steps = np.diff(levels, append=2 * levels[-1] - levels[-2]) * (counts > 1)
        column += steps[place] * rng.random(len(column))
    return np.delete(spread, np.r_[spread.argmin(axis=0), spread.argmax(axis=0)], axis=0)
