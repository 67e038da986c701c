"""The runs of a time series, reduced to one condition."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition, Rows
from graphshift.data.grouping import split_rows
from graphshift.data.memory import Memory
from graphshift.data.pages import members
from graphshift.data.runs import Timeline
from graphshift.data.tally import Tally
from graphshift.errors import InvalidInputError


class Recording:
    """Keeps rows, and the moments of the pairs [y_t+1, y_t] about each run's own baseline."""

    def __init__(self, nodes: int, expected: int, quota: int) -> None:
        self.nodes = nodes
        self.levels = Tally(nodes, expected, quota=0, joint=0)
        self.pairs = Tally(2 * nodes, expected, quota // 2, joint=2 * nodes)
        self.memory = Memory(nodes)
        self.baseline = np.full(nodes, np.nan)
        self.baselines = 0
        self.kept: list[Rows] = []

    def add(self, values: Array, times: Timeline, quota: int) -> None:
        """Take in runs that are new, and keep the first `quota` of their rows."""
        values = values[times.order]
        if quota:
            kept = times.starts < quota
            rows = split_rows(
                values[:quota].copy(), self.nodes, times.starts[kept], times.runs[kept]
            )
            self.kept.append(replace(rows, steps=times.steps[kept]))
        values = values[:, : self.nodes]
        self.levels.add(values)
        for _, places in members(times.run_of_rows()):
            present = ~np.isnan(values[places])
            counts = present.sum(axis=0)
            mean = values[places].sum(axis=0, where=present) / np.where(counts, counts, np.nan)
            self.baseline = np.where(np.isnan(self.baseline), mean, self.baseline)
            values[places] -= mean - self.baseline
            self.baselines += len(present) > 1
        self.memory.add(np.insert(values, times.starts, np.nan, axis=0))
        is_step = np.ones(len(values), dtype=bool)
        is_step[times.starts] = False
        is_step &= ~(is_empty := np.isnan(values).all(axis=1)) & ~np.roll(is_empty, 1)
        steps = np.flatnonzero(is_step)
        self.pairs.add(np.hstack([values[steps], values[steps - 1]]))

    def condition(self) -> Condition:
        if self.pairs.counts.min() < 2:
            raise InvalidInputError(
                "a series needs at least 2 pairs of consecutive rows in a run, with values of "
                "every node, and this has fewer."
            )
        spent = (self.baselines - 1) / max(self.pairs.rows - 1, self.baselines)
        counts = self.levels.counts
        return replace(
            self.pairs.condition(self.nodes, spent),
            is_series=True,
            mean=self.levels.mean(),
            variance=self.levels.variance(),
            counts=counts if counts.min() < self.levels.rows else None,
            memory=self.memory.correlations(),
            rows=self._rows(),
        )

    def _rows(self) -> Rows:
        rows = runs = 0
        parts = []
        for own in self.kept:
            parts.append(vars(replace(own, starts=own.starts + rows, runs=own.runs + runs)))
            rows, runs = rows + len(own.values), runs + int(own.runs[-1]) + 1
        names = [name for name, value in parts[0].items() if value is not None]
        return Rows(**{name: np.concatenate([part[name] for part in parts]) for name in names})
