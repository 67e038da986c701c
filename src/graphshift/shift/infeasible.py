"""Why no shift meets the constraints, in words that say what to change."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, Context

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from graphshift.aliases import Indices
from graphshift.errors import InfeasibleError
from graphshift.model.scale import edge_sizes
from graphshift.model.sets import KINDS, ShiftSet
from graphshift.shift.pins import pin, strongest_columns
from graphshift.shift.region import Region, allowed
from graphshift.shift.solver import Solver

TRIAL_STEPS = 2_000  # For each constraint that is tried without: enough to see a steep fall.
STEEP_FALL = 100  # A constraint that raises the smallest epsilon so many times is at fault.
HEADROOM = 1.02  # At the very smallest epsilon one shift is feasible, and no solver finds it.


def check_set(shifts: ShiftSet) -> None:
    """Refuse a set that is empty whatever the filter."""
    edges = allowed(shifts)
    if not edge_sizes(edges * 1.0).any():
        raise InfeasibleError("forbidden_edges leaves no edge, whatever epsilon. Allow some.")
    if not shifts.kind.row_sum:
        return
    feasible = edges.any(axis=1).all()
    if shifts.symmetric and not shifts.signed:  # Birkhoff: such a matrix mixes permutations.
        feasible = (maximum_bipartite_matching(sparse.csr_array(edges)) >= 0).all()
    if not feasible:
        raise InfeasibleError(
            "forbidden_edges leaves too few edges for every row of a random_walk to sum to 1, "
            "whatever epsilon. Allow more edges, or use another shift_type."
        )


def explain(
    solver: Solver, shifts: ShiftSet, columns: Indices, radius: float, smallest: float
) -> InfeasibleError:
    """The error for a radius below the smallest feasible one. Each constraint is tried without."""
    commutator = solver.commutator
    trial = replace(solver, effort=TRIAL_STEPS)
    enough = max(radius, smallest / STEEP_FALL)
    fault = "The bound itself is at fault: dropping no single other constraint would meet it."
    for finding, looser, pinned in _relaxations(solver, shifts, columns):
        region = Region.of(looser, pin(commutator.filter, looser, pinned))
        x = trial.closest(region, enough).x
        if region.holds(x) and commutator.residual(x) <= enough:
            fault = finding
            break
    would_do = Context(3, ROUND_CEILING).create_decimal(HEADROOM * smallest * commutator.unit)
    return InfeasibleError(
        f"No shift of this type keeps |HS - SH| within the given epsilon. {fault} The smallest "
        f"epsilon that would do is {float(would_do):g}; or leave epsilon out, to have it chosen."
    )


def _relaxations(
    solver: Solver, shifts: ShiftSet, columns: Indices
) -> Iterator[tuple[str, ShiftSet, Indices]]:
    """A finding, and the set and pin that test it. What the user added comes first."""
    blame = "The constraint at fault is {}.".format
    # H itself commutes with H, so these two also seem at fault where H is merely noisy.
    suspect = "If the filter is noisy, the bound itself is at fault; if it is exact, {} is.".format
    none = np.zeros_like(shifts.required)
    if shifts.required.any():
        yield blame("required_edges"), replace(shifts, required=none), columns
    if shifts.forbidden.any():
        yield blame("forbidden_edges"), replace(shifts, forbidden=none), columns
    strongest = strongest_columns(solver.commutator.filter, shifts)
    if not np.array_equal(columns, strongest):
        yield blame("the first column's sum (scale)"), shifts, strongest
    if shifts.symmetric:
        yield blame("symmetry (symmetric)"), replace(shifts, symmetric=False), columns
    if shifts.kind.row_sum is not None:
        unsummed = replace(shifts, kind=KINDS["adjacency"])
        yield blame("the sum of each row (shift_type)"), unsummed, columns
    if not shifts.self_loops:
        yield suspect("the ban on loops (self_loops)"), replace(shifts, self_loops=True), columns
    if not shifts.signed:
        yield suspect("the sign of the weights (signed)"), replace(shifts, signed=True), columns
