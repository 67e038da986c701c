"""A broken assumption, and what it does to the edges."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Mask
from graphshift.estimate import Reason, some

CHANCE = 1e-3  # How often a check may speak up, over all its pairs, when its assumption holds.


@dataclass(frozen=True, eq=False)
class Finding:
    """A reason for doubt."""

    reason: Reason
    withheld: Mask | None = None
    """N x N, laid out like the model's weights: the links that may be artefacts."""


def labels(chosen: Mask, nodes: tuple[str, ...]) -> tuple[str, ...]:
    """Of the chosen nodes; or, for N x N links, of the nodes at their ends."""
    return tuple(sorted(nodes[i] for i in np.unique(np.nonzero(chosen))))


def name_nodes(chosen: Mask, nodes: tuple[str, ...]) -> str:
    return some(labels(chosen, nodes))
