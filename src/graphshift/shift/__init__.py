"""The filter H to the shift S: the convex programs."""

from graphshift.shift.cone_program import Stop
from graphshift.shift.recover import ShiftFit, recover_shift

__all__ = ["ShiftFit", "Stop", "recover_shift"]
