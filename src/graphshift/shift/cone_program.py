"""The one form that every cost and shift type is brought to, and what a solver returns."""

from dataclasses import dataclass
from enum import StrEnum

from scipy import sparse

from graphshift.aliases import Array
from graphshift.shift.commutator import Commutator


class Stop(StrEnum):
    """Why the solver stopped. Only `SOLVED` is an optimum."""

    SOLVED = "solved"
    EFFORT_SPENT = "effort_spent"
    STALLED = "stalled"


@dataclass(frozen=True, kw_only=True, eq=False)
class ConeProgram:
    """Minimise `linear . x + quadratic . x^2 / 2` subject to

    inequalities x >= floors,  equalities x = totals,  |K lift x| <= radius + stretch . x.
    """

    commutator: Commutator
    lift: sparse.csc_array
    linear: Array
    quadratic: Array
    inequalities: sparse.csr_array
    floors: Array
    equalities: sparse.csr_array
    totals: Array
    radius: float
    stretch: Array


@dataclass(frozen=True, eq=False)
class Solution:
    x: Array
    stop: Stop
