"""A broken assumption, and what it does to the edges."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.estimate import Reason

CHANCE = 1e-3  # How often a check may speak up, over all its pairs, when its assumption holds.
NAMED = 3  # A message names this many nodes or pairs, and counts the rest.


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


def _some(names: Iterable[str]) -> str:
    every = sorted(names)
    rest = f", and {len(every) - NAMED} more" if len(every) > NAMED else ""
    return ", ".join(every[:NAMED]) + rest


def name_nodes(chosen: Mask, nodes: tuple[str, ...]) -> str:
    return _some(f"'{nodes[i]}'" for i in np.flatnonzero(chosen))


def name_pairs(pairs: Mask, nodes: tuple[str, ...]) -> str:
    both = (sorted(nodes[k] for k in pair) for pair in np.argwhere(np.triu(pairs, 1)))
    return _some(f"'{a}' and '{b}'" for a, b in both)
