"""The cone program stated in cvxpy."""

import warnings

import numpy as np

from graphshift.shift.cone_program import ConeProgram, Solution, Stop


def solve_with_cvxpy(program: ConeProgram) -> Solution | None:
    """The optimum by Clarabel, or None if it finds none."""
    import cvxpy as cp  # It takes a second to import, and few jobs get here.

    h = program.commutator.filter
    x = cp.Variable(len(program.linear))
    s = cp.reshape(program.lift @ x, h.shape, order="C")
    problem = cp.Problem(
        cp.Minimize(program.linear @ x + program.quadratic @ cp.square(x) / 2),
        [
            program.inequalities @ x >= program.floors,
            program.equalities @ x == program.totals,
            cp.norm(h @ s - s @ h, "fro") <= program.radius + program.stretch @ x,
        ],
    )
    with warnings.catch_warnings(action="ignore"):  # The status below says the same.
        try:
            problem.solve(solver=cp.CLARABEL)
        except cp.SolverError:
            return None
    return Solution(np.asarray(x.value), Stop.SOLVED) if problem.status == cp.OPTIMAL else None
