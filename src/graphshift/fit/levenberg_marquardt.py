"""Fit a model's parameters on its own links, by Levenberg and Marquardt's method."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import numpy as np

from graphshift.fit.assembly import is_large
from graphshift.fit.information import Factor, Information, information
from graphshift.model.objective import Objective, Point

MAX_STEPS = 30  # A model in the right basin needs about five.
SETTLED = 0.003  # Stop at a step this small, in variances per parameter: 5% of a standard error.
CRAWL = 0.01  # A misfit that falls by less than this share per step belongs to a wrong basin.
TRUSTED = 0.25  # Keep the old information while it predicts the fall to within this share.
DAMPINGS = (0.0, *np.logspace(-4, 3, 8))  # Relative to the diagonal, from none to a gradient step.


class Stop(Enum):
    """Why a fit ended."""

    CONVERGED = "converged"
    STALLED = "stalled"
    """It was far from the data, and no longer gaining."""
    STEP_LIMIT = "step_limit"


@dataclass(frozen=True, eq=False)
class Minimum(Point):
    stop: Stop
    factors: list[Factor]
    """Of the information that found it converged, if that was undamped and is costly to form."""


def refit(
    point: Point, objective: Objective, tick: Callable[[], None], known: Information | None = None
) -> Minimum:
    """The nearest minimum of the deviance, by steps (I + damping diag I)^-1 score.

    I is the information (Marquardt, 1963), and `known` that at a nearby point.
    """
    level, fresh, solver, stop = 0, False, None, Stop.STEP_LIMIT
    for _ in range(MAX_STEPS):
        tick()
        model, score = point.model, point.score
        if known is None:
            known, fresh = information(model, objective.curvatures(model)), True
        solver = solver or known.solver(DAMPINGS[level])
        settled = SETTLED * len(score) * objective.dispersion(model, point.deviance)
        step = solver(score, settled / 20)
        if not (promised := float(step @ score)) > settled:
            stop = Stop.CONVERGED
            break
        trial = objective.evaluate(model.at(model.parameters + step))
        fall = point.deviance - trial.deviance
        if fall > 0:
            point, fresh = trial, False
            if level and fall < CRAWL * point.deviance:
                stop = Stop.STALLED
                break
            if level or not np.isclose(fall, promised, rtol=TRUSTED, atol=0):
                known, solver, level = None, None, max(level - 1, 0)
        elif not fresh:
            known, solver = None, None
        elif level + 1 < len(DAMPINGS):
            level, solver = level + 1, None
        else:
            stop = Stop.STALLED
            break
    is_kept = stop is Stop.CONVERGED and not level and is_large(len(score))
    factors = solver.factors if solver and is_kept else []
    return Minimum(point.model, point.deviance, point.in_filter, point.in_variances, stop, factors)
