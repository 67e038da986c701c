"""Which nodes a problem has, and where each table holds them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from graphshift.aliases import Indices
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.messages import about, listing
from graphshift.io.table import Labels, check_labels
from graphshift.limits import MAX_HELD_CELLS, MAX_NODES, MAX_PROCESSES

_STAND_IN = re.compile(r"(|V|X|Var|Column|column_)[01]")  # From pandas, R, MATLAB, Excel, Polars.


def is_counting(labels: Sequence[str]) -> bool:
    """Whether these are the labels that a program makes up: 0, 1, 2 or V1, V2, V3."""
    match = _STAND_IN.fullmatch(labels[0]) if labels else None
    return match is not None and all(
        label == f"{match[1]}{k}" for k, label in enumerate(labels, int(labels[0][-1]))
    )


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise TooLargeError(f"{count:,} nodes are past the limit of {MAX_NODES:,}.")
    if count < 2:
        raise InvalidInputError(
            f"a network needs at least 2 nodes, but this has {count}. In a text file, separate "
            "the columns by commas, semicolons, tabs or spaces."
        )


def check_size(processes: int, nodes: int) -> None:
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
    notes: list[str]
    may_lack: bool = False
    """Whether nodes may be absent from it, as they may from a table of samples."""

    @property
    def names(self) -> Labels | None:
        """Its labels, unless a program made them up."""
        return None if is_counting(self.labels or ()) else self.labels


@dataclass
class Nodes:
    """What the tables that were opened so far say about the nodes."""

    count: int | None = None
    labels: Labels | None = None
    """In their final order, once they are settled."""
    pieces: list[Piece] = field(default_factory=list)

    def are(self, labels: Sequence[str] | None) -> bool:
        """Whether these are the known labels."""
        return bool(labels and self.labels and sorted(labels) == sorted(self.labels))

    def add(self, piece: Piece) -> Piece:
        check_node_count(piece.count)
        check_labels(piece.labels or ())
        if self.labels is None or (piece.names and is_counting(self.labels)):
            self.labels = piece.labels
        self.count = self.count or piece.count
        self.pieces.append(piece)
        return piece

    def settle(self, given: Piece | None, outputs: Piece) -> Labels:
        """The nodes that were `given`, or else those of most tables in the order of `outputs`.

        A table that differs from them is the one at fault.
        """
        named = [piece for piece in self.pieces if piece.names]
        votes = Counter(
            frozenset(p.names or ()) if named else p.count for p in named or self.pieces
        )

        def support(piece: Piece) -> tuple[bool, int]:
            own = frozenset(piece.names or ()) if named else piece.count
            return piece is given, votes[own]

        witness = max(named or self.pieces, key=support)
        if witness.may_lack and witness.names and support(witness)[1] == 1:
            witness = max(named, key=lambda p: {*(p.names or ())} > {*(witness.names or ())})
        self.count, self.labels = witness.count, witness.labels
        for piece in self.pieces:
            with about(piece.place):
                self._compare(piece, witness)
        ordered = [
            piece for piece in (given, outputs, *self.pieces) if piece and self.are(piece.labels)
        ]
        self.labels = ordered[0].labels if ordered else None
        other = next((piece for piece in ordered if piece.labels != self.labels), None)
        for piece in (p for p in self.pieces if not p.names and not self.are(p.labels)):
            if other and not given:
                raise InvalidInputError(
                    f"{piece.place}: its order of nodes is ambiguous, since it has no labels and "
                    f"{ordered[0].place} and {other.place} differ in theirs. Label it, or give "
                    "`nodes`."
                )
            if other:
                piece.notes.append("has no labels, so it was taken in the order of `nodes`")
            elif piece.labels and ordered:
                piece.notes.append(f"matched its numbered columns to {witness.place} by position")
        self.labels = self.labels or tuple(map(str, range(witness.count)))
        return self.labels

    def _compare(self, piece: Piece, witness: Piece) -> None:
        if not (piece.names and witness.labels):
            if piece.count != witness.count:
                raise InvalidInputError(
                    f"this has {piece.count} nodes, but {witness.place} has {witness.count}."
                )
            return
        missing = sorted({*witness.labels} - {*piece.names})
        extra = sorted({*piece.names} - {*witness.labels})
        if missing and not extra and piece.may_lack and self._measured() >= {*missing}:
            piece.notes.append(
                f"has no column for {listing(missing)}, which counts as not measured"
            )
        elif missing or extra:
            faults = [f"it lacks {listing(missing)}"] * bool(missing)
            faults += [f"it has {listing(extra)} besides"] * bool(extra)
            raise InvalidInputError(
                f"the labels differ from those of {witness.place}: {' and '.join(faults)}."
            )

    def _measured(self) -> set[str]:
        return {label for piece in self.pieces if piece.may_lack for label in piece.names or ()}

    def positions(self, piece: Piece) -> Indices:
        """Where a table holds each of the settled nodes; -1 for one that it lacks."""
        if piece.labels and self.labels and (piece.names or self.are(piece.labels)):
            return positions(piece.labels, self.labels)
        return np.arange(piece.count)


def positions(labels: Labels, order: Labels) -> Indices:
    """Where each label of `order` lies among `labels`; -1 if it is not there."""
    position = {label: k for k, label in enumerate(labels)}
    return np.array([position.get(label, -1) for label in order])
