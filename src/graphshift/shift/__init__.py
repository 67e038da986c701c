"""The filter H to the shift S: the convex programs (9) and (10)."""

from graphshift.shift.recover import ShiftFit, recover_shift
from graphshift.shift.solver import check_size

__all__ = ["ShiftFit", "check_size", "recover_shift"]
