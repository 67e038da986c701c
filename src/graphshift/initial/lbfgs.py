"""Projected L-BFGS on a matrix, in the precision of its start.

SciPy's L-BFGS-B works in double precision and spends longer on a million bounds than the
objectives here spend on their matrix products.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from graphshift.aliases import Array
from graphshift.filter import Stop

MEMORY = 5
FIRST_STEP = 0.05  # As a share of the start's norm.
BACKTRACKS, SHRINK = 8, 0.3
PATIENCE = 10  # Progress is judged over this many steps.

Objective = Callable[[Array], tuple[float, Array]]


def descend(
    objective: Objective, start: Array, *, non_negative: bool, steps: int, least_fall: float
) -> tuple[Array, Stop]:
    """Minimise until the value falls by less than `least_fall` per step (Liu and Nocedal, 1989).

    `objective` gives the value and the gradient, which has the shape of `start`.
    """
    x = start
    value, gradient = objective(x)
    pairs: deque[tuple[Array, Array, float]] = deque(maxlen=MEMORY)
    values = [value]
    for _ in range(steps):
        free = (x > 0) | (gradient < 0) if non_negative else True
        direction = _direction(gradient * free, pairs, x) * free
        for _ in range(BACKTRACKS):
            trial = np.maximum(x - direction, 0) if non_negative else x - direction
            trial_value, trial_gradient = objective(trial) if trial.any() else (np.inf, gradient)
            if trial_value < value:
                break
            direction *= SHRINK
        else:
            if not pairs:
                return x, Stop.CONVERGED
            pairs.clear()
            continue
        moved = trial - x
        turned = (trial_gradient - gradient) * (moved != 0)
        if (curvature := float(np.vdot(moved, turned))) > 0:
            pairs.append((moved, turned, curvature))
        x, value, gradient = trial, trial_value, trial_gradient
        values.append(value)
        if len(values) > PATIENCE and values[-PATIENCE - 1] - value < PATIENCE * least_fall:
            return x, Stop.CONVERGED
    return x, Stop.STEP_LIMIT


def _direction(gradient: Array, pairs: deque[tuple[Array, Array, float]], x: Array) -> Array:
    """The two-loop recursion. It overwrites `gradient`."""
    if not pairs:
        size = float(np.linalg.norm(gradient))
        return gradient * (FIRST_STEP * float(np.linalg.norm(x)) / size) if size else gradient
    shares = []
    for moved, turned, curvature in reversed(pairs):
        shares.append(float(np.vdot(moved, gradient)) / curvature)
        gradient -= shares[-1] * turned
    _, turned, curvature = pairs[-1]
    gradient *= curvature / max(float(np.vdot(turned, turned)), float(np.finfo(x.dtype).tiny))
    for (moved, turned, curvature), share in zip(pairs, reversed(shares), strict=True):
        gradient += (share - float(np.vdot(turned, gradient)) / curvature) * moved
    return gradient
