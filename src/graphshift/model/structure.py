"""The deviance of y = Sy + x with independent inputs, and its score and information.

With T = (I - S)^-1, the covariance of a condition is T diag(v) T' plus sensor noise. A hidden cause
is one more node, which has no causes and is not measured, so D counts the nodes and those causes.
"""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.model.samples import Samples
from graphshift.model.shapes import shapes

NOISE_SPREAD = 0.1  # The prior spread of the log variances of the sensors' noise.
DRIFT = 4.0  # The degrees of freedom of the prior that means stray no more than sampling explains.
RIDGE = 1e-3  # Holds the log variances that trade off against loadings or noise.


@dataclass(frozen=True, eq=False)
class Structure:
    """The parameters, for M conditions."""

    weights: Array
    """D x D: S."""
    support: Mask
    variances: Array
    """M x D: of the inputs."""
    noise: Array | None = None
    """N: the variances of the sensors' noise."""


@dataclass(frozen=True, eq=False)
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
    covariances: Array
    """M x D x D, without noise."""
    precisions: Array
    """M x N x N, with noise."""
    clamped: Mask
    """M x D: the nodes that a push cut off from their causes."""
    curvature: Array
    """D: of the shapes of the inputs."""
    trust: Array
    """N: the weight of each node's squared mean shifts."""
    evenness: float
    """The weight of the squared differences between the sensors' log variances."""
    shape_misfit: float
    """How much more the inputs' shapes could gain from mixing them than chance would give."""


def evaluate(structure: Structure, data: Samples) -> Point:
    """sum_m P_m (log det C_m + tr C_m^-1 Cy_m), less the shapes' contrast, plus the mean shifts."""
    s, v, counts = structure.weights, structure.variances, data.counts
    n, size, measured = len(data.units), len(s), data.covariances
    clamped, w = np.zeros(v.shape, dtype=bool), np.eye(size) - s
    for m, i in np.argwhere(data.pushed):
        clamped[m, i] = measured[m, i, i] < w[i, :n] @ measured[m] @ w[i, :n]
    ws = np.eye(size) - s * ~clamped[:, :, None] if clamped.any() else w[None]
    effects = np.linalg.inv(ws)
    plain = structure.noise is None and size == n
    if plain:  # The best variances are those of the residuals.
        v = np.sum(ws @ measured * ws, axis=2)
        structure = Structure(s, structure.support, v)
    covariances = (effects * v[:, None]) @ effects.mT
    if plain:
        precisions = (ws.mT / v[:, None]) @ ws
        log_dets = np.log(v).sum(axis=1) - 2 * np.linalg.slogdet(ws)[1]
    else:
        modelled = covariances[:, :n, :n] + np.diag(noise_of(structure, n))
        precisions, log_dets = np.linalg.inv(modelled), np.linalg.slogdet(modelled)[1]
    left = precisions @ measured - np.eye(n)
    deviance = counts @ (log_dets + np.einsum("mii->m", left))
    misfit = counts @ np.einsum("mij,mji->m", left, left) / 2
    effects = np.broadcast_to(effects, covariances.shape)
    seen = effects[:, :n]
    in_covariance = counts[:, None, None] / 2 * left @ precisions
    in_effects, curvature = np.zeros(seen.shape), np.zeros(size)
    shape_misfit = 0.0
    if data.shape_count:
        unmixings = [seen[m].T @ precisions[m] for m in data.tables]
        found = shapes(list(data.tables.values()), unmixings)
        deviance -= data.shape_count * found.contrast
        curvature = data.shape_count * found.curvature
        slope = (
            np.sum(found.gradients, axis=0)
            * np.sqrt(np.einsum("ai,ai->a", unmixings[0] @ data.pooled, unmixings[0]))[:, None]
        )
        shape_misfit = (
            data.shape_count
            * np.vdot(slope, np.linalg.solve(data.regular, slope.T).T)
            / 4
            / max(found.curvature.sum() * (n - 1), 1e-12)
        )
        for m, unmixing, gradient in zip(data.tables, unmixings, found.gradients, strict=True):
            pull = data.shape_count / 2 * precisions[m] @ gradient.T
            in_effects[m], through = pull @ effects[m].T, pull @ unmixing
            in_covariance[m] -= (through + through.T) / 2
    turned = seen.mT @ in_covariance
    scores = 2 * turned @ covariances[:, :n] + (seen.mT @ in_effects if data.shape_count else 0)
    score = np.sum(scores * ~clamped[:, :, None], axis=0)
    strayed, in_rows, trust = _mean_shifts(w[:n, :n], data)
    score[:n, :n] += in_rows
    noise_score = noise_of(structure, n) * np.einsum("mii->i", in_covariance)
    evenness = 0.0
    if structure.noise is not None:
        uneven = np.log(structure.noise) - data.noise_scale
        uneven -= uneven.mean()
        squares = DRIFT * NOISE_SPREAD**2 + uneven @ uneven
        deviance += (DRIFT + n - 1) * np.log(squares / (DRIFT * NOISE_SPREAD**2))
        evenness = (DRIFT + n - 1) / squares
        noise_score -= evenness * uneven
    variance_score = v * np.einsum("mai,mia->ma", turned, seen)
    return Point(
        structure,
        float(np.nan_to_num(deviance + strayed, nan=np.inf, neginf=np.inf)),
        float(misfit),
        *(score, variance_score, noise_score),
        *(effects, covariances, precisions),
        clamped=clamped,
        curvature=curvature,
        trust=trust,
        evenness=evenness,
        shape_misfit=shape_misfit,
    )


