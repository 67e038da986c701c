"""Fit an H without any structure, in work that grows as N^3."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from graphshift.aliases import Array
from graphshift.fit.assembly import apply
from graphshift.model.families import Polynomial
from graphshift.model.objective import Objective
from graphshift.model.parameters import Model
from graphshift.model.space import Space

CG_STEPS, CG_TOLERANCE = 40, 0.03  # An inexact step will do: the weights change after each.


def free_model(filter: Array, variances: Array) -> Model:
    """The model with S = H, and every entry a link."""
    rows, columns = np.indices(filter.shape).reshape(2, -1)
    space, identity = Space.unrestricted(len(filter)), Polynomial(np.array([0.0, 1.0]))
    return Model(space, identity, variances, rows, columns, filter.ravel())


def free_step(filter: Array, variances: Array, objective: Objective) -> tuple[Array, Array, float]:
    """An N x K filter, the noise variances and their deviance after one Gauss-Newton step.

    Conjugate gradients solve it. The information in H is about sum_m G_m (x) Q_m, and the single
    Kronecker product of their means is the preconditioner. A step that fails is halved.
    """
    deviance, in_filter, in_variances = objective.at(filter, variances)
    curvatures = [term.curvature(filter, variances, False) for term in objective.terms]
    left = np.linalg.inv(np.mean([c.g / np.trace(c.g) for c in curvatures], axis=0))
    right = np.linalg.pinv(sum(c.q * np.trace(c.g) for c in curvatures), hermitian=True)
    diagonal = sum(c.g.diagonal() ** 2 / 2 for c in curvatures if c.v is not None)

    def split(vector: Array) -> tuple[Array, Array]:
        return vector[: filter.size].reshape(filter.shape), vector[filter.size :]

    def multiply(vector: Array) -> Array:
        return np.append(*apply(curvatures, *split(vector)))

    def precondition(vector: Array) -> Array:
        change, noise = split(vector)
        return np.append(left @ change @ right, noise / diagonal)

    score = np.append(in_filter, in_variances)
    matrix, inverse = (LinearOperator((len(score),) * 2, f) for f in (multiply, precondition))
    change, noise = split(cg(matrix, score, rtol=CG_TOLERANCE, maxiter=CG_STEPS, M=inverse)[0])
    for length in (1, 1 / 2, 1 / 4, 1 / 8):
        moved = filter + length * change, variances + length * noise
        if (trial := objective.at(*moved)[0]) < deviance:
            return *moved, trial
    return filter, variances, deviance
