"""The set that a shift must lie in, stated once for the convex programs and the joint fit."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Mask
from graphshift.errors import InvalidInputError
from graphshift.options import Options, ShiftType


@dataclass(frozen=True)
class ShiftKind:
    """What a shift type asks of S."""

    edge_sign: int
    """The sign of an edge's entry, unless weights are signed."""
    diagonal: float | None
    """The diagonal without self-loops; None where the row sums set it."""
    row_sum: float | None = None
    symmetric: bool = False


KINDS: dict[ShiftType, ShiftKind] = {
    "adjacency": ShiftKind(edge_sign=1, diagonal=0.0),
    "laplacian": ShiftKind(edge_sign=-1, diagonal=None, row_sum=0.0),
    "normalized_laplacian": ShiftKind(edge_sign=-1, diagonal=1.0, symmetric=True),
    "random_walk": ShiftKind(edge_sign=1, diagonal=0.0, row_sum=1.0),
}


@dataclass(frozen=True, eq=False)
class ShiftSet:
    """A shift type, narrowed by what the user knows. A switch left at `auto` is off here."""

    kind: ShiftKind
    signed: bool
    symmetric: bool
    self_loops: bool
    forbidden: Mask
    """N x N, indexed [target, source] like S."""
    required: Mask


def shift_set(nodes: tuple[str, ...], options: Options) -> ShiftSet:
    """The set that the options describe, over these nodes."""
    kind = KINDS[options.shift_type]
    undirected = kind.symmetric or options.input_model == "white"
    if undirected and options.symmetric is False:
        cause = "shift_type normalized_laplacian" if kind.symmetric else "input_model white"
        raise InvalidInputError(f"options: {cause} is undirected, so symmetric cannot be false.")
    symmetric = undirected or options.symmetric is True
    forbidden = _mask(nodes, options.forbidden_edges, "forbidden_edges", symmetric)
    required = _mask(nodes, options.required_edges, "required_edges", symmetric)
    for target, source in np.argwhere(forbidden & required):
        raise InvalidInputError(
            f"options: the edge {nodes[source]!r} to {nodes[target]!r} is both forbidden and "
            "required. Remove it from one list."
        )
    loop_required = bool(required.diagonal().any())
    if loop_required and options.self_loops is False:
        raise InvalidInputError(
            "options: required_edges holds a self-loop, but self_loops is false."
        )
    self_loops = options.self_loops is True or loop_required
    return ShiftSet(kind, options.signed is True, symmetric, self_loops, forbidden, required)


def _mask(
    nodes: tuple[str, ...], edges: tuple[tuple[str, str], ...], option: str, symmetric: bool
) -> Mask:
    position = {label: index for index, label in enumerate(nodes)}
    mask = np.zeros((len(nodes), len(nodes)), dtype=bool)
    for source, target in edges:
        for label in (source, target):
            if label not in position:
                raise InvalidInputError(f"options, {option}: no node is labelled {label[:80]!r}.")
        mask[position[target], position[source]] = True
    return mask | mask.T if symmetric else mask
