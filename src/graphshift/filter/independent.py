"""The filter of y = Sy + x, where each process gives uncorrelated inputs other variances.

W = I - S makes every W Cy_m W' diagonal. That fixes W up to the order and scale of its rows.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform
from scipy.special import chdtrc

from graphshift.aliases import Array
from graphshift.data.dataset import Condition
from graphshift.errors import NotIdentifiableError
from graphshift.filter.inputs import EXACT_SAMPLES, UNEXCITED, balance, pool
from graphshift.filter.words import describe_unmeasured

STEPS, BACKTRACKS = 500, 12
SETTLED = 0.01  # The fall in the deviance at which a step no longer matters.
LEAST_CONTRAST = 1e-6  # Bounds the step between two inputs whose variances change alike.
CHANCE = 1e-3  # Covariances must differ by more than they would this often by chance.
ALIKE = 300.0  # Below this contrast, sparsity may know better than the data how two inputs mix.
MAX_PAIRS, MAX_TURNS = 2000, 12  # Bound the work: pairs in a sweep, and angles tried for a pair.
SMOOTHINGS = (
    0.3,
    0.3,
    0.1,
    0.1,
    0.03,
    0.03,
    0.03,
)  # The entry of W that counts as small, by sweep.
LINK_COST = 4.0  # Makes a clear entry of W cost about the deviance that an edge must explain.
ADVICE = (
    "Measure three or more conditions, in which the inputs of different nodes grow or shrink by "
    "different factors."
)


def independent_filter(processes: Sequence[Condition]) -> Array:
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
    w = _thin_out(_diagonalise(stack, samples, whiten), stack, samples)
    w = w[linear_sum_assignment(-np.log(np.abs(w.T) + np.finfo(float).tiny))[1]]
    return np.asarray(unit[:, None] * np.linalg.inv(w / w.diagonal()[:, None]) / unit)


def contrasts(variances: Array, samples: Array) -> Array:
    """For each pair of inputs, the chi-square of the change in their ratio over the processes."""
    logs = np.log(variances)
    logs -= np.average(logs, axis=0, weights=samples)
    return np.asarray(squareform(pdist(logs.T * np.sqrt(samples) / 2, "sqeuclidean")))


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


def _thin_out(w: Array, stack: Array, samples: Array) -> Array:
    """Inputs that change alike stay uncorrelated under any rotation: take the sparsest one."""
    w = w / np.sqrt(np.einsum("ij,ij->i", w @ np.average(stack, 0, samples), w))[:, None]
    turned, (count, n) = w @ stack @ w.T, stack.shape[:2]
    variances = np.einsum("mii->mi", turned)  # A view: it follows the rotations.
    if count > 2:  # What is left off the diagonals tells the noise, with or without counts.
        deviance = samples @ (np.log(variances).sum(axis=1) - np.linalg.slogdet(turned)[1])
        samples = samples / max(1.0, deviance / ((count - 2) * n * (n - 1) / 2))
    for smoothing in SMOOTHINGS:
        apart = squareform(contrasts(variances, samples))
        closest = np.argsort(apart)[: min(np.sum(apart < ALIKE), MAX_PAIRS)]
        for pair in np.transpose(np.triu_indices(n, 1))[closest]:
            turn = _best_turn(w[pair], turned[:, pair[:, None], pair], samples, smoothing)
            w[pair] = turn @ w[pair]
            turned[:, pair] = turn @ turned[:, pair]
            turned[:, :, pair] = turned[:, :, pair] @ turn.T
    return np.asarray(w)


def _best_turn(rows: Array, covariances: Array, samples: Array, smoothing: float) -> Array:
    """No rotation, or one that cancels an entry of two rows: the best for fit and sparsity."""
    first, second = rows[:, np.argsort(-np.sum(rows**2, axis=0))[:MAX_TURNS]]
    angles = np.r_[0, np.arctan2(second, first)]
    cos, sin = np.cos(angles), np.sin(angles)
    turns = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
    variances = np.einsum("kia,mab,kib->kmi", turns, covariances, turns)
    density = np.log1p((turns @ rows / smoothing) ** 2).sum(axis=(1, 2))
    costs = np.log(variances / variances[0]).sum(axis=2) @ samples + LINK_COST * density
    return np.asarray(turns[costs.argmin()])
