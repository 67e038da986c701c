"""Gradient descent with Barzilai-Borwein steps and a non-monotone line search.

This is the outer loop of Wen and Yin's method; what a step does is left to the caller.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import numpy as np

from graphshift.aliases import Array

TOLERANCE = 1e-3  # A step that promises less of the misfit than this is lost in sampling error.
SAMPLING = 0.01  # The same, of the variance of the unknowns.
STEP_LIMIT = 2000  # Exact covariances of a singular filter need up to 1,000 to reach round-off.
MEMORY = 0.85  # Wen and Yin's weight on past values, which lets a long step climb a little.
ARMIJO = 1e-4  # The part of the promised decrease that a step must deliver.
BACKTRACK = 0.25  # A refused step shrinks by this factor.
MAX_STEP = 1e3  # Directions are scaled so that a good step is near 1.
NEGLIGIBLE = 1e-26  # A squared slope per unknown that leaves an error near 1e-11.
PROGRESS = 0.999  # A value must fall below this part of the lowest so far to count as new.
PATIENCE = 30  # Steps without a new lowest value, after which only round-off is left.

Report = Callable[[float], None]
"""Called with the fraction of one stage that is done."""


class Stop(Enum):
    """Why a solver stopped."""

    CONVERGED = "converged"
    STEP_LIMIT = "step_limit"


@dataclass(frozen=True, eq=False)
class Slope:
    """An objective at one point."""

    value: float
    gradient: Array
    direction: Array
    """The gradient, divided by an estimate of the curvature."""


def descend(
    slope_at: Callable[[Array], Slope],
    move: Callable[[Array, Array], Array],
    point: Array,
    report: Report,
    samples: float = np.inf,
) -> tuple[Array, Stop]:
    """Minimise a sum of squares until a step promises less than `TOLERANCE` of what is left.

    Or less than `SAMPLING` of the variance that so many `samples` leave in the unknowns. So noisy
    data stop early, and exact data run to round-off. `move(point, change)` takes a step.
    """
    here = slope_at(point)
    ceiling, weight, step = here.value, 1.0, 0.5
    lowest, lowest_at = here.value, 0
    for count in range(STEP_LIMIT):
        report(count / STEP_LIMIT)
        promise = float(np.vdot(here.gradient, here.direction))
        flat = promise <= TOLERANCE * here.value + (NEGLIGIBLE + SAMPLING / samples) * point.size
        if flat or count > lowest_at + PATIENCE:
            return point, Stop.CONVERGED
        trial = move(point, -step * here.direction)
        there = slope_at(trial)
        if not there.value <= ceiling - ARMIJO * step * promise:
            step *= BACKTRACK
            continue
        change = here.gradient - there.gradient
        curvature = float(np.vdot(here.direction, change))
        if curvature <= 0:
            step /= BACKTRACK
        elif count % 2:
            step *= promise / curvature
        else:
            step *= curvature / abs(float(np.vdot(change, here.direction - there.direction)))
        step = min(step, MAX_STEP)
        weight = MEMORY * weight + 1
        ceiling += (there.value - ceiling) / weight
        point, here = trial, there
        if here.value < PROGRESS * lowest:
            lowest, lowest_at = here.value, count
    return point, Stop.STEP_LIMIT
