"""Measurements in common units, as the data of the two kinds of term."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition
from graphshift.data.moments import Moments
from graphshift.model.low_rank import chance_spike, spikes
from graphshift.model.objective import COARSE, ROUNDING, covariance_terms
from graphshift.model.terms import Covariance, Regression, RegressionTerm, overdispersion

EXACT = 1e12  # The samples that exact covariances count as: more would show their rounding.
PRIOR_SAMPLES = 4  # A node's noise is drawn towards the typical one, as if by this many samples.
FINEST_NOISE = 1e-20  # The least variance of a noise-free regression, relative to the signal's.
_PAIRED = ("input_covariance", "cross_covariance", "output_covariance")


def common_units(covariances: Sequence[Array]) -> Array:
    """Each node's standard deviation, pooled so that neither units nor amplitudes matter."""
    variances = np.array([c.diagonal() for c in covariances])
    shared = (variances > 0).all(axis=0)
    if shared.any():
        variances = variances / np.exp(np.log(variances[:, shared]).mean(axis=1, keepdims=True))
    pooled = variances.mean(axis=0)
    return np.sqrt(np.where(pooled > 0, pooled, 1.0))


def _block_deviations(blocks: Moments, units: Array) -> Iterator[Array]:
    """Each block's sum of outer products less its share of the total, in common units.

    They are scaled so that their squares add up to the sampling variance of that total.
    """
    shares, offsets = blocks.counts / blocks.samples, blocks.means - blocks.mean()
    total = blocks.covariance() * (blocks.samples - 1)
    scale = np.outer(units, units) * np.sqrt(1 - shares @ shares)
    for count, share, offset, scatter in zip(
        blocks.counts, shares, offsets, blocks.scatters, strict=True
    ):
        yield (scatter + count * np.outer(offset, offset) - share * total) / scale


def _resampled(process: Condition) -> Moments | None:
    blocks = process.blocks
    return blocks if blocks is not None and len(blocks.counts) > 1 else None


def _covariance_influences(blocks: Moments, units: Array) -> Iterator[Array]:
    return (deviation / blocks.samples for deviation in _block_deviations(blocks, units))


def covariance_data(
    processes: Sequence[Condition], units: Array, *, known_inputs: bool, uncounted: float
) -> list[Covariance]:
    """Each covariance with its effective sample count; `uncounted` stands in for a missing one.

    Heavy tails and autocorrelation lower the count, and so does an estimated input covariance.
    """
    n, scale = len(units), np.outer(units, units)
    data = []
    for index, process in enumerate(processes):
        inputs, blocks = process.input_covariance, _resampled(process)
        first = 0 if known_inputs else index * n
        data.append(
            Covariance(
                outputs=process.output_covariance / scale,
                inputs=inputs / scale if known_inputs and inputs is not None else None,
                samples=min(process.samples - 1 if process.samples else uncounted, EXACT),
                slot=slice(first, first + n),
                influences=partial(_covariance_influences, blocks, units) if blocks else None,
            )
        )
    if any(own.influences for own in data):
        terms = covariance_terms(data, COARSE)
        data = [replace(t.data, samples=t.data.samples / overdispersion(t)) for t in terms]
    return [
        replace(own, samples=1 / (1 / own.samples + 1 / process.input_samples))
        if known_inputs and process.input_samples
        else own
        for own, process in zip(data, processes, strict=True)
    ]


def _solve(scatter: Array) -> tuple[Array, int]:
    """The pseudo-inverse and the rank."""
    values, vectors = np.linalg.eigh(scatter)
    real = values > ROUNDING * len(values) * values[-1]
    return (vectors[:, real] / values[real]) @ vectors[:, real].T, int(real.sum())


def _out_of_sample(noise: Array, spare: int) -> tuple[Array, Array]:
    """A noise covariance from `spare` residuals, and a floor, as fresh residuals would meet them.

    The inverse of a covariance from few samples is too large in some directions. The floor bounds
    that. By the leave-one-out identity, a factor of 1 / (1 - tr(G noise) / spare) remains.
    """
    n, variances = len(noise), noise.diagonal()
    moderated = (spare * variances + PRIOR_SAMPLES * np.median(variances)) / (spare + PRIOR_SAMPLES)
    floor = np.diag(1e-3 * variances + n / spare * moderated)
    leverage = np.trace(np.linalg.solve(noise + floor, noise)) / spare
    factor = (1 + 2 * np.sqrt(2 / (n * spare))) / (1 - leverage)  # And two errors of the level.
    return factor * noise, factor * floor


