"""The scale of a shift, which the data leave open."""

import numpy as np

from graphshift.aliases import Array, Scale
from graphshift.model.sets import ShiftSet


def has_fixed_scale(shifts: ShiftSet) -> bool:
    """Whether the type itself fixes the scale: a unit diagonal, or rows that sum to 1."""
    return bool(shifts.kind.diagonal or shifts.kind.row_sum)


def edge_sizes(matrix: Array) -> Array:
    """The sizes of the entries off the diagonal, and zeros on it."""
    return np.abs(matrix - np.diag(matrix.diagonal()))


def scale_factor(shift: Array, shifts: ShiftSet, scale: Scale) -> float:
    """The positive factor that puts `shift` on the scale `max` or `first_column`.

    max: the largest edge has size 1. first_column: the sizes of the first node's edges sum to 1;
    if that node drives nothing, the scale is max.
    """
    sizes = edge_sizes(shift)
    if has_fixed_scale(shifts) or not sizes.any():
        return 1.0
    if scale == "first_column" and sizes[:, 0].any():
        return float(1 / sizes[:, 0].sum())
    return float(1 / sizes.max())


def without_round_off(shift: Array) -> Array:
    """A largest edge of size 0.9999999999999999 becomes 1."""
    largest = edge_sizes(shift).max()
    return shift / largest if np.isclose(largest, 1, rtol=1e-14, atol=0) else shift
