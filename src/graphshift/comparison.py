"""A result beside known edges, or beside another result, edge by edge."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from graphshift.errors import InvalidInputError
from graphshift.estimate import some
from graphshift.ranking import is_undirected, top_edges
from graphshift.record import Edge, Record

Pair = tuple[str, str]
Status = Literal["found", "reversed", "missed", "new"]


@dataclass(frozen=True)
class Match:
    """An edge of either side. One that is `reversed` points as the other side has it."""

    source: str
    target: str
    status: Status
    direction_open: bool
    """This result links the two nodes, but does not say which drives the other."""
    weight: float | None
    confidence: float | None
    other_weight: float | None
    other_confidence: float | None


@dataclass(frozen=True)
class Comparison:
    edges: tuple[Match, ...]
    unknown_nodes: tuple[str, ...]
    """The labels that one of the results lacks. Their edges are left out."""


class _Side:
    """The links of one side, with what it holds of any pair."""

    def __init__(self, given: Record | Iterable[Pair], top: int | None = None) -> None:
        self.record = given if isinstance(given, Record) else None
        self.edges: dict[Pair, Edge | None] = {}
        self.two_way: set[Pair] = set()
        if isinstance(given, Record):
            undirected = is_undirected(given)
            for edge in top_edges(given, top):
                pair = edge.source, edge.target
                self.edges[pair] = edge
                if undirected or edge.direction_open:
                    self.two_way |= {pair, pair[::-1]}
            labels: Iterable[str] = given.nodes
        else:
            self.edges = {(str(a), str(b)): None for a, b in given}
            labels = dict.fromkeys(label for pair in self.edges for label in pair)
        self.at = {label: k for k, label in enumerate(labels)}

    def holds(self, pair: Pair) -> bool:
        return pair in self.edges or pair in self.two_way

    def links(self) -> list[Pair]:
        """Each edge between two nodes; of a link that is listed both ways, one."""
        twins = {(a, b) for a, b in self.two_way if a > b and (b, a) in self.edges}
        return [pair for pair in self.edges if pair[0] != pair[1] and pair not in twins]

    def values(self, pair: Pair) -> tuple[float | None, float | None]:
        """The weight, if the pair is an edge, and the confidence."""
        if edge := self.edges.get(pair) or (pair in self.two_way and self.edges.get(pair[::-1])):
            return edge.weight, edge.confidence
        if self.record is None or self.record.confidence is None:
            return None, None
        return None, float(self.record.confidence[self.at[pair[1]], self.at[pair[0]]])


def compare(record: Record, other: Record | Iterable[Pair], top: int | None = None) -> Comparison:
    """Which edges of `other` were found, reversed or missed, and which are new.

    `other` is a result or pairs (source, target). An open or undirected link matches either
    direction, and self-loops are left out. With `top`, the edges down to that rank count as found.
    """
    own, theirs = _Side(record, top), _Side(other)
    shared = own.at.keys() & theirs.at.keys()
    if len(shared) < 2:
        raise InvalidInputError(
            f"The two sides share no pair of nodes: one has {some(own.at)}, and the other "
            f"{some(theirs.at) or 'none'}. Use the same labels."
        )
    statuses: dict[Pair, Status] = {}
    for a, b in theirs.links():
        if own.holds((a, b)) or ((a, b) in theirs.two_way and own.holds((b, a))):
            statuses[(a, b) if own.holds((a, b)) else (b, a)] = "found"
        else:
            is_reversed = own.holds((b, a)) and not theirs.holds((b, a))
            statuses[a, b] = "reversed" if is_reversed else "missed"
    for a, b in own.links():
        is_told = (a, b) in own.two_way or statuses.get((b, a)) == "reversed"
        if not theirs.holds((a, b)) and not (is_told and theirs.holds((b, a))):
            statuses[a, b] = "new"
    usable = shared if theirs.record else {*own.at}  # A list of edges need not name every node.
    matches = (
        Match(*pair, status, pair in own.two_way, *own.values(pair), *theirs.values(pair))
        for pair, status in statuses.items()
        if usable.issuperset(pair)
    )
    return Comparison(tuple(matches), tuple(sorted({*own.at, *theirs.at} - usable)))
