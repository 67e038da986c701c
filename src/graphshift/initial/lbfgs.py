"""L-BFGS-B over the links of a matrix."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, minimize

from graphshift.aliases import Array, Mask
from graphshift.filter import Stop
from graphshift.threads import numpy_alone

FIRST_STEP = 0.05  # As a share of the start's norm. SciPy's first step has the length 1.
STEPS = 300  # A search in the right basin needs about a hundred.
LEAST_FALL = 2e-7  # Per step, of objectives whose right and wrong basins differ by about 0.01.

Objective = Callable[[Array], tuple[float, Array]]


def descend(objective: Objective, start: Array, links: Mask, *, signed: bool) -> tuple[Array, Stop]:
    """Minimise over the entries of `start` that `links` marks, in its precision.

    `objective` gives the value and a gradient shaped like `start`. It is not called at zero.
    """
    unit = FIRST_STEP * float(np.linalg.norm(start[links]))
    weights = np.zeros_like(start)
    if not unit:
        return weights, Stop.CONVERGED

    def on_links(x: Array) -> tuple[float, Array]:
        weights[links] = unit * x
        value, gradient = objective(weights) if x.any() else (np.inf, weights)
        return value, unit * gradient[links].astype(float)

    with numpy_alone():
        found = minimize(
            on_links,
            start[links] / unit,
            jac=True,
            method="L-BFGS-B",
            bounds=None if signed else Bounds(0),
            options={"maxfun": STEPS, "ftol": LEAST_FALL, "gtol": 0, "maxcor": 5},
        )
    weights[links] = unit * found.x
    return weights, Stop.STEP_LIMIT if found.status == 1 else Stop.CONVERGED
