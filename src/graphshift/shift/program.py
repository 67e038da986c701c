"""The one form that every cost and shift type is brought to, and what a solver returns."""

from dataclasses import dataclass
from enum import StrEnum

from graphshift.aliases import Array
from graphshift.shift.commutator import Commutator
from graphshift.shift.costs import Norm
from graphshift.shift.region import Region

RESOLUTION = 1e-7  # Of |H| |S| / sqrt(N): a smaller commutator counts as zero, as in (9).


class Stop(StrEnum):
    """Why the solver stopped. Only `SOLVED` is an optimum."""

    SOLVED = "solved"
    INFEASIBLE = "infeasible"
    STOPPED_SHORT = "stopped_short"


@dataclass(frozen=True, eq=False)
class Program:
    """Minimise cost(X) over the region, subject to |K X| <= radius.

    Without a cost, minimise |K X| instead; any X within the radius is then good enough.
    """

    commutator: Commutator
    region: Region
    radius: float
    cost: Norm | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    """Where a solver stopped, and why."""

    x: Array
    stop: Stop
