"""Fit a model's parameters on its own links, by Levenberg and Marquardt's method."""

from collections.abc import Callable

import numpy as np

from graphshift.fit.information import Information, information
from graphshift.model.objective import Objective, Point

MAX_STEPS = 30  # A model in the right basin needs about five.
SETTLED = 0.003  # Stop at a step this small, in variances per parameter: 5% of a standard error.
NEGLIGIBLE = 0.05  # As a share of that step: an iterative solve stops at such gains.
CRAWL = 0.01  # A misfit that falls by less than this share per step belongs to a wrong basin.
TRUSTED = 0.25  # Keep the old information while it predicts the fall to within this share.
FIRST_DAMPING, MAX_DAMPING = 1e-4, 1e3


def refit(
    point: Point, objective: Objective, tick: Callable[[], None], known: Information | None = None
) -> Point:
    """The nearest minimum of the deviance. `known` is the information at a nearby point."""
    damping, fresh, solver = 0.0, False, None
    for _ in range(MAX_STEPS):
        tick()
        model, score = point.model, point.score
        if known is None:
            known, fresh = information(model, objective.curvatures(model)), True
        solver = solver or known.solver(damping)
        settled = SETTLED * len(score) * objective.dispersion(model, point.deviance)
        step = solver(score, NEGLIGIBLE * settled)
        promised = float(step @ score)
        if not promised > settled:
            break
        trial = objective.evaluate(model.at(model.parameters + step))
        fall = point.deviance - trial.deviance
        if fall > 0:
            if damping and fall < CRAWL * point.deviance:
                return trial
            point, fresh = trial, False
            if damping or not np.isclose(fall, promised, rtol=TRUSTED, atol=0):
                known, solver = None, None
                damping = damping / 10 if damping > FIRST_DAMPING else 0.0
        elif not fresh:
            known, solver = None, None
        elif damping < MAX_DAMPING:
            damping, solver = max(FIRST_DAMPING, 10 * damping), None
        else:
            break
    return point
