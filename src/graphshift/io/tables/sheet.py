"""A table of samples in pages of one size, so that every format gives the same sums."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphshift.aliases import Array, Indices
from graphshift.io import cells
from graphshift.io.messages import quote
from graphshift.io.table import Chunk, Labels, Side, Table, as_label
from graphshift.io.tables.typed import merged, misspelt

Column = NDArray[Any]
"""Floats, or texts."""


class Sheet:
    """Its first page is held: that shows what each column is, and most tables end there."""

    def __init__(self, table: Table, rows: int, missing: Sequence[float | str] = ()) -> None:
        self.table, self.rows = table, rows
        self.places = {name: k for k, name in enumerate(table.columns or ())}
        self._missing = missing
        self._slips: dict[str, dict[str, str]] = {}
        self._unread: Iterator[Chunk] | None = self._paged()
        self.first = next(self._unread)
        self.is_whole = len(self.first[0]) < rows
        for name, texts in self.first[1].items():
            if slips := misspelt(texts):
                self._slips[name] = slips
                slip, label = next(iter(slips.items()))
                table.notes.append(f"read {quote(slip)} in {quote(name)} as {quote(label)}")
            if self.is_whole and (typed := merged(texts)) is not None:
                texts[:] = texts[typed]
                table.notes.append(f"took each value of {quote(name)} for the empty cells below it")
        self._respell(self.first[1])

    @property
    def names(self) -> Labels:
        return (*(name for name in self.first[1] if name not in self.places), *self.places)

    def column(self, name: str, page: Chunk | None = None) -> Column:
        values, side = page or self.first
        return values[:, self.places[name]] if name in self.places else side[name]

    def pages(self) -> Iterator[Chunk]:
        yield self.first
        if not self.is_whole:
            unread, self._unread = self._unread, None
            yield from unread or islice(self._paged(), 1, None)

    def _paged(self) -> Iterator[Chunk]:
        parts: list[Chunk] = []
        room = self.rows
        for values, side in self.table.records():
            while len(values) >= room:
                parts.append((values[:room], {name: own[:room] for name, own in side.items()}))
                values, side = values[room:], {name: own[room:] for name, own in side.items()}
                page, parts, room = self._page(parts), [], self.rows
                yield page
            parts.append((values, side))
            room -= len(values)
        if room < self.rows or not len(self.table.head):
            yield self._page(parts)

    def _page(self, parts: list[Chunk]) -> Chunk:
        values, side = joined(parts)
        self._respell(side)
        return blank(values, self._missing), side

    def _respell(self, side: Side) -> None:
        for name, slips in self._slips.items():
            side[name][:] = [slips.get(text, text) for text in side[name]]


def blank(values: Array, missing: Sequence[float | str]) -> Array:
    """With a gap for each number among `missing`, also where it was stored in single precision."""
    numbers = np.array([cells.number(str(value)) for value in missing], dtype=float)
    with np.errstate(over="ignore"):
        numbers = np.r_[numbers, numbers.astype(np.float32)]
    return np.where(np.isin(values, numbers), np.nan, values) if missing else values


def joined(chunks: Sequence[Chunk]) -> Chunk:
    """The chunks as one, in a new array that is laid out by rows."""
    values = np.empty((sum(len(own) for own, _ in chunks), chunks[0][0].shape[1]))
    np.concatenate([own for own, _ in chunks], out=values)
    return values, {name: np.concatenate([s[name] for _, s in chunks]) for name in chunks[0][1]}


class Codes:
    """Numbers the combinations of values in some columns, in the order in which they appear."""

    def __init__(self, sheet: Sheet, names: Sequence[str]) -> None:
        self.sheet, self.names = sheet, names
        self.seen: dict[tuple[Any, ...], int] = {} if names else {(): 0}

    def of(self, page: Chunk, rows: Indices | slice = slice(None)) -> Indices:
        if not self.names:
            return np.zeros(len(page[0]), dtype=int)[rows]
        columns = (self.sheet.column(name, page)[rows] for name in self.names)
        filled = (c if c.dtype == object else np.where(np.isnan(c), np.inf, c) for c in columns)
        keys = zip(*(column.tolist() for column in filled), strict=True)
        return np.array([self.seen.setdefault(key, len(self.seen)) for key in keys], dtype=int)

    def labels(self) -> list[dict[str, str]]:
        """For each combination, the value of each column."""
        return [
            {n: "" if v == np.inf else as_label(v) for n, v in zip(self.names, key, strict=True)}
            for key in self.seen
        ]


def codes(sheet: Sheet, *names: str) -> Indices:
    """The number of each row's combination of these columns, on the first page."""
    return Codes(sheet, names).of(sheet.first)


def levels(sheet: Sheet, *names: str) -> int:
    return int(codes(sheet, *names).max(initial=-1)) + 1
