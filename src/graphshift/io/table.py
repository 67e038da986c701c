"""A table from any format: its first rows are held, and the others are read as they are needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphshift import limits
from graphshift.aliases import Array, Indices, Mask
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.labels import Labels, as_label
from graphshift.io.messages import Notes

Texts = NDArray[np.object_]
Column = NDArray[Any]
"""Floats, or texts."""
Chunk = tuple[NDArray[Any], Sequence[Texts]]
"""Some rows: their numbers, and each column of text."""
Chunks = Callable[[], Iterator[Chunk]]

JUDGED_ROWS = 100  # Enough to tell what a column holds, even with a slip in it.
CHUNK_CELLS = 2**18  # 2 MB of numbers: stays in the cache, yet hides the cost of a call.
HELD_ROWS = limits.MAX_NODES + JUDGED_ROWS  # A table whose rows may be the nodes is held whole.


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of numbers, in which NaN is a gap, and the text beside them, in which '' is one."""

    values: Array
    side: dict[str, Texts] = field(default_factory=dict)
    columns: Labels | None = None
    first_row: Labels | None = None
    """As typed, where the format leaves open that these numbers are the header."""
    rest: Chunks | None = None
    """Reads the rows that are not held; None if all are."""
    notes: Notes = field(default_factory=Notes)
    is_upright: bool = False
    """Whether the format itself says that the rows are samples."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Indices | Mask) -> "Table":
        return self.holding((self.values[rows], [texts[rows] for texts in self.side.values()]))

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @cached_property
    def places(self) -> dict[str, int]:
        """Of each labelled column among the numbers."""
        return {name: k for k, name in enumerate(self.columns or ())}

    @cached_property
    def names(self) -> Labels:
        return (*(name for name in self.side if name not in self.places), *self.places)

    @cached_property
    def rows(self) -> Labels | None:
        """The names of the rows: the text that repeats the header, or the first that varies."""
        columns = {*(self.columns or self.first_row or ())}
        found = [(texts, {*texts} - {""}) for texts in self.side.values()]
        mirrored = [texts for texts, names in found if 2 * len(names & columns) > len(names)]
        varied = [texts for texts, names in found if 2 * len(names) > (texts != "").sum()]
        return next((tuple(map(as_label, texts)) for texts in (*mirrored, *varied)), None)

    def column(self, name: str) -> Column:
        return self.values[:, self.places[name]] if name in self.places else self.side[name]

    def holding(self, chunk: Chunk) -> "Table":
        """The table with these rows in place of those that it holds."""
        return replace(self, values=chunk[0], side=dict(zip(self.side, chunk[1], strict=True)))

    def chunks(self) -> Iterator[Chunk]:
        yield self.values, [*self.side.values()]
        yield from self.rest() if self.rest else ()

    def pages(self) -> Iterator["Table"]:
        return map(self.holding, self.chunks())


def streamed(read: Chunks, texts: Iterable[str] = (), rows: int = 0, **about: Any) -> Table:
    """The table of these chunks, which holds `rows` or more. `texts` are the headers of its text.

    The first pass over the rest goes on from there, so that no row is parsed twice for it.
    """
    unread, held, count, rows = [read()], [], 0, rows or HELD_ROWS
    for chunk in unread[0]:
        held.append(chunk)
        check_held((count := count + len(chunk[0])) * chunk[0].shape[1])
        if count >= rows:
            break
    if not count or not chunk[0].shape[1]:
        raise InvalidInputError("the table holds no numbers.")
    skipped, (values, side) = len(held), joined(held)

    def rest() -> Iterator[Chunk]:
        return unread.pop() if unread else islice(read(), skipped, None)

    return Table(values, as_side(texts, side), rest=rest if count >= rows else None, **about)


def joined(chunks: Sequence[Chunk]) -> Chunk:
    """The chunks as one, with floats that are laid out by rows."""
    numbers, texts = zip(*chunks, strict=True)
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.concatenate(numbers, dtype=float) if numbers[1:] else numbers[0]
        return np.ascontiguousarray(values, float), [*map(np.concatenate, zip(*texts, strict=True))]


def as_side(names: Iterable[str], columns: Iterable[Texts]) -> dict[str, Texts]:
    """Columns by name. A name that is taken gets a number, so that no column is lost."""
    side: dict[str, Texts] = {}
    for name, texts in zip(names, columns, strict=True):
        side[f"{name} ({len(side) + 1})".strip() if name in side else name] = texts
    return side


def check_held(cells: int) -> None:
    if cells > limits.MAX_HELD_CELLS:
        raise TooLargeError(
            f"more than {limits.MAX_HELD_CELLS:,} numbers would have to be held at once, which is "
            "the limit. Save each table as CSV, npy or Parquet, with one row for each sample."
        )
