"""Random directed graphs, as shifts: `shift[i][j]` is the edge from j to i."""

from collections.abc import Callable

import numpy as np

from graphshift.aliases import Array, Mask

WEIGHT_RANGE = (0.5, 1.5)  # A mean of 1, and no weight too faint to call an edge.


def _erdos_renyi(nodes: int, density: float, rng: np.random.Generator) -> Mask:
    return (rng.random((nodes, nodes)) < density) & ~np.eye(nodes, dtype=bool)


def _dag(nodes: int, density: float, rng: np.random.Generator) -> Mask:
    return np.tril(_erdos_renyi(nodes, 2 * density, rng))


def _orient(links: Mask, rng: np.random.Generator) -> Mask:
    flipped = rng.random(links.shape) < 0.5
    return (links & ~flipped) | (links & flipped).T


def _no_mutual(nodes: int, density: float, rng: np.random.Generator) -> Mask:
    return _orient(_dag(nodes, density, rng), rng)


def _undirected(nodes: int, density: float, rng: np.random.Generator) -> Mask:
    links = np.tril(_erdos_renyi(nodes, density, rng))
    return links | links.T


def _ring(nodes: int, density: float, rng: np.random.Generator) -> Mask:
    return np.roll(np.eye(nodes, dtype=bool), 1, axis=0)


def _disconnected(nodes: int, density: float, rng: np.random.Generator) -> Mask:
    side = np.arange(nodes) < nodes // 2
    return np.asarray(_erdos_renyi(nodes, 2 * density, rng) & (side[:, None] == side))


def _scale_free(nodes: int, density: float, rng: np.random.Generator) -> Mask:
    """Preferential attachment. Links point either way, and one in five points both ways."""
    per_node = max(1, round(density * nodes))
    links = np.zeros((nodes, nodes), dtype=bool)
    for node in range(1, nodes):
        degree = (links | links.T)[:node].sum(axis=1) + 1
        chosen = rng.choice(node, min(per_node, node), replace=False, p=degree / degree.sum())
        links[node, chosen] = True
    mutual = links & (rng.random(links.shape) < 0.2)
    return _orient(links, rng) | mutual | mutual.T


GRAPHS: dict[str, Callable[[int, float, np.random.Generator], Mask]] = {
    "erdos_renyi": _erdos_renyi,
    "scale_free": _scale_free,
    "ring": _ring,
    "dag": _dag,
    "disconnected": _disconnected,
    "no_mutual": _no_mutual,
    "undirected": _undirected,
}


def random_graph(
    kind: str = "erdos_renyi",
    nodes: int = 20,
    density: float = 0.1,
    *,
    weighted: bool = False,
    signed: bool = False,
    seed: int | np.random.Generator = 0,
) -> Array:
    """A graph in which about `density` of the ordered pairs are edges, in shuffled node order."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(nodes)
    edges = GRAPHS[kind](nodes, density, rng)[np.ix_(order, order)]
    weights = rng.uniform(*WEIGHT_RANGE, edges.shape) if weighted else np.ones(edges.shape)
    if signed:
        weights *= rng.choice([-1, 1], edges.shape)
    if kind == "undirected":
        weights = np.tril(weights) + np.tril(weights).T
    return np.where(edges, weights, 0.0)
