"""The summary that stands in for a table of samples."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Indices


@dataclass(frozen=True, eq=False)
class Moments:
    """B consecutive blocks of rows of a table with D columns.

    The blocks show how much the moments vary, which resampling, heavy tails and
    autocorrelation need.
    """

    counts: Indices
    """B: the rows in each block."""
    means: Array
    """B x D."""
    scatters: Array
    """B x D x D: the sum of outer products of a block's rows about that block's mean."""

    @property
    def samples(self) -> int:
        return int(self.counts.sum())

    def mean(self) -> Array:
        return np.asarray(self.counts @ self.means / self.samples)

    def covariance(self) -> Array:
        """The unbiased central covariance of all the rows."""
        offsets = self.means - self.mean()
        between = (offsets.T * self.counts) @ offsets
        return np.asarray((self.scatters.sum(axis=0) + between) / (self.samples - 1))

    def reordered(self, columns: Indices) -> "Moments":
        scatters = self.scatters.take(columns, axis=1).take(columns, axis=2)
        return Moments(self.counts, self.means.take(columns, axis=1), scatters)

    def take(self, blocks: Indices) -> "Moments":
        """The moments of the chosen blocks alone."""
        return Moments(self.counts[blocks], self.means[blocks], self.scatters[blocks])

    def as_if(self, samples: int, factor: float) -> "Moments":
        """The moments of only so many rows, with `factor` times this covariance."""
        if samples == self.samples and factor == 1:
            return self
        kept = np.diff(np.rint(np.r_[0, self.counts.cumsum()] * samples / self.samples).astype(int))
        if kept.min() < 2:
            scatter = factor * (samples - 1) * self.covariance()
            return Moments(np.array([samples]), self.mean()[None], scatter[None])
        # Each block keeps its share of the scatter, so the whole is scaled exactly.
        scale, offsets = factor * (samples - 1) / (self.samples - 1), self.means - self.mean()
        own = self.scatters + self.counts[:, None, None] * offsets[:, :, None] * offsets[:, None]
        own *= (scale * kept * self.samples / (self.counts * samples))[:, None, None]
        rest = scale * (self.samples - 1) * self.covariance() - own.sum(axis=0)
        own += rest * (kept / samples)[:, None, None]
        return Moments(kept, np.tile(self.mean(), (len(kept), 1)), own)
