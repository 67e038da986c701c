"""A broken assumption, and what it does to the edges."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.estimate import Reason, some

CHANCE = 1e-3  # How often a check may speak up, over all its pairs, when its assumption holds.


@dataclass(frozen=True, eq=False)
class Finding:
    """Every matrix is N x N, and laid out like the model's weights."""

    reason: Reason
    withheld: Mask | None = None
    """The links that may be artefacts."""
    open: Mask | None = None
    """The links that may point either way."""
    added: tuple[Array, Array] | None = None
    """The weights and standard errors of open links that the model has no place for."""


def labels(chosen: Mask, nodes: tuple[str, ...]) -> tuple[str, ...]:
    """Of the chosen nodes; or, for N x N links, of the nodes at their ends."""
    return tuple(sorted(nodes[i] for i in np.unique(np.nonzero(chosen))))


def name_nodes(chosen: Mask, nodes: tuple[str, ...]) -> str:
    return some(labels(chosen, nodes))


def name_pairs(pairs: Mask, nodes: tuple[str, ...]) -> str:
    both = (sorted(nodes[k] for k in pair) for pair in np.argwhere(np.triu(pairs, 1)))
    return some(f"{a}' and '{b}" for a, b in both)
