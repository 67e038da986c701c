"""A program stated in cvxpy, and solved by an interior-point method."""

import warnings
from typing import Any

import numpy as np

from graphshift.paper.program import RESOLUTION, Program, Solution, Stop

MARGIN = 1e-4  # Of the radius: Clarabel may end just outside the ball that it is given.
LEAST_MARGIN = RESOLUTION / 50  # Making its sums exact moves X by about this.
TYPICAL_RESIDUAL = 1e-3  # Clarabel's tolerances are partly absolute, so the cone is scaled to 1.


def solve_with_cvxpy(program: Program) -> Solution:
    """The optimum by Clarabel. Its time grows as N^5, but not with the program's condition."""
    import cvxpy as cp  # It takes a second to import, and few jobs get here.

    region, cost, h = program.region, program.cost, program.commutator.filter
    x = cp.Variable(h.shape, symmetric=region.shifts.symmetric)
    constraints = _between(x, region.lower, region.upper)
    if region.pin is not None:
        constraints.append(cp.sum(cp.multiply(region.pin, x)) == 1)
    if region.rows:
        sums = cp.sum(x, axis=1) - region.rows.centred * cp.sum(x) / len(h)
        constraints += _between(sums, region.rows.lower, region.rows.upper)
    unit = min(program.radius, 1.0) if cost else TYPICAL_RESIDUAL
    objective = cp.norm((h @ x - x @ h) / unit, "fro")
    if cost:
        constraints.append(objective <= (program.radius * (1 - MARGIN) - LEAST_MARGIN) / unit)
        objective = {
            "l1": cp.sum(cp.multiply(cost.prices, cp.abs(x))),
            "frobenius": cp.norm(x, "fro"),
            "max": cp.max(cp.abs(x)),
        }[cost.kind]
    problem = cp.Problem(cp.Minimize(objective), constraints)
    with warnings.catch_warnings(action="ignore"):  # The status says the same.
        try:
            problem.solve(solver=cp.CLARABEL)
        except cp.SolverError:
            return Solution(region.start(), Stop.STOPPED_SHORT)
    if x.value is None:
        infeasible = problem.status == cp.INFEASIBLE
        return Solution(region.start(), Stop.INFEASIBLE if infeasible else Stop.STOPPED_SHORT)
    found = region.settle(region.clip(x.value))
    inside = not cost or program.commutator.residual(found) <= program.radius
    # Clarabel's inaccurate optimum still has a gap below 5e-5, and feasibility is checked here.
    optimal = problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE)
    solved = optimal and inside and region.holds(found)
    return Solution(found, Stop.SOLVED if solved else Stop.STOPPED_SHORT)


def _between(values: Any, lower: Any, upper: Any) -> list[Any]:
    """lower <= values <= upper, with no infinite bound, and equalities stated as such."""
    fixed = lower == upper
    floored, capped = np.isfinite(lower) & ~fixed, np.isfinite(upper) & ~fixed
    return [
        *([values[fixed] == lower[fixed]] if fixed.any() else []),
        *([values[floored] >= lower[floored]] if floored.any() else []),
        *([values[capped] <= upper[capped]] if capped.any() else []),
    ]
