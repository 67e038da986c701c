"""The trace that a filter leaves when it is mistaken for its own network.

On a graph with no mutual pair, H - h0 I is itself a shift that fits exactly, with every two-step
path as a false edge.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphshift.aliases import Mask
from graphshift.joint.model import Model

CLOSED = 0.7  # Even dense social networks close only about half of their two-step paths.
MIN_SHARE = 0.04  # Fewer shortcuts than this, as a share of the edges, cannot change the answer.


def _two_steps(edges: Mask) -> Mask:
    counts = edges.astype(np.float32)
    return np.asarray(counts @ counts > 0) & ~np.eye(len(edges), dtype=bool)


def _edges(model: Model) -> Mask:
    return np.asarray((model.shift != 0) & ~np.eye(len(model.shift), dtype=bool))


def primitive_edges(model: Model) -> Mask:
    """The edges that no two-step path could explain."""
    edges = _edges(model)
    return edges & ~_two_steps(edges)


def _closure(edges: Mask, along: Mask) -> float:
    """The share of two-step paths `along` those edges that are edges too, if there are enough."""
    paths = _two_steps(along)
    shortcuts = np.count_nonzero(edges & paths)
    return shortcuts / paths.sum() if shortcuts > MIN_SHARE * edges.sum() else 0.0


def has_every_shortcut(model: Model) -> bool:
    """Whether nearly every two-step path is an edge too: of all, or of the primitive ones."""
    edges = _edges(model)
    return max(_closure(edges, edges), _closure(edges, primitive_edges(model))) > CLOSED


def is_plain(model: Model) -> bool:
    """Whether the network has cycles and yet few shortcuts, as no power series in another has.

    Without cycles every such series ends, so the inverse of any filter is sparse.
    """
    edges = _edges(model)
    component = connected_components(edges, connection="strong")[1]
    cyclic = 2 * np.sum(edges & (component[:, None] == component)) > edges.sum()
    return bool(cyclic and _closure(edges, edges) < CLOSED / 2 and not has_every_shortcut(model))
