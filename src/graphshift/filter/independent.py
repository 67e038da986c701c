"""The filter of y = Sy + x, where each process gives uncorrelated inputs other variances.

W = I - S makes every W Cy_m W' diagonal. That fixes W up to the order and scale of its rows.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import chdtrc

from graphshift.aliases import Array
from graphshift.errors import NotIdentifiableError
from graphshift.filter.inputs import EXACT_SAMPLES, UNEXCITED, balance, pool
from graphshift.filter.words import describe_unmeasured
from graphshift.problem import Measurement

STEPS, BACKTRACKS = 500, 12
SETTLED = 0.01  # The fall in the deviance at which a step no longer matters.
LEAST_CONTRAST = 1e-6  # Bounds the step between two inputs whose variances change alike.
CHANCE = 1e-3  # Covariances must differ by more than they would this often by chance.
ADVICE = (
    "Measure three or more conditions, in which the inputs of different nodes grow or shrink by "
    "different factors."
)


def independent_filter(processes: Sequence[Measurement]) -> Array:
    """H = W^-1, with the unit diagonal in W under which every feedback loop damps its signal."""
    if len(processes) < 2:
        raise NotIdentifiableError(f"One process cannot tell causes from effects. {ADVICE}")
    samples = np.array([p.samples or EXACT_SAMPLES for p in processes], dtype=float)
    shares = samples / samples.sum()
    outputs = [p.output_covariance for p in processes]
    amplitudes, unit = balance(np.array([c.diagonal() for c in outputs]), shares)
    stack = np.array(outputs) / np.outer(unit, unit) / amplitudes[:, None, None]
    _check_regular(stack, samples, unit)
    values, vectors = np.linalg.eigh(pool(outputs, shares / amplitudes, unit))
    whiten = (vectors / np.sqrt(values)) @ vectors.T
    _check_contrast(whiten @ stack @ whiten, samples)
    w = _diagonalise(stack, samples, whiten)
    w = w[linear_sum_assignment(-np.log(np.abs(w.T) + np.finfo(float).tiny))[1]]
    return np.asarray(unit[:, None] * np.linalg.inv(w / w.diagonal()[:, None]) / unit)


def _check_regular(stack: Array, samples: Array, unit: Array) -> None:
    for index, (covariance, count) in enumerate(zip(stack, samples, strict=True)):
        values, vectors = np.linalg.eigh(covariance)
        silent = values <= UNEXCITED * values[-1]
        if silent.any():
            cause = describe_unmeasured(covariance, unit, vectors[:, silent])
            if count <= len(unit):
                cause = f"it has {count:.0f} samples of {len(unit)} nodes"
            raise NotIdentifiableError(
                f"Process {index + 1} cannot come from an input of its own at every node: {cause}. "
                "Remove such nodes, or measure more samples than nodes."
            )


def _check_contrast(whitened: Array, samples: Array) -> None:
    count, nodes = whitened.shape[:2]
    shapes = whitened * nodes / np.trace(whitened, axis1=1, axis2=2)[:, None, None]
    deviance = samples @ np.sum((shapes - np.eye(nodes)) ** 2, axis=(1, 2)) / 2
    if not chdtrc((count - 1) * (nodes * (nodes + 1) / 2 - 1), deviance) < CHANCE:
        raise NotIdentifiableError(
            f"The processes have the same covariance but for its size. {ADVICE}"
        )


def _diagonalise(stack: Array, samples: Array, start: Array) -> Array:
    """Minimise sum_m P_m log(prod diag(W C_m W') / det(W)^2), which is Pham's criterion.

    The steps are Newton's, with the Hessian that holds at the minimum: it couples only the
    entries (a, b) and (b, a) of a relative change in W.
    """
    shares, identity = samples / samples.sum(), np.eye(len(start))

    def evaluate(w: Array) -> tuple[float, Array]:
        turned = w @ stack @ w.T
        spread = np.log(np.einsum("mii->mi", turned)).sum(axis=1)
        return float(shares @ spread - 2 * np.linalg.slogdet(w)[1]), turned

    w = start
    value, turned = evaluate(w)
    for _ in range(STEPS):
        variances = np.einsum("mii->mi", turned)
        gradient = np.tensordot(shares, turned / variances[:, :, None], 1) - identity
        ratios = (shares / variances.T) @ variances
        contrast = np.maximum(ratios * ratios.T - 1, LEAST_CONTRAST)
        step = (gradient.T - ratios.T * gradient) / contrast
        step /= max(1.0, float(np.abs(step * np.sqrt(ratios)).max()))
        for _ in range(BACKTRACKS):
            trial, trial_turned = evaluate(w + step @ w)
            if trial < value:
                break
            step /= 2
        else:
            break
        w, fall, value, turned = w + step @ w, value - trial, trial, trial_turned
        if fall * samples.sum() < SETTLED:
            break
    return w
