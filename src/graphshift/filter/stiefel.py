"""Equations (6) and (7), by Wen and Yin's feasible method."""

from enum import Enum

import numpy as np

from graphshift.aliases import Array


class Stop(Enum):
    CONVERGED = "converged"
    STEP_LIMIT = "step_limit"


def polar(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(left @ right)


def solve_stiefel(a: Array, b: Array, start: Array) -> tuple[Array, float, Stop]:
    (la, va), (lb, vb) = np.linalg.eigh(a), np.linalg.eigh(b)
    left, right = vb * np.sqrt(lb)[:, None], (va / np.sqrt(la)[:, None]).mT
    u = polar(left.mT @ start @ right.mT)
    ratio = la[:, :, None] / la[:, None]
    curvature = ratio + ratio.mT
    eye, step, last, stop = np.eye(a.shape[1]), 1.0, None, Stop.STEP_LIMIT
    for _ in range(100):
        filters = left @ u @ right
        spread = filters - filters.mean(axis=0)
        skew = u.mT @ left.mT @ spread @ right.mT
        skew = skew - skew.mT
        direction = skew / curvature
        slope = np.vdot(skew, direction)
        if slope <= 1e-4 * np.vdot(spread, spread) + 1e-24:
            stop = Stop.CONVERGED
            break
        if last is not None:
            step *= last[1] / abs(last[1] - np.vdot(last[0], skew))
        last = direction, slope
        u = u @ np.linalg.solve(eye + step / 2 * direction, eye - step / 2 * direction)
    return filters.mean(axis=0), float(np.linalg.norm(spread) / np.linalg.norm(filters)), stop