def noise_of(structure: Structure, n: int) -> Array:
    return np.zeros(n) if structure.noise is None else structure.noise


def _about_baseline(values: Array, counts: Array) -> Array:
    return np.asarray(values - np.sum(counts * values, axis=0) / counts.sum(axis=0).clip(min=1))


def _mean_shifts(w: Array, data: Samples) -> tuple[float, Array | float, Array]:
    """The deviance of (W d)_i = 0 where i was not pushed, its score in S, and each node's weight.

    How far a node's mean strays for other reasons is integrated out, which gives Student's form.
    """
    if data.pushes is None:
        return 0.0, 0.0, np.zeros(len(w))
    means, counts = data.pushes.means, data.pushes.counts
    left, cross = _about_baseline(means @ w.T, counts), w @ data.pooled
    variances = np.sum(cross * w, axis=1)
    squares = np.sum(counts * left**2, axis=0) / variances
    dof = DRIFT + np.count_nonzero(counts, axis=0) - 1
    trust = dof / (DRIFT + squares) / variances
    score = trust[:, None] * ((counts * left).T @ means - squares[:, None] * cross)
    return float(dof @ np.log1p(squares / DRIFT)), score, trust


@dataclass(frozen=True, eq=False)
class Information:
    """A quadratic model of the deviance in K links and then the noise, at the best variances."""

    matrix: Array
    score: Array
    following: Array
    """M x D x (K + 1): the step in the log variances is this times [-step, 1]."""


def information(point: Point, data: Samples, rows: Indices, columns: Indices) -> Information:
    """Fisher's information, for the links from `columns` to `rows`.

    Each parameter changes a covariance by p q' + q p', where p is a column of T or I, and q is one
    of the covariance or a multiple of p. A link from j also changes T by p T_j.
    """
    n, (count, size) = len(data.units), point.variance_score.shape
    noise, links = point.structure.noise, len(rows)
    sensors = np.arange(0 if noise is None else n)
    left, right = np.r_[rows, size + sensors], np.r_[columns, size + sensors]
    total = len(left)
    matrix, score = (
        np.zeros((total, total)),
        np.r_[point.score[rows, columns], point.noise_score[sensors]],
    )
    following = np.zeros((count, size, total + 1))
    at_noise = np.eye(n)[:, sensors]
    share = {m: len(table.rows) for m, table in data.tables.items()} if data.shape_count else {}
    for m, precision in enumerate(point.precisions):
        seen, v = point.effects[m, :n], point.structure.variances[m]
        p = np.hstack([seen * ~point.clamped[m], at_noise])[:, left]
        q = np.hstack(
            [point.covariances[m, :n], at_noise * noise_of(point.structure, n)[:, None] / 2]
        )[:, right]
        unmixing, gp = seen.T @ precision, precision @ p
        pp, pq, qq = gp.T @ p, gp.T @ q, q.T @ (precision @ q)
        vp, vq, vt = unmixing @ p, unmixing @ q, unmixing @ seen
        own = data.counts[m] * (pp * qq + pq * pq.T)
        if m in share:
            alpha = -vq
            alpha[:, :links] += point.effects[m, columns].T
            sharp = vt.diagonal()[:, None].clip(min=np.finfo(float).eps)
            weight = point.curvature[:, None] * share[m] / sum(share.values()) / sharp
            along, mixed = vp * (alpha - vq), pq * (alpha.T @ (weight * vp))
            own += pp * (alpha.T @ (weight * alpha)) + qq * (vp.T @ (weight * vp))
            own -= mixed + mixed.T + along.T @ (weight / sharp * along)
        cross = data.counts[m] * v[:, None] * vp * vq
        inner = data.counts[m] / 2 * np.outer(v, v) * vt**2 + RIDGE * np.eye(size)
        following[m] = np.linalg.solve(inner, np.c_[cross, point.variance_score[m]])
        matrix += own - cross.T @ following[m, :, :-1]
        score -= cross.T @ following[m, :, -1]
    matrix[links:, links:] += (np.eye(len(sensors)) - 1 / n) * point.evenness
    if data.pushes is not None:
        at = np.flatnonzero(columns < n)
        counts = data.pushes.counts[:, rows[at]]
        moved = _about_baseline(data.pushes.means[:, columns[at]], counts)
        same = rows[at, None] == rows[at]
        matrix[np.ix_(at, at)] += same * (moved.T @ (moved * counts * point.trust[rows[at]]))
    return Information(matrix, score, following)
