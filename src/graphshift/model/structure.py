"""The deviance of y = Sy + x with independent inputs, and its score.

With T = (I - S)^-1, the covariance of a condition is T diag(v) T' plus sensor noise. A hidden cause
is one more node, which has no causes and is not measured, so D counts the nodes and those causes.
"""

from dataclasses import dataclass, replace

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.model.samples import Samples
from graphshift.model.shapes import Shapes, shapes
from graphshift.model.sparse import product

# The prior spread of the sensors' log variances, if they are alike or not.
EVEN, UNEVEN = 0.01, 0.7
SPREAD = 0.1  # That of a hidden cause's between conditions, as a first guess.
PRIOR_DOF = 4.0  # What such a guess counts as: the data soon outweigh it.


@dataclass(frozen=True, eq=False)
class Structure:
    """The parameters, for M conditions."""

    weights: Array
    """D x D: S."""
    support: Mask
    variances: Array
    """M x D: of the inputs."""
    noise: Array
    """The variances of the sensors' noise: N, or none."""
    uneven: bool = False
    """Whether each sensor has a level of its own."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Point:
    """A structure, its deviance, and minus half the gradient in S and in the log variances."""

    structure: Structure
    deviance: float
    misfit: float
    """The weighted squares of what it leaves of the covariances: a chi-square."""
    score: Array
    variance_score: Array
    noise_score: Array
    effects: Array
    """M x D x D: T."""
    unmixings: Array
    """M x D x N: T' C^-1, which estimates the inputs."""
    precisions: Array | None = None
    """M x N x N: C^-1, if there is noise or a hidden cause."""
    clamped: Mask
    """M x D: the nodes that a push cut off from their causes."""
    shapes: Shapes | None
    trust: Array | None = None
    """N: the weight of each node's squared mean shifts."""
    evenness: tuple[float, ...] = (0.0,)
    """The weight of the squared log variances: of the sensors, and then of each hidden cause."""


def evaluate(structure: Structure, data: Samples) -> Point:
    """sum_m P_m (log det C_m + tr C_m^-1 Cy_m), less the shapes' contrast, plus the mean shifts."""
    s, n, measured = structure.weights, len(data.units), data.covariances
    clamped, w = np.zeros(structure.variances.shape, dtype=bool), np.eye(len(s)) - s
    for m, i in np.argwhere(data.pushed):
        clamped[m, i] = measured[m, i, i] <= w[i, :n] @ measured[m] @ w[i, :n]
    ws = np.eye(len(s)) - s * ~clamped[:, :, None] if clamped.any() else w[None]
    term = _exact if len(s) == n and not len(structure.noise) else _blurred
    point = term(structure, data, ws, clamped)
    if data.pushes is None:
        return point
    deviance, score, trust = data.pushes.evaluate(w[:n, :n], data.pooled)
    point.score[:n, :n] += score
    return replace(point, deviance=point.deviance + deviance, trust=trust)


def _shapes(unmixings: Array, data: Samples) -> Shapes | None:
    if not data.shape_count:
        return None
    return shapes(
        list(data.tables.values()), unmixings[list(data.tables)], data.shape_count, data.orders
    )


def _exact(structure: Structure, data: Samples, ws: Array, clamped: Mask) -> Point:
    """Where the residuals are the inputs, and so give their variances: Pham's criterion."""
    cross, counts = product(ws, data.covariances), data.counts
    inputs = product(ws, cross.mT)
    v = np.einsum("mii->mi", inputs).copy()
    effects, unmixings = np.broadcast_to(np.linalg.inv(ws), inputs.shape), ws / v[:, :, None]
    deviance = counts @ (np.log(v).sum(axis=1) - 2 * np.linalg.slogdet(ws)[1])
    scores = counts[:, None, None] * (cross / v[:, :, None] - effects.mT)
    if found := _shapes(unmixings, data):
        deviance -= found.contrast
        scores[list(data.tables)] -= found.gradients / v[list(data.tables), :, None] / 2
    squares = np.einsum("mij,mi,mj->m", inputs**2, 1 / v, 1 / v) - v.shape[1]
    return Point(
        structure=replace(structure, variances=v),
        deviance=float(deviance),
        misfit=float(counts @ squares / 2),
        score=np.einsum("mij,mi->ij", scores, ~clamped),
        variance_score=np.zeros_like(v),
        noise_score=structure.noise,
        effects=effects,
        unmixings=unmixings,
        clamped=clamped,
        shapes=found,
    )


def _blurred(structure: Structure, data: Samples, ws: Array, clamped: Mask) -> Point:
    """Where sensor noise or hidden causes add to the residuals."""
    v, noise, counts, n = structure.variances, structure.noise, data.counts, len(data.units)
    effects = np.broadcast_to(np.linalg.inv(ws), (len(v), *ws.shape[1:]))
    seen, sensors = effects[:, :n], np.arange(len(noise))
    covariances = (seen * v[:, None]) @ effects.mT
    modelled = covariances[:, :, :n].copy()
    modelled[:, sensors, sensors] += noise
    precisions = np.linalg.inv(modelled)
    left, unmixings = precisions @ data.covariances - np.eye(n), seen.mT @ precisions
    deviance = counts @ (np.linalg.slogdet(modelled)[1] + np.einsum("mii->m", left))
    in_covariance, scores = counts[:, None, None] / 2 * left @ precisions, np.zeros(effects.shape)
    # In the plane of two nodes, a third input's shape could imitate any other.
    own = np.r_[np.ones(n, dtype=bool), structure.support[:, n:].sum(axis=0) > 2]
    if found := _shapes(unmixings * own[:, None], data):
        at = list(data.tables)
        deviance -= found.contrast
        pull = precisions[at] @ found.gradients.mT * own / 2
        scores[at], through = seen[at].mT @ pull @ effects[at].mT, pull @ unmixings[at]
        in_covariance[at] -= (through + through.mT) / 2
    turned = seen.mT @ in_covariance
    variance_score = v * np.einsum("mai,mia->ma", turned, seen)
    noise_score = noise * np.einsum("mii->i", in_covariance)[sensors]
    uneven = np.log(noise) - data.noise_scale[sensors]
    uneven -= uneven.sum() / n
    evenness = [(UNEVEN if structure.uneven else EVEN) ** -2]
    deviance += evenness[0] * uneven @ uneven
    noise_score -= evenness[0] * uneven
    for logs, score in zip(np.log(v.T[n:]), variance_score.T[n:], strict=True):
        dof, squares = PRIOR_DOF + len(logs) - 1, logs @ logs / (PRIOR_DOF * SPREAD**2)
        deviance += dof * np.log1p(squares)
        evenness.append(dof / (1 + squares) / (PRIOR_DOF * SPREAD**2))
        score -= evenness[-1] * logs
    return Point(
        structure=structure,
        deviance=float(deviance),
        misfit=float(counts @ np.einsum("mij,mji->m", left, left) / 2),
        score=np.einsum("mij,mi->ij", scores + 2 * turned @ covariances, ~clamped),
        variance_score=variance_score,
        noise_score=noise_score,
        effects=effects,
        unmixings=unmixings,
        precisions=precisions,
        clamped=clamped,
        shapes=found,
        evenness=tuple(evenness),
    )
