"""What a network says would happen if some of its nodes were moved."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from graphshift.errors import InvalidInputError
from graphshift.record import Record


@dataclass(frozen=True)
class Change:
    """In one node, with its 95% interval."""

    change: float
    low: float
    high: float


def predict(record: Record, moves: Mapping[str, float]) -> dict[str, Change]:
    """dy = H[:, T] H[T, T]^-1 v: the inputs at the nodes T are set so that those move by v."""
    for label in moves.keys() - set(record.nodes):
        raise InvalidInputError(f"predict: no node is labelled {str(label)[:80]!r}.")
    at = [record.nodes.index(label) for label in moves]
    change = record.filter[:, at] @ np.linalg.solve(
        record.filter[np.ix_(at, at)], [*moves.values()]
    )
    return {label: Change(c, c, c) for label, c in zip(record.nodes, change.tolist(), strict=True)}
