"""How firmly a set of inputs ties all the nodes together."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from graphshift.aliases import Array
from graphshift.filter.inputs import whiten_inputs

TOLERANCE = 1e-4  # Of an eigenvalue near 1. Smaller gaps all give the same forecast.


def spectral_gap(covariances: Sequence[Array], seed: int) -> float:
    """Below the top eigenvalue of V -> sum_m A_m^(1/2) V A_m^(1/2), which is 1, at V = I.

    It is small when inputs are correlated only with their neighbours': a slow twist along the chain
    then hardly shows in the outputs.
    """
    inputs = whiten_inputs(covariances, None)
    values, vectors = np.linalg.eigh(inputs.covariances.astype(float))
    roots, n = vectors * np.sqrt(values.clip(min=0))[:, None] @ vectors.mT, len(values[0])

    def apply(flat: Array) -> Array:
        v = flat.reshape(n, n)
        mixed = np.tensordot(inputs.shares, roots @ v @ roots, axes=1)
        return np.asarray(mixed - np.trace(v) / n * np.eye(n)).ravel()

    start = np.random.default_rng(seed).standard_normal(n * n)
    operator = LinearOperator((n * n,) * 2, apply, dtype=float)
    return max(1 - float(eigsh(operator, 1, which="LA", v0=start, tol=TOLERANCE)[0][0]), TOLERANCE)
