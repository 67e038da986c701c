"""The column whose sum fixes the scale of S, so that S = 0 is not the answer."""

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.model.scale import edge_sizes
from graphshift.model.sets import ShiftSet
from graphshift.shift.region import allowed

TIE = 1e-6  # Columns this alike differ only by the error of a filter from exact covariances.


def needs_pin(shifts: ShiftSet) -> bool:
    """Whether a multiple of I lies in the set, so that a column must be pinned to exclude it."""
    return not shifts.kind.row_sum or shifts.self_loops


def column_strengths(filter: Array, shifts: ShiftSet) -> Array:
    """The length of each column of H, over the edges that the set allows."""
    return np.asarray(np.linalg.norm(edge_sizes(filter) * allowed(shifts), axis=0))


def strongest_columns(filter: Array, shifts: ShiftSet) -> Indices:
    """Where H is strongest off the diagonal. All of a tie count, or node order would break it."""
    strengths = column_strengths(filter, shifts)
    return np.flatnonzero(strengths >= (1 - TIE) * strengths.max())


def pin(filter: Array, shifts: ShiftSet, columns: Indices) -> Array | None:
    """The P with <P, X> = 1 when the edges in these columns sum to 1, on average.

    Signed weights could cancel in that sum, so there each counts in proportion to H's entry.
    """
    if not needs_pin(shifts):
        return None
    weights = np.zeros_like(filter)
    weights[:, columns] = filter[:, columns] if shifts.signed else 1.0
    weights *= allowed(shifts) & ~np.eye(len(filter), dtype=bool)
    return np.asarray(weights / np.abs(weights).max() / len(columns))
