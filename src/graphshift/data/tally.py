"""All that is kept of one condition's rows as they stream by."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.data.blocks import Blocks
from graphshift.data.dataset import Condition
from graphshift.data.gaps import completed
from graphshift.data.moments import Moments
from graphshift.errors import InvalidInputError


class Tally:
    """The sums of each column, the first `quota` rows, and moments of the first `joint` columns."""

    def __init__(self, width: int, expected: int, quota: int, joint: int) -> None:
        self.rows, self.quota, self.joint = 0, quota, joint
        self.origin = np.full(width, np.nan)
        self.counts = np.zeros(width, dtype=int)
        self.sums, self.squares = np.zeros((2, width))
        self.blocks = Blocks(joint, expected) if joint else None
        self.kept: list[Array] = [np.empty((0, width))]

    def add(self, rows: Array) -> None:
        if not len(rows):
            return
        if self.rows < self.quota:
            self.kept.append(rows[: self.quota - self.rows].copy())
        self.rows += len(rows)
        if np.isnan(self.origin).any():  # Measured from one of its values, a constant is exact.
            self.origin = np.where(np.isnan(self.origin), np.fmax.reduce(rows), self.origin)
        offsets, gaps = rows - self.origin, np.isnan(rows)
        self.counts += len(rows)
        if gaps.any():
            offsets[gaps] = 0
            self.counts -= gaps.sum(axis=0)
            rows = rows[~gaps[:, : self.joint].any(axis=1)]
        self.sums += offsets.sum(axis=0)
        self.squares += np.einsum("ij,ij->j", offsets, offsets)
        if self.blocks:
            self.blocks.add(rows[:, : self.joint])

    def mean(self) -> Array:
        return np.asarray(self.origin + self.sums / np.maximum(self.counts, 1))

    def variance(self) -> Array:
        _check_finite(self.squares)
        scatter = self.squares - self.sums * (self.sums / np.maximum(self.counts, 1))
        return np.asarray(scatter.clip(min=0) / np.where(self.counts > 1, self.counts - 1, np.nan))

    def values(self) -> Array:
        """The rows that were kept."""
        self.kept = self.kept[1:] if len(self.kept) == 2 else [np.concatenate(self.kept)]
        return self.kept[0]

    def moments(self, spent: float = 0) -> tuple[Moments, Array] | None:
        """With their covariance, where baselines took the share `spent` of the degrees of freedom.

        None if some column has fewer than two values.
        """
        summary = self.blocks.finish() if self.blocks else None
        worth = whole = summary[0].samples if summary else 0
        moments = summary[0] if summary else None
        if self.blocks and whole < self.rows:
            rows = self.values()[:, : self.joint]
            present = ~np.isnan(rows)
            if present.sum(axis=0).min() > 1:
                filled, filled_worth = completed(rows[present.any(axis=1)])
                if filled_worth >= whole:
                    moments, worth = filled, filled_worth
        if moments is None or (summary and moments is summary[0] and not spent):
            return summary
        moments = moments.as_if(max(2, 1 + round((worth - 1) * (1 - spent))), 1 / (1 - spent))
        covariance = moments.covariance()
        return moments, (covariance + covariance.T) / 2

    def condition(self, nodes: int, spent: float = 0) -> Condition:
        """Of the first `nodes` columns. Those after them are inputs, paired if they are joint."""
        counts: Indices = self.counts[:nodes]
        measured = Condition(
            samples=self.rows,
            mean=self.mean()[:nodes],
            variance=self.variance()[:nodes] / (1 - spent),
            counts=counts if counts.min() < self.rows else None,
        )
        if (summary := self.moments(spent)) is None:
            return measured
        blocks, covariance = summary
        _check_finite(covariance)
        measured = replace(measured, samples=blocks.samples, blocks=blocks)
        if self.joint == nodes:
            return replace(measured, covariance=covariance)
        return replace(
            measured,
            covariance=covariance[:nodes, :nodes].copy(),
            input_covariance=covariance[nodes:, nodes:].copy(),
            cross_covariance=covariance[:nodes, nodes:].copy(),
            input_samples=blocks.samples,
        )


def _check_finite(squares: Array) -> None:
    if not np.isfinite(squares).all():
        raise InvalidInputError("the numbers are too large to square. Give them in a larger unit.")
