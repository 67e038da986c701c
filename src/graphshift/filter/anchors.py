"""Known means and paired inputs: the linear term of equation (8)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition
from graphshift.filter.inputs import UNEXCITED, Inputs, balance
from graphshift.filter.whitening import Whitening

MAX_BETA = 1e8  # Noise-free pairs get this weight, which leaves the covariances no say.


@dataclass(frozen=True, eq=False)
class Anchors:
    """The term |G D diag(s) - T|^2 in whitened coordinates, with beta included."""

    directions: Array
    """D: N x K, orthonormal."""
    strengths: Array
    """s: K."""
    targets: Array
    """T: N x K."""
    beta: float | None

    def misfit(self, whitened: Array, targets: Array) -> Array:
        return np.asarray(whitened @ self.directions * self.strengths - targets)


def has_mean(process: Condition) -> bool:
    given = process.input_mean is not None and process.output_mean is not None
    return given and bool(np.any(process.input_mean))


def pairs(process: Condition) -> tuple[Array, Array]:
    """Columns x, y with x x' = Cx and y x' = cov(y, x); none if the inputs are not paired.

    They say as much about H as all the pairs do, and y y' is Cy less its noise.
    """
    if process.cross_covariance is None or process.input_covariance is None:
        return (np.empty((len(process.output_covariance), 0)),) * 2
    unit = np.sqrt(process.input_covariance.diagonal())
    unit = np.where(unit > 0, unit, 1)
    values, vectors = np.linalg.eigh(process.input_covariance / np.outer(unit, unit))
    kept = values > UNEXCITED * values[-1]
    roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
    return unit[:, None] * vectors * roots, process.cross_covariance / unit @ vectors / roots


def _means(processes: Sequence[Condition]) -> tuple[Array, Array]:
    """A column for each known mean, weighted by the root of its sample count."""
    given = [p for p in processes if has_mean(p)]
    shape = (len(given), len(processes[0].output_covariance))
    weights = _sample_weights(given)
    return (
        np.array([p.input_mean for p in given]).reshape(shape).T * weights,
        np.array([p.output_mean for p in given]).reshape(shape).T * weights,
    )


def _sample_weights(processes: Sequence[Condition]) -> Array:
    """The root of each sample count, relative to the largest."""
    most = max((p.samples or 1 for p in processes), default=1)
    return np.asarray(np.sqrt([(p.samples or most) / most for p in processes]))


def regress(processes: Sequence[Condition]) -> Array | None:
    """The N x N matrix H that minimises |HX - Y| over means and pairs; None if X has rank < N."""
    columns = [_means(processes)]
    for process, weight in zip(processes, _sample_weights(processes), strict=True):
        x, y = pairs(process)
        columns.append((weight * x, weight * y))
    x, y = (np.hstack(side) for side in zip(*columns, strict=True))
    if x.shape[1] < len(x):
        return None
    _, unit = balance(np.sum(x**2, axis=1)[None], np.ones(1))
    solution, _, rank, _ = np.linalg.lstsq(x.T / unit, y.T, rcond=np.sqrt(UNEXCITED))
    return solution.T / unit if rank == len(x) else None


def whiten_anchors(
    processes: Sequence[Condition],
    paired: Sequence[tuple[Condition, Array, Array]],
    inputs: Inputs,
    white: Whitening,
    beta: float | None,
) -> Anchors:
    """Weigh each column by its own noise, so that beta = 1 suits the mean of noise-free samples."""
    to_inputs, to_outputs = white.whiten_inputs / white.unit, white.whiten_outputs / white.unit
    xs, ys, betas = [np.empty((len(to_inputs), 0))], [np.empty((len(to_inputs), 0))], []

    def add(process: Condition, x: Array, y: Array, noise: Array) -> None:
        size = np.vdot(to_outputs @ process.output_covariance, to_outputs)
        unexplained = np.vdot(to_outputs @ noise, to_outputs)
        # However noisy, pairs say no less than the covariances that are made from them.
        chosen = size / np.clip(unexplained, size / MAX_BETA, size)
        betas.append(chosen if beta is None else beta)
        share = min(1, (process.samples or np.inf) / inputs.samples, 1 / len(inputs.shares))
        weight = np.sqrt(betas[-1] * share * white.rank / size)
        xs.append(weight * to_inputs @ x)
        ys.append(weight * to_outputs @ y)

    for process, x, y in paired:
        spare = (process.samples or np.inf) - 1 - x.shape[1]
        residual = process.output_covariance - y @ y.T
        noise = residual * (1 + x.shape[1] / spare) if spare > 0 else process.output_covariance
        add(process, x, y, noise)
    for process in filter(has_mean, processes):
        x, y = np.c_[process.input_mean], np.c_[process.output_mean]
        add(process, x, y, process.output_covariance * _is_sample_mean(process))
    directions, strengths, rows = np.linalg.svd(np.hstack(xs), full_matrices=False)
    dtype = white.a.dtype
    return Anchors(
        directions.astype(dtype),
        strengths.astype(dtype),
        (np.hstack(ys) @ rows.T).astype(dtype),
        float(np.median(betas)) if betas else None,
    )


def _is_sample_mean(process: Condition) -> bool:
    """A mean that differs from that of the observations was known in advance, without noise."""
    if process.blocks is None or process.output_mean is None:
        return True
    observed = process.blocks.mean()[: len(process.output_mean)]
    error = np.sqrt(process.output_covariance.diagonal() / process.blocks.samples)
    return bool(np.all(np.abs(observed - process.output_mean) <= error / 10))
