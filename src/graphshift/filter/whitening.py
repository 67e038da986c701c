"""The coordinates in which pooled inputs and outputs are both white, so that H is orthogonal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition
from graphshift.errors import NotIdentifiableError
from graphshift.filter.inputs import (
    EXACT_SAMPLES,
    Inputs,
    balance,
    involved,
    pool,
    refuse_unexcited,
    transform,
    whiten_inputs,
)

MIXING = 0.1  # The part of the pooled covariance added to each, so that none is nearly singular.
UNMEASURED = 1e-13  # The relative variance below which an output direction is round-off.
EXACT_FLOOR = 1e-7  # Whitening no further than this keeps round-off in exact data under 1e-9.
FAINT_INPUT = 1e-4  # The relative variance that rounding to 4 digits gives an unexcited direction.
MAX_GAIN = 1.5  # A process that is this much louder than its inputs explain is mostly noise.
RIDGE = 1e-10  # Loudness is judged in directions above this relative variance.
LOUD = 100.0  # A node with this many times the median variance is scaled down before whitening.
SINGLE_PRECISION = 1e-3  # Above this sampling error, single precision adds nothing to it.

SILENT = (
    "the outputs have no variance in some directions (at {nodes}), as when a node is constant or a "
    "copy, after average referencing, or when the filter is singular"
)


@dataclass(frozen=True, eq=False)
class Whitening:
    """Covariances with B_m = G A_m G', where G is H in whitened coordinates.

    The pooled covariance is mixed into both sides, which keeps that equation exact.
    """

    a: Array
    """M x N x N."""
    b: Array
    """M x N x N, strongest output direction first."""
    shares: Array
    """M: the weight of each process."""
    noise_gains: Array
    """M: how much of the sensor noise is in each B_m."""
    levels: Array
    """The pooled deviation of each measured output direction: 1, but less near round-off."""
    unit: Array
    whiten_inputs: Array
    colour_inputs: Array
    whiten_outputs: Array
    colour_outputs: Array
    samples: float
    """Of all processes together."""
    precision: float
    """The relative sampling error of a covariance; 0 if no sample count is known."""
    silent: list[int]
    """The nodes at which the output directions without variance lie."""

    @property
    def rank(self) -> int:
        """The number of output directions that were measured."""
        return len(self.levels)

    def measured(self) -> Array:
        """M x rank x rank: the B_m in the measured directions, with a pooled value of I."""
        scale = np.outer(self.levels, self.levels).astype(self.b.dtype)
        return np.asarray(self.b[:, : self.rank, : self.rank] / scale)

    def extend(self, measured: Array) -> Array:
        """G, from its rank x N part that goes with `measured`."""
        whole: Array = np.zeros_like(self.a[0])
        whole[: self.rank] = self.levels[:, None] * measured
        return whole

    def filter(self, whitened: Array) -> Array:
        """H in the user's units, from G."""
        common = self.colour_outputs @ whitened @ self.whiten_inputs
        return np.asarray(self.unit[:, None] * common / self.unit)


def weigh_inputs(processes: Sequence[Condition]) -> Inputs:
    """Whiten the inputs, with less weight on short processes and on those drowned in noise."""
    covariances = [p.input_covariance for p in processes if p.input_covariance is not None]
    known = [p.samples for p in processes if p.samples]
    samples = np.array([p.samples or max(known, default=EXACT_SAMPLES) for p in processes], float)
    outputs = [p.output_covariance for p in processes]
    if not any(c.any() for c in outputs):
        raise NotIdentifiableError("The outputs are constant: check that they were recorded.")
    _, unit = balance(np.array([c.diagonal() for c in covariances]), samples)
    expected = MAX_GAIN * _loudness(covariances, samples, unit) + RIDGE
    samples /= np.maximum(1, _loudness(outputs, samples, unit) / expected) ** 4
    return whiten_inputs(covariances, samples.tolist(), [p.input_samples for p in processes])


def _loudness(covariances: Sequence[Array], samples: Array, unit: Array) -> Array:
    """Each process's part of the whitened total, which no filter changes and noise does."""
    total = pool(covariances, samples, unit)
    ridge = RIDGE * np.trace(total) / len(unit) or 1
    inverse = np.linalg.inv(total + ridge * np.eye(len(unit))) / np.outer(unit, unit)
    parts = samples * np.array([abs(np.vdot(inverse, c)) for c in covariances])
    return np.asarray(parts / (parts.sum() or 1))


def whitening_of(
    processes: Sequence[Condition], outputs: Sequence[Array], inputs: Inputs, *, double: bool
) -> Whitening:
    """B_m = W C_m W' with sum_m share_m B_m = I, as far as the N x N `outputs` C_m have rank."""
    nodes = len(inputs.unit)
    sampled = any(p.samples for p in processes)
    precision = float(np.sqrt(nodes * len(processes) / inputs.samples)) if sampled else 0.0
    pooled = pool(outputs, inputs.shares / inputs.amplitudes, inputs.unit)
    # Round-off is relative to each entry, so a few loud nodes need not drown the others.
    loudness = np.sqrt(
        np.maximum(pooled.diagonal() / (LOUD * np.median(pooled.diagonal()) or np.inf), 1)
    )
    values, vectors = np.linalg.eigh(pooled / np.outer(loudness, loudness))
    values, vectors = values[::-1], vectors[:, ::-1]
    cut = max(UNMEASURED * values[0], -10 * values[-1])
    rank = int(np.sum(values > cut))
    if rank < nodes:
        _check_faint_inputs(inputs)
    scale = np.sqrt(np.maximum(values, cut if sampled else max(cut, EXACT_FLOOR * values[0])))
    whiten = (vectors / scale).T / loudness
    b = transform(outputs, inputs.amplitudes, whiten / inputs.unit)
    dtype = np.float32 if precision > SINGLE_PRECISION and not double else np.float64
    unpaired = np.array([p.cross_covariance is None for p in processes])
    return Whitening(
        a=_mix(inputs.covariances.astype(dtype), inputs.shares),
        b=_mix(b.astype(dtype), inputs.shares),
        shares=inputs.shares.astype(dtype),
        noise_gains=_mix(unpaired / inputs.amplitudes, inputs.shares).astype(dtype),
        levels=np.sqrt(values[:rank]) / scale[:rank],
        unit=inputs.unit,
        whiten_inputs=inputs.whiten,
        colour_inputs=inputs.colour,
        whiten_outputs=whiten,
        colour_outputs=loudness[:, None] * vectors * scale,
        samples=inputs.samples,
        precision=precision,
        silent=involved(vectors[:, rank:]),
    )


def _mix(stack: Array, shares: Array) -> Array:
    pooled = np.tensordot(shares.astype(stack.dtype), stack, 1)
    return np.asarray((1 - MIXING) * stack + MIXING * pooled)


def _check_faint_inputs(inputs: Inputs) -> None:
    """Silent outputs beside very faint inputs mean that only rounding excited those inputs."""
    deviations, vectors = np.linalg.eigh(inputs.colour)
    faint = deviations**2 < FAINT_INPUT * np.mean(deviations**2)
    if faint.any() and len(inputs.shares) > 1:
        raise refuse_unexcited(vectors[:, faint])
