"""Which nodes to perturb next."""

from dataclasses import dataclass

import numpy as np

from graphshift.errors import InvalidInputError
from graphshift.record import Record


@dataclass(frozen=True)
class Target:
    """A node to perturb."""

    node: str
    settles: float
    """The open edges that this would settle, once the targets ranked before it are done."""


def next_targets(record: Record) -> tuple[Target, ...]:
    """Every node, the most telling first.

    A pair is open by 4 p (1 - p), for its confidence p. A push on j shows the edges out of j, and
    so also which way each link at j points. The ranking is the greedy cover of the open pairs.
    """
    if record.confidence is None:
        raise InvalidInputError("This result has no confidence to plan from. Run it again.")
    chance = record.confidence
    undecided = 4 * chance * (1 - chance)
    direction = np.minimum(undecided, undecided.T)
    ranked: dict[int, float] = {}
    gains = undecided.sum(axis=0)
    for _ in record.nodes:
        node = int(gains.argmax())
        ranked[node] = max(float(gains[node]), 0.0)
        gains -= direction[node]
        gains[node] = -np.inf
    return tuple(Target(record.nodes[node], settles) for node, settles in ranked.items())
