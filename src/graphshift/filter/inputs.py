"""Input covariances in common units, weighted and whitened."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import NotIdentifiableError

EXACT_SAMPLES = 1e8  # Stands in for an unknown count: its noise is that of rounding to 4 digits.
MAX_SHARE = 4.0  # No process outweighs the second best by more: alone it says little.
BALANCING_STEPS = 8  # Enough to tell amplitudes from units to within a few percent.
UNEXCITED = 1e-12  # The relative variance below which a direction is round-off.
INVOLVED = 0.01  # A node takes part in a subspace if it has this part of the largest share.


@dataclass(frozen=True, eq=False)
class Inputs:
    """A_m = W Cx_m W' / amplitude_m, with W such that sum_m share_m A_m = I."""

    covariances: Array
    """M x N x N: the A_m."""
    shares: Array
    """M: the weight of each process; they sum to 1."""
    amplitudes: Array
    """M: the size of each process."""
    unit: Array
    """N: the pooled input standard deviation, which is each node's common unit."""
    whiten: Array
    """From common units to whitened inputs; symmetric."""
    colour: Array
    """The inverse of `whiten`."""
    samples: float
    """The samples of all processes together."""
    estimation_noise: float
    """The squared contrast between processes that estimating their covariances would fake."""


def balance(variances: Array, shares: Array) -> tuple[Array, Array]:
    """Split M x N variances into an amplitude for each process and a unit for each node."""
    amplitudes = np.ones(len(variances))
    for _ in range(BALANCING_STEPS):
        pooled = (shares / amplitudes) @ variances
        pooled[pooled == 0] = 1
        amplitudes = (variances / pooled).mean(axis=1)
        amplitudes[amplitudes == 0] = 1
    return amplitudes, np.sqrt(pooled)


def pool(covariances: Sequence[Array], weights: Array, unit: Array) -> Array:
    """A weighted sum of covariances, in common units."""
    total = sum(weight * c for weight, c in zip(weights, covariances, strict=True))
    return np.asarray(total / np.outer(unit, unit))


def transform(covariances: Sequence[Array], amplitudes: Array, whiten: Array) -> Array:
    """W C_m W' / amplitude_m, one process at a time to spare memory."""
    whitened = np.empty((len(covariances), len(whiten), len(whiten)))
    for covariance, amplitude, out in zip(covariances, amplitudes, whitened, strict=True):
        np.matmul(whiten @ covariance, whiten.T / amplitude, out=out)
    return whitened


def involved(directions: Array) -> list[int]:
    """The nodes at which the orthonormal columns of `directions` lie."""
    shares = np.sum(directions**2, axis=1)
    return [int(k) for k in np.flatnonzero(shares > INVOLVED * shares.max())]


def refuse_unexcited(directions: Array) -> NotIdentifiableError:
    count = directions.shape[1]
    return NotIdentifiableError(
        f"The inputs never excite {count} of the {len(directions)} directions (at {{nodes}}), so "
        f"the response to {'them' if count > 1 else 'it'} is unknown. Add a process whose inputs "
        "vary independently at these nodes; paired inputs need more samples than there are nodes.",
        involved(directions),
    )


def whiten_inputs(
    covariances: Sequence[Array],
    samples: Sequence[float] | None = None,
    input_samples: Sequence[int | None] | None = None,
) -> Inputs:
    """Whiten the pooled covariance, or raise NotIdentifiableError if it is singular."""
    count, nodes = len(covariances), len(covariances[0])
    estimation = np.array([1 / n if n else 0.0 for n in input_samples or [None] * count])
    counts = 1 / (1 / np.array(samples or [EXACT_SAMPLES] * count) + estimation)
    counts = np.minimum(counts, MAX_SHARE * np.sort(counts)[-2:][0])
    shares = counts / counts.sum()
    amplitudes, unit = balance(np.array([c.diagonal() for c in covariances]), shares)
    values, vectors = np.linalg.eigh(pool(covariances, shares / amplitudes, unit))
    unexcited = values <= UNEXCITED * values[-1]
    if unexcited.any():
        raise refuse_unexcited(vectors[:, unexcited])
    whiten = (vectors / np.sqrt(values)) @ vectors.T
    return Inputs(
        covariances=transform(covariances, amplitudes, whiten / unit),
        shares=shares,
        amplitudes=amplitudes,
        unit=unit,
        whiten=whiten,
        colour=(vectors * np.sqrt(values)) @ vectors.T,
        samples=float(counts.sum()),
        estimation_noise=float((nodes + 1) * (shares * (1 - shares)) @ estimation),
    )
