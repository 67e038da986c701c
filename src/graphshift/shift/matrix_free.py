"""The matrix-free solver, for every cost and shift type: accelerated primal-dual steps."""

from collections.abc import Callable

import numpy as np

from graphshift.shift.anderson import Anderson
from graphshift.shift.program import Program, Solution, Stop
from graphshift.shift.saddle import Certificate, Saddle

TOLERANCE = 6e-4  # The certified excess of the cost over its optimum.
CLOSEST_TOLERANCE = 5e-2  # The same for the least |KX|^2, which only guides epsilon.
MARGIN = 3e-4  # The part of the cost that is spent on aiming inside the ball, to land in it early.
WIDEST_MARGIN = 0.8  # Of the radius.
HOPELESS = 1e5  # A lower bound this many times the cost at hand means that nothing is feasible.

# These were tuned together, on filters and noise levels of all kinds.
RELAXATION = 1.9  # Any factor below 2 converges.
STEPS_PER_MIX = 5  # Mixing each step saves no steps, and doubles their cost.
STEPS_PER_CHECK = 20
EPOCH = 0.15  # The weight is revised after this part of the steps so far.
WEIGHT_BIAS = 1.4  # Feasibility must be met outright, so the multipliers get the longer steps.
WIDEST_REVISION = 30.0


def solve_matrix_free(program: Program, limit: int, report: Callable[[], None]) -> Solution:
    """Take at most about `limit` steps, each of eight products of N x N matrices."""
    x = program.region.start()
    saddle = Saddle(program, program.cost.value(x) / np.vdot(x, x) if program.cost else 1.0)
    point = epoch_start = saddle.point(x)
    anderson, revised = Anderson(saddle.scale()), 0
    for steps in range(STEPS_PER_MIX, limit + STEPS_PER_MIX, STEPS_PER_MIX):
        relaxed = point
        for _ in range(STEPS_PER_MIX):
            before, image = relaxed, saddle.step(relaxed)
            relaxed = before + RELAXATION * (image - before)
        point = anderson.mix(point, relaxed)
        if steps % STEPS_PER_CHECK:
            continue
        report()
        certificate = saddle.certify(before, image)
        x = certificate.x
        if stop := _verdict(program, certificate):
            return Solution(x, stop)
        if steps - revised > EPOCH * steps:
            _revise(saddle, certificate, *saddle.lengths(image - epoch_start))
            point = epoch_start = image
            anderson, revised = Anderson(saddle.scale()), steps
    return Solution(x, Stop.STOPPED_SHORT)


def _verdict(program: Program, found: Certificate) -> Stop | None:
    if not np.isfinite(found.excess):
        return Stop.STOPPED_SHORT
    inside = found.residual <= program.radius
    if program.cost:
        solved = inside and found.excess <= TOLERANCE * found.objective
    else:
        solved = inside or found.excess <= CLOSEST_TOLERANCE * found.objective
    if solved and program.region.holds(found.x):
        return Stop.SOLVED
    return Stop.INFEASIBLE if found.excess < -HOPELESS * found.objective < 0 else None


def _revise(saddle: Saddle, found: Certificate, primal_move: float, dual_move: float) -> None:
    """Balance the distances that X and the multipliers travel, and choose the margin."""
    if dual_move:
        wanted = WEIGHT_BIAS * dual_move / primal_move if primal_move else np.inf
        factor = np.clip(np.sqrt(wanted / saddle.weight), 1 / WIDEST_REVISION, WIDEST_REVISION)
        saddle.reweigh(saddle.weight * factor)
    radius = saddle.program.radius
    affordable = MARGIN * found.objective / found.sensitivity if found.sensitivity else np.inf
    saddle.aim = radius - min(affordable, WIDEST_MARGIN * radius)
