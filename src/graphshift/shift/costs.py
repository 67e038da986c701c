"""The convex costs of a shift, and their proximal maps."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphshift.aliases import Array
from graphshift.shift.region import Region


@dataclass(frozen=True, eq=False)
class Norm:
    """A norm of the entries of X. For l1, `prices` weigh them; frobenius is |X|^2 / 2."""

    kind: Literal["l1", "frobenius", "max"]
    prices: Array | float = 1.0

    def value(self, x: Array) -> float:
        if self.kind == "l1":
            return float(np.sum(self.prices * np.abs(x)))
        return float(np.vdot(x, x) / 2 if self.kind == "frobenius" else np.abs(x).max())

    def prox(self, point: Array, step: float, region: Region) -> Array:
        """The X within the region's bounds that minimises step cost(X) + |X - point|^2 / 2."""
        if self.kind == "frobenius":
            return region.clip(point / (1 + step))
        if self.kind == "max":
            sizes = np.sort(np.abs(region.clip(point)), axis=None)[::-1]
            cap = max(np.max((np.cumsum(sizes) - step) / np.arange(1, sizes.size + 1)), 0.0)
            return region.clip(point.clip(-cap, cap))
        shrink = step * self.prices
        return region.clip(point - np.minimum(np.maximum(point, -shrink), shrink))
