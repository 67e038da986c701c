"""Program (10) as one would first write it in cvxpy, to measure against."""

import warnings

import numpy as np

from benchmarks.harness import BASELINE_LIMIT, Timing, measure
from graphshift.aliases import Array

SOLVERS = ("CLARABEL", "SCS")  # The one that is usually faster comes first.
WARM_UP_SECONDS = 3.0  # A limit also covers starting the process and importing cvxpy.


def plain_program(
    filter: Array, epsilon: float, column: int = 0, solver: str = "CLARABEL"
) -> Array:
    """The S >= 0 of least sum with a zero diagonal, a column sum of 1 and |HS - SH| <= epsilon."""
    import cvxpy as cp

    s = cp.Variable(filter.shape, nonneg=True)
    problem = cp.Problem(
        cp.Minimize(cp.sum(s)),
        [
            cp.diag(s) == 0,
            cp.sum(s[:, column]) == 1,
            cp.norm(filter @ s - s @ filter, "fro") <= epsilon,
        ],
    )
    with warnings.catch_warnings(action="ignore"):  # An inaccurate optimum counts, in its favour.
        problem.solve(solver=solver)
    if s.value is None:
        raise RuntimeError(f"{solver} ended with the status {problem.status}.")
    return s.value


def time_plain_program(
    filter: Array, epsilon: float, column: int = 0, limit: float = BASELINE_LIMIT
) -> tuple[str, Timing]:
    """The faster solver, and its timing. Each is stopped at `limit`, or once it has lost."""
    timings: dict[str, Timing] = {}
    for solver in SOLVERS:
        warm_up = (np.ones((3, 3)), 1.0, 0, solver)
        timings[solver] = measure(
            plain_program, filter, epsilon, column, solver, warm_up=warm_up, limit=limit
        )
        limit = min(limit, timings[solver].seconds + WARM_UP_SECONDS)
    return min(timings.items(), key=lambda item: (item[1].stopped, item[1].seconds))
