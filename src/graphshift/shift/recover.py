"""Programs (9) and (10): the cheapest shift that commutes with a filter."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Progress, no_progress
from graphshift.errors import SolverError
from graphshift.options import Cost
from graphshift.shift.commutator import Commutator
from graphshift.shift.cone_program import ConeProgram, Stop
from graphshift.shift.program import Program, needs_pin
from graphshift.shift.reference import solve_with_cvxpy
from graphshift.shift.scale import edge_sizes
from graphshift.shift.sets import ShiftSet


@dataclass(frozen=True, kw_only=True, eq=False)
class ShiftFit:
    shift: Array
    epsilon: float
    cost: Cost
    column: int | None
    stop: Stop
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
    """Minimise the cost of S over the set, subject to |HS - SH| <= epsilon."""

    def solve(cone: ConeProgram) -> Array:
        progress("Solving the convex program", 0.5)
        solution = solve_with_cvxpy(cone)
        if solution is None:
            raise SolverError("The convex program was not solved.")
        return solution.x

    commutator = Commutator(filter)
    strongest = int(np.linalg.norm(edge_sizes(filter), axis=0).argmax())
    column = (0 if pin_first_column else strongest) if needs_pin(shifts) else None
    program = Program(commutator, shifts, column)
    if epsilon is None:
        epsilon = 1.5 * program.residual(solve(program.closest())) * commutator.unit
    radius = max(epsilon / commutator.unit, 1e-7)
    weights = program.weights(solve(program.cheapest(cost, radius)))
    for _ in range(3 if cost == "l0" else 0):
        prices = 1 / (np.abs(weights) / np.abs(weights).max() + 0.01)
        weights = program.weights(solve(program.cheapest(cost, radius, prices)))
    return ShiftFit(
        shift=program.shift(weights), epsilon=epsilon, cost=cost, column=column, stop=Stop.SOLVED
    )
