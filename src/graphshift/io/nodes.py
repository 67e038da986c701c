"""Which nodes a problem has, and where each table holds them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.labels import Labels, check_labels, is_counting, positions
from graphshift.io.messages import Notes, listing
from graphshift.limits import MAX_HELD_CELLS, MAX_NODES, MAX_PROCESSES


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise TooLargeError(f"{count:,} nodes are past the limit of {MAX_NODES:,}.")
    if count < 2:
        raise InvalidInputError(
            f"a network needs at least 2 nodes, but this has {count}. In a text file, separate "
            "the columns by commas, semicolons, tabs or spaces."
        )


def check_size(processes: int, nodes: int = 0) -> None:
    """`nodes` is 0 where the processes do not each have a matrix."""
    if processes > MAX_PROCESSES:
        raise TooLargeError(f"{processes:,} processes are past the limit of {MAX_PROCESSES:,}.")
    if processes * nodes**2 > MAX_HELD_CELLS:
        raise TooLargeError(
            f"{processes:,} processes of {nodes:,} nodes are past the limit: unless their targets "
            f"are known, processes x nodes x nodes may be {MAX_HELD_CELLS:,}."
        )


@dataclass(frozen=True, eq=False)
class Piece:
    """A table that has been opened, still in its own order of nodes."""

    place: str
    count: int
    labels: Labels | None
    notes: Notes = field(default_factory=Notes)
    values: Array = field(default_factory=lambda: np.empty(0))
    """Of a matrix or a vector."""
    may_lack: bool = False
    """Whether nodes may be absent from it, as they may from a table of samples."""

    @property
    def names(self) -> Labels:
        """Its labels, unless a program made them up."""
        return () if not self.labels or is_counting(self.labels) else self.labels


class Nodes:
    """What the labels that were `given`, and the tables opened so far, say about the nodes."""

    def __init__(self, given: Labels = ()) -> None:
        self.given, self.count = given, 0
        self.labels: Labels = ()
        """In their final order, once they are settled."""
        self.pieces: list[Piece] = []
        if given:
            self.add(Piece("nodes", len(given), given))

    def are(self, labels: Sequence[str] | None) -> bool:
        """Whether these are the known labels."""
        return bool(labels and sorted(labels) == sorted(self.labels))

    def add(self, piece: Piece) -> Piece:
        check_node_count(piece.count)
        if not self.labels or (piece.names and is_counting(self.labels)):
            self.labels = piece.labels or ()
        check_labels(piece.labels or ())
        self.count = self.count or piece.count
        self.pieces.append(piece)
        return piece

    def settle(self, outputs: Piece) -> Labels:
        """The nodes that were given, or else those of most tables in the order of `outputs`."""
        witness, given = self._witness(), self.pieces[: bool(self.given)]
        measured = {label for piece in self.pieces if piece.may_lack for label in piece.names}
        for piece in self.pieces:
            if fault := _difference(piece, witness, measured):
                raise InvalidInputError(f"{piece.place}: {fault}.")
        self.labels = witness.labels or ()
        ordered = [piece for piece in (*given, outputs, *self.pieces) if self.are(piece.labels)]
        self.labels = (ordered and ordered[0].labels) or tuple(map(str, range(witness.count)))
        other = next((piece for piece in ordered if piece.labels != self.labels), None)
        for piece in (p for p in self.pieces if not p.names and not self.are(p.labels)):
            if other and not given:
                raise InvalidInputError(
                    f"{piece.place}: its order of nodes is ambiguous, since it has no labels and "
                    f"{ordered[0].place} and {other.place} differ in theirs. Label it, or give "
                    "`nodes`."
                )
            if other:
                piece.notes.add("has no labels, so it was taken in the order of `nodes`")
            elif piece.labels and ordered:
                piece.notes.add(f"matched its numbered columns to {witness.place} by position")
        return self.labels

    def _witness(self) -> Piece:
        """The table that most others agree with, so that the one that differs is blamed."""
        named = [piece for piece in self.pieces if piece.names] or self.pieces
        if self.given and named[0] is self.pieces[0]:
            return named[0]
        keys = {piece: frozenset(piece.names) or piece.count for piece in named}
        votes = Counter(keys.values())
        witness = max(named, key=lambda piece: votes[keys[piece]])
        if witness.may_lack and votes[keys[witness]] == 1:
            return max(named, key=lambda piece: {*piece.names} > {*witness.names})
        return witness

    def positions(self, piece: Piece) -> Indices:
        """Where a table holds each of the settled nodes; -1 for one that it lacks."""
        if piece.labels and self.labels and (piece.names or self.are(piece.labels)):
            return positions(piece.labels, self.labels)
        return np.arange(piece.count)

    def aligned(self, piece: Piece) -> Array:
        """A matrix or a vector in the order of the settled nodes."""
        return piece.values[np.ix_(*[self.positions(piece)] * piece.values.ndim)]


def _difference(piece: Piece, witness: Piece, measured: set[str]) -> str:
    """What is wrong with its nodes. It may lack some that other tables of samples `measured`."""
    if not (piece.names and witness.labels):
        is_wrong = piece.count != witness.count
        return f"this has {piece.count} nodes, but {witness.place} has {witness.count}" * is_wrong
    missing, extra = {*witness.labels} - {*piece.names}, {*piece.names} - {*witness.labels}
    lacked = listing(sorted(missing))
    if missing and not extra and piece.may_lack and missing <= measured:
        piece.notes.add(f"has no column for {lacked}, which counts as not measured")
        return ""
    faults = [f"it lacks {lacked}"] * bool(missing)
    faults += [f"it has {listing(sorted(extra))} besides"] * bool(extra)
    return f"the labels differ from those of {witness.place}: {' and '.join(faults)}" * bool(faults)
