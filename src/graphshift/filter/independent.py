"""The filter of y = Sy + x, where each process gives uncorrelated inputs other variances.

W = I - S makes every W Cy_m W' diagonal. That fixes W up to the order and scale of its rows.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform

from graphshift.aliases import Array, Indices

Shape = Callable[[Array], tuple[float, Array, Array]]
"""From W: the contrast of the inputs' shapes, its gradient in W, and its curvature for each."""
STEPS, BACKTRACKS = 500, 12
WITH_SHAPES = 20, 0.02, 2.0  # Steps, least contrast and settled fall: each step reads all the rows.
SETTLED = 0.01  # The fall in the deviance at which a step no longer matters.
LEAST_CONTRAST = 1e-6  # Bounds the step between two inputs whose variances change alike.
ALIKE = 300.0  # Below this contrast, sparsity may know better than the data how two inputs mix.
MAX_PAIRS, MAX_TURNS = 2000, 12  # Bound the work: pairs in a sweep, and angles tried for a pair.
SMOOTHINGS = (0.3, 0.3, 0.1, 0.1, 0.03, 0.03, 0.03)  # By sweep: a small entry of W.
LINK_COST = 4.0  # Makes a clear entry of W cost about the deviance that an edge must explain.


def weakest_order(w: Array) -> Indices:
    """The order of the rows of W with the largest diagonal, under which every cycle damps."""
    return np.asarray(linear_sum_assignment(-np.log(np.abs(w.T) + np.finfo(float).tiny))[1])


def contrasts(variances: Array, samples: Array) -> Array:
    """For each pair of inputs, the chi-square of the change in their ratio over the processes."""
    logs = np.log(variances)
    logs -= np.average(logs, axis=0, weights=samples)
    return np.asarray(squareform(pdist(logs.T * np.sqrt(samples) / 2, "sqeuclidean")))


def diagonalise(stack: Array, samples: Array, start: Array, shape: Shape | None = None) -> Array:
    """Minimise sum_m P_m log(prod diag(W C_m W') / det(W)^2), which is Pham's criterion.

    The contrast of a `shape` is taken off it.
    The steps are Newton's, with the Hessian that holds at the minimum: it couples only the
    entries (a, b) and (b, a) of a relative change in W.
    """
    shares, identity = samples / samples.sum(), np.eye(len(start))

    def evaluate(w: Array) -> tuple[float, Array, Array]:
        turned = w @ stack @ w.T
        variances = np.einsum("mii->mi", turned)
        value = float(shares @ np.log(variances).sum(axis=1) - 2 * np.linalg.slogdet(w)[1])
        gradient = np.tensordot(shares, turned / variances[:, :, None], 1) - identity
        ratios = (shares / variances.T) @ variances
        if shape is None:
            return value, gradient, ratios
        contrast, slope, curvature = shape(w)
        return value - contrast, gradient - slope @ w.T / 2, ratios * (1 + curvature[:, None])

    w = start
    value, gradient, ratios = evaluate(w)
    steps, least, settled = WITH_SHAPES if shape else (STEPS, LEAST_CONTRAST, SETTLED)
    for _ in range(steps):
        contrast = np.maximum(ratios * ratios.T - 1, least)
        step = (gradient.T - ratios.T * gradient) / contrast
        np.fill_diagonal(step, 0)
        step /= max(1.0, float(np.abs(step * np.sqrt(ratios)).max()))
        for _ in range(BACKTRACKS):
            trial, gradient, ratios = evaluate(w + step @ w)
            if trial < value:
                break
            step /= 2
        else:
            break
        w, fall, value = w + step @ w, value - trial, trial
        if fall * samples.sum() < settled:
            break
    return w


def thin_out(w: Array, stack: Array, samples: Array) -> Array:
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