def _between(scatters: list[list[Array]], pooled: Array, rank: int, noise: Array) -> Array | None:
    """The loadings of hidden causes that move each process's slope away from the pooled one."""
    if len(scatters) == 1:
        return None
    solved = [(yx, *_solve(xx)) for xx, yx, _ in scatters]
    if not (dof := sum(own for *_, own in solved) - rank):
        return None
    between = (sum(yx @ inverse @ yx.T for yx, inverse, _ in solved) - pooled) / dof
    loadings = spikes(between, noise, 2 * chance_spike(len(noise), dof))
    return loadings if loadings.size else None


def paired_data(processes: Sequence[Condition], units: Array) -> Regression | None:
    """The regression of outputs on their paired inputs, pooled over the processes that have any."""
    paired = [p for p in processes if p.cross_covariance is not None]
    if not paired:
        return None
    n, counts = len(units), np.array([(p.samples or 2) - 1 for p in paired])
    scatters = [
        [count * getattr(p, name) / np.outer(units, units) for name in _PAIRED]
        for p, count in zip(paired, counts, strict=True)
    ]
    xx, yx, yy = np.sum(scatters, axis=0)
    inverse, rank = _solve(xx)
    slope, spare = yx @ inverse, max(counts.sum() - rank, 1)
    values, vectors = np.linalg.eigh(yy - slope @ yx.T)
    noise = (vectors * values.clip(min=0) / spare) @ vectors.T
    noise += ROUNDING * np.trace(yy) / counts.sum() * np.eye(n)
    if counts.sum() == rank:  # No residual is left to tell the shape of the noise.
        noise = ROUNDING * np.trace(yy) / counts.sum() * np.eye(n)
    noise, floor = _out_of_sample(noise, spare)
    loadings = _between(scatters, slope @ yx.T, rank, noise + floor)
    if loadings is not None:
        noise += loadings @ loadings.T

    def influences() -> Iterator[Array]:
        for blocks in filter(None, map(_resampled, paired)):
            for deviation in _block_deviations(blocks, np.r_[units, units]):
                yield (deviation[:n, n:] - slope @ deviation[n:, n:]) @ inverse

    resampled = all(map(_resampled, paired))
    data = Regression(slope, xx, rank, noise, floor, influences if resampled else None)
    factor = overdispersion(RegressionTerm(data))
    return replace(data, scatter=xx / factor, samples=spare / factor, loadings=loadings)


def mean_data(processes: Sequence[Condition], units: Array, uncounted: float) -> Regression | None:
    """The regression of output means on known input means: equation (8)."""
    known = [
        p
        for p in processes
        if p.input_mean is not None and p.output_mean is not None and p.input_mean.any()
    ]
    if not known:
        return None
    covariances = np.array([p.output_covariance for p in known]) / np.outer(units, units)
    powers = np.trace(covariances, axis1=1, axis2=2).clip(min=np.finfo(float).tiny)
    weights = np.sqrt([p.samples or uncounted for p in known] / powers)[:, None]
    x = weights * np.array([p.input_mean for p in known]) / units
    y = weights * np.array([p.output_mean for p in known]) / units
    inverse, rank = _solve(x.T @ x)
    noise = (covariances / powers[:, None, None]).mean(axis=0)
    floor = 1e-3 * np.eye(len(units)) / len(units)
    return Regression(y.T @ x @ inverse, x.T @ x, rank, noise, floor)


def known_filter_data(filter: Array, rounding: float) -> Regression:
    """A given H, whose entries all carry one error: that of its rounding, or what the fit tells."""
    identity = np.eye(len(filter))
    noise = max(rounding**2 / 12, FINEST_NOISE * np.mean(filter**2)) * identity
    return Regression(filter, identity, len(filter), noise, 0 * identity)
