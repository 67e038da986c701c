"""The edges of a result from the firmest down to the candidates, and how many would be false."""

from dataclasses import dataclass, replace

import numpy as np

from graphshift.aliases import Mask
from graphshift.record import Edge, Record

LEAST_CONFIDENCE = 0.01  # A pair below this is not worth an experiment.
CANDIDATES_A_NODE = 5  # With more, a picture of the network is a blot.


@dataclass(frozen=True, kw_only=True)
class RankedEdge(Edge):
    """An edge or a candidate. The `confidence` of an open link is that of both its directions."""

    rank: int
    """From 1. The two directions of an open or undirected link share one."""
    listed: bool
    expected_false: float | None
    """Among the links of this rank or better: the sum of 1 - confidence."""


def is_undirected(record: Record) -> bool:
    weight = record.shift if record.weight is None else record.weight
    return bool(np.allclose(weight, weight.T, atol=0, equal_nan=True))


def ranked_edges(record: Record) -> list[RankedEdge]:
    """The listed edges, then the candidates, each by falling confidence; without one, by weight."""
    at = {label: k for k, label in enumerate(record.nodes)}
    listed = {(at[edge.target], at[edge.source]): edge for edge in record.edges}
    undirected = is_undirected(record)
    is_open = np.zeros(record.shift.shape, dtype=bool)
    for (i, j), edge in listed.items():
        is_open[i, j] = is_open[j, i] = is_open[i, j] or edge.direction_open
    chance = record.confidence
    if chance is not None and not undirected:
        chance = np.where(is_open, np.minimum(chance + chance.T, 1), chance)
    edges = listed | _candidates(record, is_open | (record.shift != 0), undirected)

    def order(pair: tuple[int, int]) -> tuple[object, ...]:
        if chance is None or record.score is None:
            return (-abs(edges[pair].weight), sorted(pair))
        return pair not in listed, -chance[pair], -record.score[pair], sorted(pair)

    links: dict[tuple[int, ...], list[tuple[int, int]]] = {}
    for pair in sorted(edges, key=order):
        link = tuple(sorted(pair)) if undirected or is_open[pair] else pair
        links.setdefault(link, []).append(pair)
    ranked, false = [], 0.0
    for rank, pairs in enumerate(links.values(), 1):
        confidence = None if chance is None else float(chance[pairs[0]])
        false += 1 - (confidence or 0)
        ranked += [
            RankedEdge(
                **vars(replace(edges[pair], confidence=confidence)),
                rank=rank,
                listed=pair in listed,
                expected_false=None if chance is None else false,
            )
            for pair in pairs
        ]
    return ranked


def top_edges(record: Record, top: int | None = None) -> list[RankedEdge]:
    """Those down to the rank `top`; without it, the listed ones."""
    return [e for e in ranked_edges(record) if (e.listed if top is None else e.rank <= top)]


def _candidates(record: Record, taken: Mask, undirected: bool) -> dict[tuple[int, int], Edge]:
    if record.confidence is None or record.weight is None or record.std_error is None:
        return {}
    chance = np.where(taken | np.eye(len(taken), dtype=bool), 0, record.confidence)
    pairs = np.argwhere(chance >= LEAST_CONFIDENCE)
    best = np.argsort(-chance[*pairs.T], kind="stable")[: CANDIDATES_A_NODE * len(taken)]
    return {
        (i, j): Edge(
            record.nodes[j],
            record.nodes[i],
            float(np.nan_to_num(record.weight[i, j])),
            float(record.std_error[i, j]) if np.isfinite(record.std_error[i, j]) else None,
            direction_open=undirected,
        )
        for i, j in pairs[best].tolist()
    }
