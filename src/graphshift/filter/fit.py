"""The front door of the filter fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from graphshift.aliases import Array, Progress, no_progress
from graphshift.errors import NotIdentifiableError
from graphshift.filter.stiefel import Stop, polar, solve_stiefel
from graphshift.problem import Measurement


@dataclass(frozen=True, kw_only=True, eq=False)
class FilterFit:
    filter: Array
    stiefel_residual: float
    gap: float
    stop: Stop
    beta: float | None = None
    sign_fixed: bool = False
    signs_guessed: bool = False
    rivals: tuple[Array, ...] = ()
    unmeasured: str | None = None
    repairs: tuple[str, ...] = ()


def _power(matrix: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    values = np.maximum(values, 1e-15 * values.max())
    return np.asarray((vectors * values[..., None, :] ** exponent) @ vectors.mT)


def fit_filter(
    processes: Sequence[Measurement],
    *,
    symmetric: bool = False,
    beta: float | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> FilterFit:
    """The H that best explains Cy_m = H Cx_m H'."""
    if len(processes) < 3 or any(p.input_covariance is None for p in processes):
        raise NotIdentifiableError("Measure three processes with known input covariances.")
    cx = np.array([p.input_covariance for p in processes])
    cy = np.array([p.output_covariance for p in processes])
    unit = np.sqrt(cx.sum(axis=0).diagonal())
    cx, cy = cx / np.outer(unit, unit), cy / np.outer(unit, unit)
    weights = 1 / np.trace(cx, axis1=1, axis2=2)[:, None, None]
    x, y = (weights * cx).mean(axis=0), (weights * cy).mean(axis=0)
    wx, wy, n = _power(x, -0.5), _power(y, -0.5), len(x)
    a = wx @ (weights * cx) @ wx + 0.03 * np.eye(n)
    b = wy @ (weights * cy) @ wy + 0.03 * np.eye(n)
    ra, rb = _power(a, 0.5), _power(b, 0.5)
    operator = LinearOperator(
        (n * n, n * n), lambda v: (rb @ v.reshape(n, n) @ ra).mean(axis=0).ravel(), dtype=float
    )
    values, vectors = eigsh(
        operator, 2, which="LA", v0=np.random.default_rng(seed).standard_normal(n * n)
    )
    whitened, residual, stop = solve_stiefel(a, b, polar(vectors[:, 1].reshape(n, n)))
    h = unit[:, None] * (_power(y, 0.5) @ whitened @ wx) / unit
    return FilterFit(
        filter=h if np.trace(h) >= 0 else -h,
        stiefel_residual=residual,
        gap=float(1 - values[0] / values[1]),
        stop=stop,
    )
