"""Where the nodes stand. Boxes and places are N x 2, in points."""

import networkx as nx
import numpy as np

from graphshift.aliases import Array

ROOM = 24.0  # Between two boxes at least: enough for an arrow.
SLACK = 2.0  # The area of a picture, over that of its boxes with their room.
ASPECT = 1.4  # Of a figure in a column of text.
MOST_PARTED = 200  # Nodes; the work on each pair of more would be felt.
TRIES, STEPS = 400, 200  # Nodes times starts of the layout; steps that part the boxes.
COLUMN_GAP, ROW_GAP = 90.0, 9.0  # Around a chosen node: room for arrows, and between labels.


def spread(boxes: Array, links: list[tuple[int, int]]) -> Array:
    """Kamada and Kawai's layout with no two boxes overlapping; of several, the least cluttered."""
    graph = nx.empty_graph(n := len(boxes))
    graph.add_edges_from(links)
    area = SLACK * n * np.prod(np.quantile(boxes, 0.8, axis=0) + ROOM)
    frame = np.sqrt(area * np.array([ASPECT, 1 / ASPECT]))

    def filling(places: dict[int, Array]) -> Array:
        points = np.array([places[k] for k in range(n)])
        points -= points.mean(axis=0)
        points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # The long way across.
        return np.asarray(points * frame / np.maximum(np.ptp(points, axis=0), np.ptp(points) / 3))

    if n > MOST_PARTED:
        return filling(nx.spring_layout(graph, seed=0))
    hops = nx.floyd_warshall_numpy(graph)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() / 2 + 1.5  # Loose parts stay near.
    distances = {k: dict(enumerate(row)) for k, row in enumerate(hops)}
    starts = (nx.random_layout(graph, seed=seed) for seed in range(min(max(TRIES // n, 1), 12)))
    tries = (filling(nx.kamada_kawai_layout(graph, distances, start)) for start in starts)
    return min((_parted(own, boxes) for own in tries), key=lambda own: _grazes(own, boxes, links))


def around(boxes: Array, sides: list[int]) -> Array:
    """Three columns: each box stands on the left (-1), in the middle (0) or on the right (1)."""
    places, side = np.zeros(boxes.shape), np.array(sides)
    for sign in (-1, 1):
        heights = boxes[side == sign, 1] + ROW_GAP
        gap = max(COLUMN_GAP, heights.sum() / 3) + boxes[side == 0, 0].max() / 2
        places[side == sign, 0] = sign * (gap + boxes[side == sign, 0] / 2)
        places[side == sign, 1] = heights.sum() / 2 - heights.cumsum() + heights / 2
    return places


def _parted(places: Array, boxes: Array) -> Array:
    reach = (boxes[:, None] + boxes) / 2 + ROOM
    for _ in range(STEPS):
        apart = places[:, None] - places
        distance = np.abs(apart / reach).max(axis=2) + np.eye(len(places))
        if distance.min() > 0.95:
            break
        push = np.maximum(1 / np.maximum(distance, 1e-3) - 1, 0)
        places = places + (apart * push[..., None]).sum(axis=1) / 2
    return places


def _grazes(places: Array, boxes: Array, links: list[tuple[int, int]]) -> int:
    """How much of the links runs behind boxes, where they would seem to end."""
    count, along = 0, np.linspace(0, 1, 20)[:, None, None]
    for a, b in links:
        points = places[a] + along * (places[b] - places[a])
        behind = (np.abs(points - places) < boxes / 2 + ROOM / 5).all(axis=2)
        count += np.delete(behind, [a, b], axis=1).sum()
    return int(count)
