"""The set that a shift must lie in, stated once for the convex programs and the joint fit."""

from dataclasses import dataclass

from graphshift.aliases import Mask, ShiftType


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
