"""Structures to search from, when all that is known of the inputs is that they are independent."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from graphshift.aliases import Array, Mask
from graphshift.filter.independent import diagonalise, thin_out, weakest_order
from graphshift.initial.factors import low_rank_part
from graphshift.initial.orders import acyclic_support, regressions, spanning_tree, sparsest_order
from graphshift.model.mean_shifts import MOVED
from graphshift.model.prices import Prices
from graphshift.model.samples import Samples
from graphshift.model.shapes import shapes
from graphshift.model.sparse import product
from graphshift.model.structure import Point, Structure

# The most nodes whose orders are searched, which takes time as their fourth power:
ORDERED, ORDERED_ALONE = 120, 450  # Beside other evidence, and from one covariance alone.
FIRST_NOISE = 0.3  # Of the variance that the other nodes leave a quiet node.
FAINT_LOADING = 0.2  # Of a new hidden cause's largest: smaller ones start as absent.
FAINT = 0.3  # Of the links that responses confirm: the shortcuts that noise makes are weaker.
LEAST_NOISE = 0.003  # Of a variance: links that a start lacks can imitate less noise than this.
LEAST_OWN = 0.2  # The share of a residual's variance that starts as the node's own input.
MAX_MUTUAL = 3  # The mutual pairs that are tried as a hidden cause.


def first_weights(data: Samples, prices: Prices, tick: Callable[[], None]) -> Iterator[Array]:
    """N x N weights, those that suit these data best first."""
    n, count, covariance = len(data.units), data.counts.sum(), data.regular
    screened = data.is_screened
    ordered = n <= (ORDERED_ALONE if data.is_bare else ORDERED)
    if screened:
        yield _linked(data, prices)
        yield _responded(data, prices)
    elif data.pushes is not None:
        yield regressions(
            covariance,
            prices.allowed
            & data.pushes.pushed.any(axis=0)
            & (prices.prior > -1)
            & (count * covariance**2 > prices.bar),
        )
    if count > 2 * n and (data.shape_count or len(data.counts) > 1):
        yield _unmixed(data, prices.bar, tick)
    if ordered:
        order = sparsest_order(covariance, prices, count, tick)
        support = acyclic_support(covariance, order, count, prices.bar / 2)
        yield regressions(covariance, support & prices.allowed)
    if not screened:
        yield _linked(data, prices)
        yield regressions(covariance, spanning_tree(covariance) & prices.allowed)


def _responded(data: Samples, prices: Prices) -> Array:
    """The clear entries of I - H^-1, where column j of H is the response to a push on j alone."""
    assert data.pushes is not None
    means, pushed = data.pushes.means, data.pushes.pushed
    controls = ~pushed.any(axis=1)
    shifts = means - means[controls].mean(axis=0) if controls.any() else means
    pushes = shifts * pushed * (pushed.sum(axis=1, keepdims=True) == 1)
    information = data.pushes.counts.max(axis=1) @ pushes**2
    seen, identity = information > prices.bar, np.eye(len(information))
    h = np.where(seen, shifts.T @ pushes / np.sum(pushes**2, axis=0), identity)
    w = np.linalg.pinv(np.where(information * h**2 > prices.bar / 2, h, identity))
    weights = np.nan_to_num(identity - w / w.diagonal()[:, None], posinf=0, neginf=0)
    return np.asarray(weights * prices.allowed * (information * weights**2 > prices.bar))


def mended(structure: Structure, data: Samples, prices: Prices) -> Structure | None:
    """With new causes, from the responses, for the nodes whose shifts the structure leaves.

    Two edges that cancel hide from the covariances, and no single move finds them.
    """
    assert data.pushes is not None
    n, weights = len(data.units), structure.weights.copy()
    astray = (data.pushes.left(np.eye(n) - weights[:n, :n], data.pooled) > MOVED).any(axis=0)
    if not astray.any():
        return None
    fresh = structure_of(_responded(data, prices), data, prices)
    rows = np.flatnonzero(astray | structure.support[:n, :n][astray].any(axis=0))
    support = structure.support.copy()
    weights[rows, :n], support[rows, :n] = fresh.weights[rows], fresh.support[rows]
    return replace(structure, weights=weights, support=support)


def _unmixed(data: Samples, bar: float, tick: Callable[[], None]) -> Array:
    """The clear entries of the matrix that makes the inputs most nearly independent."""
    count, tables = data.counts.sum(), list(data.tables.values())

    def shape(w: Array) -> tuple[float, Array, Array]:
        tick()
        found = shapes(tables, np.array([w] * len(tables)), data.shape_count / count, data.orders)
        return found.contrast, found.gradients.sum(axis=0), found.curvature

    w = diagonalise(
        data.covariances, data.counts, data.whitener, shape if data.shape_count else None
    )
    w = w if data.shape_count else thin_out(w, data.covariances, data.counts)
    w = w[weakest_order(w)]
    squares = w**2 / np.sum(w @ data.pooled * w, axis=1)[:, None] / data.precision.diagonal()
    return np.asarray((np.eye(len(w)) - w / w.diagonal()[:, None]) * (count * squares > 2 * bar))


def _linked(data: Samples, prices: Prices) -> Array:
    """The pairs that are correlated both given all else and alone, as two causes of one are not.

    A link points away from the node whose push it passes on better, or else both ways.
    """
    sizes, pushes = np.sqrt(data.precision.diagonal()), data.pushes
    partial = -data.precision / np.outer(sizes, sizes)
    linked = (data.counts.sum() * partial**2 > prices.bar) & (data.regular / partial > 1 / 2)
    linked &= prices.allowed
    if pushes is not None:
        moved = (pushes.means * pushes.pushed).T
        passed = (pushes.means * pushes.counts).T @ moved.T * data.regular
        passed -= pushes.counts.T @ moved.T**2 * data.regular**2 / 2
        linked &= (passed >= passed.T) | ~linked.T
    return np.asarray(regressions(data.regular, linked) / (1 + linked.T))


def structure_of(weights: Array, data: Samples, prices: Prices) -> Structure:
    support = (
        ((weights != 0) if prices.signed else (weights > 0)) & prices.allowed
    ) | prices.required
    w = np.eye(len(weights)) - weights * support
    variances = np.sum(w @ data.covariances * w, axis=2)
    return Structure(weights * support, support, variances, np.empty(0))


def with_noise(structure: Structure, data: Samples) -> Structure:
    scale, variances = np.exp(data.noise_scale), structure.variances.copy()
    left = np.quantile(1 / data.precision.diagonal() / scale, 0.25)
    variances[:, : len(scale)] *= 1 - FIRST_NOISE
    return replace(structure, variances=variances, noise=FIRST_NOISE * left * scale)


def through_noise(data: Samples, prices: Prices) -> Structure | None:
    """The strong links of a screen with sensor noise, if the covariance shows any.

    Noise r at a node leaves r S S' between the residuals of its targets. From any other start, the
    links that imitate that would be added by the thousand first.
    """
    if not data.is_screened:
        return None
    sizes, responded = np.abs(_linked(data, prices)), _responded(data, prices) != 0
    if not (confirmed := sizes[responded & (sizes > 0)]).size:
        return None
    support = sizes > FAINT * np.median(confirmed)
    shift = regressions(data.regular, support)
    w = np.eye(len(shift)) - shift
    left = product(w, product(w, data.pooled).T)
    siblings = np.tril(product(shift, shift.T), -1) * ~(support | support.T)
    weighted = siblings / np.outer(left.diagonal(), left.diagonal())
    score, information = np.vdot(weighted, left), np.vdot(weighted, siblings)
    is_clear = data.counts.sum() * score**2 > prices.bar * information
    if not is_clear or score < LEAST_NOISE * information:
        return None
    return replace(with_noise(structure_of(shift, data, prices), data), uneven=True)


def factored(data: Samples, prices: Prices, tick: Callable[[], None]) -> Structure | None:
    """The network that is left without the hidden causes of many nodes, and then those causes."""
    n, factors = len(data.units), low_rank_part(data.precision, data.counts.sum())
    if not factors.size:
        return None
    rest = np.linalg.inv(data.precision + factors @ factors.T)
    bare = replace(
        data, covariances=rest[None], counts=data.counts.sum(keepdims=True), shape_count=0.0
    )
    structure = structure_of(next(first_weights(bare, prices, tick)), data, prices)
    for _ in factors.T:
        structure = _with_cause(structure, data, np.zeros((n, n), dtype=bool), prices) or structure
    return structure


def with_causes(point: Point, data: Samples, prices: Prices) -> Iterator[Structure]:
    """With one more hidden cause: of what the fit leaves, or in place of some or all edges."""
    structure, n = point.structure, len(data.units)
    edges, unmixings = structure.support[:n, :n], point.unmixings[:, :n]
    inputs = unmixings @ data.covariances @ unmixings.mT
    expected = unmixings @ point.effects[:, :n, :n]
    sizes = np.einsum("mii->mi", expected)
    squares = np.tensordot(
        data.counts, (inputs - expected) ** 2 / sizes[:, None] / sizes[..., None], 1
    )
    np.fill_diagonal(squares, 0)
    pairs = list(np.argwhere(np.triu(edges & edges.T))[:MAX_MUTUAL])
    if squares.max() > chdtri(len(data.counts), 1 / n**2):
        pairs.append(np.array(np.unravel_index(squares.argmax(), (n, n))))
    inside = [np.isin(np.arange(n), pair) for pair in pairs]
    cuts = [cut for cut in (edges, *(np.outer(own, own) for own in inside)) if (cut & edges).any()]
    for cut in (np.zeros_like(edges), *cuts):
        if (wider := _with_cause(structure, data, cut, prices)) is not None:
            yield wider


def _with_cause(structure: Structure, data: Samples, cut: Mask, prices: Prices) -> Structure | None:
    """The leading factor of the residuals without those edges, if it is worth its links."""
    n, weights, support = (
        len(cut),
        np.pad(structure.weights, (0, 1)),
        np.pad(structure.support, (0, 1)),
    )
    weights[:n, :n] *= ~cut
    support[:n, :n] &= ~cut
    variances = np.pad(structure.variances, ((0, 0), (0, 1)), constant_values=1)
    w, loadings = np.eye(n) - weights[:n, :n], weights[:n, n:]
    inputs = w @ data.pooled @ w.T
    spread = np.sqrt(inputs.diagonal())
    left = (
        inputs
        - loadings @ loadings.T
        - w[:, : len(structure.noise)] * structure.noise @ w.T[: len(structure.noise)]
    )
    values, vectors = np.linalg.eigh(left / np.outer(spread, spread) * (1 - np.eye(n)))
    reached = np.abs(vectors[:, -1]) > FAINT_LOADING * np.abs(vectors[:, -1]).max()
    reached &= prices.allowed.any(axis=1)
    if data.counts.sum() * values[-1] ** 2 < prices.bar * reached.sum() / 2 or not reached.any():
        return None
    loadings[:, -1], support[:n, -1] = (
        spread * vectors[:, -1] * reached * values[-1] ** 0.5,
        reached,
    )
    own = (1 - np.sum(loadings**2, axis=1) / spread**2).clip(min=LEAST_OWN)
    variances[:, :n] = np.sum(w @ data.covariances * w, axis=2) * own
    return replace(structure, weights=weights, support=support, variances=variances)
