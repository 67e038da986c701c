"""The trace that a filter leaves when it is mistaken for its own network.

H - h0 I is itself a shift that fits exactly, with every two-step path as a false edge.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphshift.aliases import Array, Mask
from graphshift.model.families import Iir
from graphshift.model.parameters import Model

CLOSED = 0.7  # Even dense social networks close only about half of their two-step paths.
CLOSED_ACYCLIC = 0.5  # Without cycles every inverse is sparse, and a few false links hide that.
MIN_SHARE = 0.06  # Fewer shortcuts than this, as a share of the edges, cannot change the answer.
FAINT, DENSER = 0.1, 0.2  # A quantile of the edges, and the share of further entries above it.
CROWDED = 0.25  # Above this density, chance alone gives most edges a two-step path beside them.
DRAWS, UNUSUAL = 12, 3.0  # Random graphs to compare with, and how many deviations is unlike them.


def _two_steps(edges: Mask) -> Mask:
    counts = edges.astype(np.float32)
    return np.asarray(counts @ counts > 0) & ~np.eye(len(edges), dtype=bool)


def _is_mostly_cyclic(edges: Mask) -> bool:
    component = connected_components(csr_array(edges), connection="strong")[1]
    return bool(2 * np.sum(edges & (component[:, None] == component)) > edges.sum())


def primitive_edges(model: Model) -> Mask:
    """The edges that no two-step path could explain."""
    return model.edges & ~_two_steps(model.edges)


def reversed_cycles(model: Model) -> Iterator[Array]:
    """S with each strongly connected part in turn run backwards.

    A power of a cycle is its reverse, so spare coefficients can hide which way it runs.
    """
    parts = connected_components(csr_array(model.edges), connection="strong")[1]
    for part in np.flatnonzero(np.bincount(parts) > 2):
        yield np.where(np.outer(parts == part, parts == part), model.shift.T, model.shift)


def _closures(edges: Mask) -> tuple[float, float]:
    """The share of two-step paths that are edges too: of all, and of those along primitive edges.

    It is that of the most closed part of the network, among those with enough such paths.
    """
    part, paths = connected_components(csr_array(edges), directed=False)[1], _two_steps(edges)

    def closure(paths: Mask) -> float:
        shortcuts, total = (np.bincount(part, m.sum(axis=1)) for m in (edges & paths, paths))
        enough = shortcuts > MIN_SHARE * edges.sum()
        return float(np.max(shortcuts[enough] / total[enough], initial=0))

    return closure(paths), closure(_two_steps(edges & ~paths))


def _is_clustered(edges: Mask) -> bool:
    """Whether nodes share neighbours, or close paths, more than their degrees explain."""
    apart = ~np.eye(len(edges), dtype=bool)

    def chances(graph: Mask) -> Array:
        return np.outer(graph.sum(axis=1), graph.sum(axis=0) / max(graph.sum(), 1)).clip(max=1)

    def excess(graph: Mask) -> tuple[float, float]:
        left = ((graph - chances(graph)) * apart).astype(np.float32)
        size = float(np.vdot(left, left)) or 1.0
        shared, closed = np.sum((left @ left.T * apart) ** 2), np.vdot(left, left @ left)
        return float(shared) / size**2, float(closed) / size**1.5

    # In the order of their degrees, so that the draws do not depend on the order of the nodes.
    order = np.lexsort((edges.sum(axis=0), edges.sum(axis=1)))
    rng, expected = np.random.default_rng(0), chances(edges)[np.ix_(order, order)] * apart
    drawn = np.array([excess(rng.random(edges.shape) < expected) for _ in range(DRAWS)])
    return bool((excess(edges) > drawn.mean(axis=0) + UNUSUAL * drawn.std(axis=0)).any())


def _spreads_past_its_edges(model: Model) -> bool:
    """Whether H is clearly denser than its inverse, which no polynomial is."""
    edges, (own, other) = model.edges, model.family.coefficients
    sizes = np.abs(model.filter) / np.sqrt(np.abs(np.outer(*[model.filter.diagonal()] * 2)))
    faint = np.quantile(np.abs(other / own * model.shift[edges]), FAINT) if edges.any() else np.inf
    return bool(np.sum(sizes[~edges] > faint) - len(edges) > DENSER * edges.sum())


def may_be_a_filter(model: Model) -> bool:
    """Whether the network could be a polynomial in a sparser one.

    A first-order fit is H itself, so it must show no trace of paths at all.
    """
    if isinstance(model.family, Iir) and _spreads_past_its_edges(model):
        return False
    edges = model.edges
    if max(closures := _closures(edges)) > CLOSED:
        return True
    if isinstance(model.family, Iir):
        return closures[0] > CLOSED_ACYCLIC and not _is_mostly_cyclic(edges)
    if not model.is_filter:
        return False
    crowded = edges.mean() > CROWDED and 2 * primitive_edges(model).sum() < edges.sum()
    return bool(crowded) or _is_clustered(edges)


def is_plain(model: Model) -> bool:
    """Whether the network has cycles and yet few shortcuts, as no power series in another has.

    Without cycles every such series ends, so the inverse of any filter is sparse.
    """
    closures = _closures(model.edges)
    return closures[0] < CLOSED / 2 and closures[1] <= CLOSED and _is_mostly_cyclic(model.edges)
