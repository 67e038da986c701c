"""Structures to search from, when all that is known of the inputs is that they are independent."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.filter.independent import diagonalise, thin_out, weakest_order
from graphshift.initial.orders import acyclic_support, regressions, sparsest_order
from graphshift.model.samples import Samples
from graphshift.model.shapes import shapes
from graphshift.model.structure import Point, Structure

FIRST_NOISE = 0.3  # Of the variance that the other nodes leave a quiet node.


def acyclic_weights(data: Samples, allowed: Mask, bar: float, tick: Callable[[], None]) -> Array:
    """The sparsest network without a cycle that explains the pooled covariance."""
    covariance, count = data.regular, data.counts.sum()
    order = sparsest_order(covariance, allowed, count, bar, tick)
    return regressions(covariance, acyclic_support(covariance, order, count, bar / 2) & allowed)


def first_weights(data: Samples, acyclic: Array, allowed: Mask, bar: float) -> Iterator[Array]:
    """The clear entries of the unmixing matrix; the acyclic network; the partial correlations."""
    count, n, tables = data.counts.sum(), len(allowed), list(data.tables.values())
    precision = np.linalg.inv(data.regular)

    def shape(w: Array) -> tuple[float, Array, Array]:
        found, share = shapes(tables, [w] * len(tables)), data.shape_count / count
        return share * found.contrast, share * np.sum(found.gradients, 0), share * found.curvature

    if count > 2 * n and (data.shape_count or len(data.counts) > 1):
        w = np.eye(n) - acyclic
        w = diagonalise(data.covariances, data.counts, w, shape if data.shape_count else None)
        w = w if data.shape_count else thin_out(w, data.covariances, data.counts)
        w = w[weakest_order(w)]
        squares = w**2 / np.sum(w @ data.pooled * w, axis=1)[:, None] / precision.diagonal()
        yield (np.eye(n) - w / w.diagonal()[:, None]) * (count * squares > 2 * bar)
    yield acyclic
    partial = precision**2 / np.outer(precision.diagonal(), precision.diagonal())
    linked = (count * partial > bar) & allowed
    yield regressions(data.regular, linked) / (1 + linked.T)


def structure_of(weights: Array, data: Samples, allowed: Mask, required: Mask) -> Structure:
    support = ((weights != 0) & allowed) | required
    w = np.eye(len(weights)) - weights * support
    return Structure(weights * support, support, np.sum(w @ data.covariances * w, axis=2))


def with_noise(structure: Structure, data: Samples) -> Structure:
    scale, variances = np.exp(data.noise_scale), structure.variances.copy()
    left = np.quantile(1 / np.linalg.inv(data.regular).diagonal() / scale, 0.25)
    variances[:, : len(scale)] *= 1 - FIRST_NOISE
    return replace(structure, variances=variances, noise=FIRST_NOISE * left * scale)


def causes(point: Point, data: Samples) -> Iterator[Structure]:
    """With one more hidden cause: of what the fit leaves, or in place of all the edges."""
    structure, n = point.structure, len(data.units)
    bare = structure.weights.copy()
    bare[:n, :n] = 0
    for weights in (structure.weights, bare):
        w, loadings = np.eye(n) - weights[:n, :n], weights[:n, n:]
        inputs = w @ data.pooled @ w.T
        spread = np.sqrt(inputs.diagonal())
        left = inputs - loadings * structure.variances[:, n:].mean(axis=0) @ loadings.T
        left = left / np.outer(spread, spread) * (1 - np.eye(n))
        values, vectors = np.linalg.eigh(left)
        new = vectors[:, -1] * np.sqrt(values[-1].clip(min=0))
        wider = np.pad(weights, (0, 1))
        wider[:n, -1] = spread * new * (np.abs(new) > 0.2 * np.abs(new).max())
        variances = np.pad(structure.variances, ((0, 0), (0, 1)), constant_values=1)
        own = np.sum(w @ data.covariances * w, axis=2)
        variances[:, :n] = own * (
            1 - np.sum(wider[:n, n:] ** 2 * variances[:, n:].mean(axis=0), axis=1) / spread**2
        ).clip(min=0.2)
        support = wider != 0
        support[:n, :n] |= structure.support[:n, :n] & (weights is not bare)
        yield Structure(wider, support, variances, structure.noise)
