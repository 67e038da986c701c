"""Programs (9) and (10): the cheapest shift that commutes with a filter."""

from dataclasses import dataclass, replace

import numpy as np

from graphshift.aliases import Array, Cost, Indices, Progress, no_progress
from graphshift.errors import NotIdentifiableError
from graphshift.model.scale import edge_sizes
from graphshift.model.sets import ShiftSet
from graphshift.shift.commutator import Commutator
from graphshift.shift.costs import Norm
from graphshift.shift.infeasible import check_set
from graphshift.shift.pins import column_strengths, needs_pin, pin, strongest_columns
from graphshift.shift.program import RESOLUTION
from graphshift.shift.region import Region
from graphshift.shift.search import Search
from graphshift.shift.solver import Solver, check_size

WEAK_COLUMN = 0.15  # Of H's typical column. Empty ones stayed below it at 1,000 samples.
NOISE_FACTOR = 1e3  # The shift that commutes best can hide all but a 200th of the noise in H.
ROUND_OFF = 1e-12  # Of |H|.


@dataclass(frozen=True, kw_only=True, eq=False)
class ShiftFit:
    """A shift on the program's own scale, and the program that it solves."""

    shift: Array
    epsilon: float
    cost: Cost
    columns: tuple[int, ...]
    """The edges in these columns sum to 1, on average; none if the type has a scale of its own."""
    repairs: tuple[str, ...] = ()


def recover_shift(
    filter: Array,
    shifts: ShiftSet,
    *,
    cost: Cost = "l1",
    epsilon: float | None = None,
    pin_first_column: bool = False,
    effort: int | None = None,
    progress: Progress = no_progress,
) -> ShiftFit:
    """Minimise the cost of S over the set, subject to |HS - SH| <= epsilon.

    An epsilon of 0 gives (9), and None takes 1.5 times the smallest feasible one. The answer is
    feasible and within 1e-3 of the least cost, or else InfeasibleError or SolverError is raised.
    `effort` caps the steps for each program, and keeps Clarabel from taking over.

    >>> from graphshift.options import Options
    >>> from graphshift.shift.sets import shift_set
    >>> s = np.array([[0, 1, 0], [2, 0, 1], [2, 0, 0]]) / 4
    >>> fit = recover_shift(np.eye(3) + s + s @ s, shift_set(("a", "b", "c"), Options()))
    >>> bool(np.allclose(fit.shift, s))
    True
    """
    _check(filter, shifts)
    solver = Solver(Commutator(filter), progress, effort)
    unit, repairs = solver.commutator.unit, []
    columns = strongest_columns(filter, shifts)
    if pin_first_column and needs_pin(shifts):
        if _first_column_is_empty(solver, shifts, columns):
            repairs.append(
                "The first node drives nothing, or too little to fix the scale by. The strongest "
                "column was pinned instead, and the scale is max."
            )
        else:
            columns = np.array([0])
    search = Search(solver, _region(solver, shifts, columns), columns)
    radius = search.radius(None if epsilon is None else epsilon / unit)
    if cost == "l1" and search.l1_is_constant:
        cost = "l0"
        repairs.append("Every random walk has the same l1 cost, so the cost l0 was used.")
    if cost == "l0":
        x = search.sparsest(radius)
        if epsilon is None:
            x, radius = search.loosen(x, radius)
    else:
        x = search.cheapest(Norm(cost), radius)
    return ShiftFit(
        shift=search.region.shift(x),
        epsilon=radius * unit if epsilon is None else epsilon,
        cost=cost,
        columns=tuple(columns.tolist()) if needs_pin(shifts) else (),
        repairs=tuple(repairs),
    )


def _check(filter: Array, shifts: ShiftSet) -> None:
    check_size(len(filter))
    negligible = ROUND_OFF * np.abs(filter).max()
    if edge_sizes(filter).max() <= negligible:
        raise NotIdentifiableError(
            "No node drives another: the filter is diagonal. The convex program needs at least "
            "one edge to fix its scale. Use method joint."
        )
    check_set(shifts)
    if not column_strengths(filter / negligible, shifts).max() > 1:
        raise NotIdentifiableError(
            "The filter is zero at every edge that forbidden_edges leaves. Allow more edges."
        )


def _first_column_is_empty(solver: Solver, shifts: ShiftSet, strongest: Indices) -> bool:
    """Whether H's first column is weak, and could be mere noise.

    Noise whose columns have length e leaves |HS - SH| of about e |S|, which gives its size.
    """
    commutator = solver.commutator
    strengths = column_strengths(commutator.filter, shifts)
    if strengths[0] > WEAK_COLUMN * np.sqrt(np.mean(strengths**2)):
        return False
    if strengths[0] < NOISE_FACTOR * RESOLUTION:
        return True
    region = _region(solver, shifts, strongest)
    x = solver.closest(region).x
    residual = commutator.residual(x)
    return bool(residual > max(RESOLUTION, strengths[0] * np.linalg.norm(x) / NOISE_FACTOR))


def _region(solver: Solver, shifts: ShiftSet, columns: Indices) -> Region:
    """A required edge of either sign is not convex: it keeps the sign that it takes when free."""
    pinned = pin(solver.commutator.filter, shifts, columns)
    if not (shifts.signed and shifts.required.any()):
        return Region.of(shifts, pinned)
    free = Region.of(replace(shifts, required=np.zeros_like(shifts.required)), pinned)
    x = solver.closest(free).x
    loops = np.diag(-x.sum(axis=1) - x.diagonal()) if shifts.kind.diagonal is None else 0.0
    return Region.of(shifts, pinned, x + loops)
