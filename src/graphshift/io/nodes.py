"""Which nodes a problem has, and where each table holds them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from graphshift.aliases import Indices
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.messages import listing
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
    if processes > MAX_PROCESSES:
        raise TooLargeError(f"{processes:,} processes are past the limit of {MAX_PROCESSES}.")
    if processes * nodes**2 > MAX_HELD_CELLS:
        raise TooLargeError(
            f"{processes} processes of {nodes:,} nodes are past the limit: processes x nodes x "
            f"nodes may be {MAX_HELD_CELLS:,}."
        )


@dataclass
class Nodes:
    """What the tables that were read so far say about the nodes."""

    count: int | None = None
    labels: Labels | None = None
    """In no particular order."""
    witness: str = ""
    """The place that gave the labels, or else the count."""
    orders: dict[Labels, str] = field(default_factory=dict)
    """Each order of the labels, and the first place that had it."""

    def are(self, labels: Sequence[str] | None) -> bool:
        """Whether these are the known labels."""
        return bool(labels and self.labels and sorted(labels) == sorted(self.labels))

    def add(self, place: str, count: int, labels: Labels | None) -> None:
        """Check one more table against the others, and learn from it."""
        check_node_count(count)
        if labels:
            check_labels(labels)
        if labels and self.labels and not self.are(labels):
            if count != self.count or not (is_counting(labels) or is_counting(self.labels)):
                raise InvalidInputError(self._difference(labels, self.labels))
            if is_counting(labels):
                return
            self.labels, self.orders = None, {}
        if self.count not in (None, count):
            raise InvalidInputError(f"this has {count} nodes, but {self.witness} has {self.count}.")
        if self.count is None or (labels and not self.labels):
            self.count, self.labels, self.witness = count, labels, place
        if labels:
            self.orders.setdefault(labels, place)

    def _difference(self, labels: Labels, known: Labels) -> str:
        missing, extra = sorted({*known} - {*labels}), sorted({*labels} - {*known})
        faults = [f"it lacks {listing(missing)}"] * bool(missing)
        faults += [f"it has {listing(extra)} besides"] * bool(extra)
        return f"the labels differ from those of {self.witness}: {' and '.join(faults)}."

    def order(self, preferred: Labels | None) -> Labels:
        """The labels in the order of `preferred`, if that holds them."""
        if preferred and self.are(preferred):
            return preferred
        return self.labels or tuple(map(str, range(self.count or 0)))


def positions(labels: Labels, order: Labels) -> Indices:
    """Where each label of `order` lies among `labels`."""
    position = {label: k for k, label in enumerate(labels)}
    return np.array([position[label] for label in order])
