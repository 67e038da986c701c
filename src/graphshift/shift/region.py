"""A set of shifts as bounds and sums on one matrix of unknowns, X.

X is S with its edges turned positive: S itself, -S for a Laplacian, and I - S for a normalised one.
"""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.model.sets import ShiftSet

REQUIRED_WEIGHT = 1e-3  # Of a total of 1: "not zero" is not convex, so a required edge has a floor.
SUM_TOLERANCE = 1e-7  # Of a total of 1: what an interior-point solver leaves.
BALANCE = 1e-4  # Signed weights that cancel this well have no majority, and keep the sign of H.
BALANCING_STEPS = 20  # Rows that all but sum to 1 need few.


@dataclass(frozen=True, kw_only=True, eq=False)
class RowSums:
    """lower <= X 1 <= upper; with `centred`, X 1 less its mean."""

    lower: Array
    upper: Array
    centred: bool = False

    def of(self, x: Array) -> Array:
        sums = x.sum(axis=1)
        return np.asarray(sums - sums.mean() if self.centred else sums)

    def excess(self, sums: Array) -> Array:
        """How far these sums lie beyond their bounds."""
        return sums - np.minimum(np.maximum(sums, self.lower), self.upper)


@dataclass(frozen=True, kw_only=True, eq=False)
class Region:
    """The X with lower <= X <= upper, <pin, X> = 1, these row sums, and X = X' if symmetric."""

    shifts: ShiftSet
    lower: Array
    upper: Array
    pin: Array | None
    rows: RowSums | None

    @classmethod
    def of(cls, shifts: ShiftSet, pin: Array | None, signs: Array | float = 1.0) -> "Region":
        """Where weights are signed, a required edge takes its sign from `signs`."""
        n = len(shifts.forbidden)
        lower = np.full((n, n), -np.inf if shifts.signed else 0.0)
        upper = np.full((n, n), np.inf)
        negative = shifts.signed & np.less(signs, 0)
        lower[shifts.required & ~negative] = REQUIRED_WEIGHT
        upper[shifts.required & negative] = -REQUIRED_WEIGHT
        lower[~allowed(shifts)] = upper[~allowed(shifts)] = 0.0
        rows = None
        if shifts.kind.diagonal is None:  # A Laplacian's self-loops are its row sums.
            rows = RowSums(lower=-upper.diagonal(), upper=-lower.diagonal())
            np.fill_diagonal(lower, -np.inf)
            np.fill_diagonal(upper, np.inf)
        elif shifts.kind.row_sum:  # Where a pin sets the scale, the rows need only agree.
            total = np.full(n, shifts.kind.row_sum if pin is None else 0.0)
            rows = RowSums(lower=total, upper=total, centred=pin is not None)
        if pin is not None and shifts.symmetric:
            pin = (pin + pin.T) / 2
        return cls(shifts=shifts, lower=lower, upper=upper, pin=pin, rows=rows)

    def clip(self, x: Array) -> Array:
        return np.minimum(np.maximum(x, self.lower), self.upper)

    def start(self) -> Array:
        """Equal weights: a start that does not depend on the order of the nodes."""
        signs = self.pin if self.shifts.signed and self.pin is not None else self.upper > 0
        return self.settle(self.clip(np.sign(signs, dtype=float) / len(self.lower)))

    def settle(self, x: Array) -> Array:
        """Make the sums of an X that nearly meets them exact, and keep its zeros."""
        if self.rows and self.shifts.kind.row_sum:
            x = self._balance(x)
        elif self.rows:
            x = x - np.diag(self.rows.excess(self.rows.of(x)))
        pinned = 0.0 if self.pin is None else float(np.vdot(self.pin, x))
        return x / pinned if pinned > 0 else x

    def _balance(self, x: Array) -> Array:
        total = x.sum() / len(x) if self.pin is not None else self.shifts.kind.row_sum
        for _ in range(BALANCING_STEPS if self.shifts.symmetric else 1):
            sizes = np.abs(x).sum(axis=1)
            change = ((total - x.sum(axis=1)) / np.where(sizes, sizes, 1.0))[:, None]
            x = x + np.abs(x) * ((change + change.T) / 2 if self.shifts.symmetric else change)
        return x

    def holds(self, x: Array) -> bool:
        """Whether the sums of X are what they must be."""
        worst = 0.0 if self.pin is None else abs(float(np.vdot(self.pin, x)) - 1)
        if self.rows:
            worst = max(worst, np.abs(self.rows.excess(self.rows.of(x))).max())
        return bool(worst < SUM_TOLERANCE)

    def shift(self, x: Array) -> Array:
        """S. Where its type fixes a scale and the program had to pin another, that is restored."""
        kind = self.shifts.kind
        if kind.row_sum:
            return np.asarray(kind.row_sum * x / x.sum(axis=1).mean())
        if x.sum() - x.trace() < -BALANCE * np.abs(x).sum():  # Signed: -X is as good.
            x = -x
        if kind.diagonal:  # The eigenvalues of a normalised adjacency reach 1.
            x = x / np.abs(np.linalg.eigvalsh(x)).max() - kind.diagonal * np.eye(len(x))
        return kind.edge_sign * x + 0.0


def allowed(shifts: ShiftSet) -> Mask:
    """The edges and self-loops that a shift may have."""
    return ~shifts.forbidden & (shifts.self_loops | ~np.eye(len(shifts.forbidden), dtype=bool))
