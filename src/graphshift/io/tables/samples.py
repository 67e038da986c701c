"""A table of samples with its roles: the pages that the statistics take, and their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.data.depth import at_depth
from graphshift.data.pages import Page
from graphshift.errors import InvalidInputError
from graphshift.io.messages import about, listing, quote
from graphshift.io.nodes import Piece
from graphshift.io.table import Chunk, Labels
from graphshift.io.tables.columns import as_numbers
from graphshift.io.tables.placeholders import placeholders
from graphshift.io.tables.roles import Roles
from graphshift.io.tables.row_order import read_clock
from graphshift.io.tables.sheet import Codes, Sheet


class Samples:
    """It keeps so many `cells` of its rows. If it has the `chosen` nodes, it gives only those."""

    def __init__(self, place: str, sheet: Sheet, roles: Roles, cells: int, chosen: Labels) -> None:
        self.sheet, self.cells, self.notes = sheet, cells, sheet.table.notes
        header = sheet.table.columns or ()
        self.measured = [k for k, name in enumerate(header) if roles.by_column[name] == "node"]
        self.columns = np.array(self.measured if header else range(sheet.table.width), dtype=int)
        wanted = {*chosen}
        if wanted and (wanted <= {*header} or len(wanted & {*header}) > max(1, len(wanted) / 2)):
            self.columns = np.array([k for k in self.measured if header[k] in wanted], dtype=int)
            spare = [name for name in roles("node") if name not in wanted]
            roles = replace(roles, by_column=roles.by_column | dict.fromkeys(spare, "unused"))
        self.roles = roles
        labels = tuple(header[k] for k in self.columns) if header else None
        self.piece = Piece(place, len(self.columns), labels, self.notes, may_lack=True)
        if left_out := [name for name in roles("id", "unused") if name]:
            self.notes.append(f"left out the column{'s' * (len(left_out) > 1)} {listing(left_out)}")
        self.conditions = Codes(sheet, roles("group", "condition", "target"))
        self.runs = Codes(sheet, roles("run", "batch"))
        self.batches = [Codes(sheet, [name]) for name in roles("run", "batch")]
        self.inputs: Samples | None = None
        self.depth: float | None = None
        self._noted: set[str] = set()

    def arrange(self, positions: Indices) -> None:
        """Take the nodes in this order from now on; -1 stands for one that was not measured."""
        self.columns = np.where(positions < 0, -1, self.columns[positions])

    def note(self, topic: str, note: str) -> None:
        """Once for each topic, however often the table is read."""
        if topic not in self._noted:
            self._noted.add(topic)
            self.notes.append(note)

    def pages(self) -> Iterator[Page]:
        """Rows without any number are left out, but for those of a series: they are steps."""
        is_series, clock, is_blank = self.roles.is_series, self.roles("time"), True
        for chunk, values in self._paired():
            is_empty = np.isnan(np.fmax.reduce(values[:, : len(self.columns)], axis=1))
            rows = np.flatnonzero(~is_empty) if is_empty.any() and not is_series else slice(None)
            amounts = [self._amounts(name, chunk) for name in self.roles("covariate")]
            if not is_empty.all():
                is_blank = False
                yield Page(
                    values=values[rows],
                    condition=self.conditions.of(chunk, rows),
                    run=self.runs.of(chunk, rows),
                    levels=tuple(batch.of(chunk, rows) for batch in self.batches),
                    covariates=np.reshape(amounts, (-1, len(values))).T[rows],
                    time=read_clock(self.sheet, clock, chunk) if clock else None,
                )
        if is_blank:
            raise InvalidInputError("the table holds no numbers.")

    def _amounts(self, name: str, chunk: Chunk) -> Array:
        amounts = as_numbers(self.sheet.column(name, chunk))
        if amounts is None or np.isinf(amounts).any():
            raise InvalidInputError(f"the covariate {quote(name)} must hold only finite numbers.")
        return amounts

    def _paired(self) -> Iterator[tuple[Chunk, Array]]:
        if self.inputs is None:
            yield from self._cleaned()
            return
        inputs, counts = self.inputs, np.zeros(2, dtype=int)
        place = inputs.piece.place.removeprefix(self.piece.place.partition("observations")[0])

        def beside() -> Iterator[Array]:
            with about(f"paired with {place}"):
                yield from (values for _, values in inputs._cleaned())

        for own, x in zip_longest(self._cleaned(), beside()):
            # An empty row is a gap if the other table has a row in its place, else mere spacing.
            if own and x is not None and len(own[1]) != len(x):
                (values, side), y = own
                kept, x = ~np.isnan(y).all(axis=1), x[~np.isnan(x).all(axis=1)]
                own = (values[kept], {name: side[name][kept] for name in side}), y[kept]
            counts += len(own[1]) if own else 0, 0 if x is None else len(x)
            if own and counts[0] == counts[1]:
                yield own[0], np.hstack([own[1], x])
        if counts[0] != counts[1]:
            raise InvalidInputError(
                f"this has {counts[0]:,} rows, but {place} has {counts[1]:,}. They are paired row "
                "by row, so they need the same rows."
            )

    def _cleaned(self) -> Iterator[tuple[Chunk, Array]]:
        """Each page, and its nodes in their order with NaN for each placeholder."""
        for k, chunk in enumerate(self.sheet.pages()):
            values, start = chunk[0], k * self.sheet.rows + 1
            if self.depth:
                places = np.searchsorted(self.measured or range(values.shape[1]), self.columns)
                values = _take(at_depth(self.counts(chunk), self.depth), places)
            else:
                values = _take(values, self.columns)
            if (self.columns < 0).any():
                values = np.where(self.columns < 0, np.nan, values)
            if np.isinf(values).any():
                i, j = np.argwhere(np.isinf(values))[0]
                raise InvalidInputError(
                    f"{self._cell(start + i, j)} is infinite. Correct it, or leave the cell empty."
                )
            for j, rows, is_gap in list(placeholders(values)):
                first = f"{values[rows, j][0]:.12g} in {self._cell(start + int(rows.argmax()), j)}"
                if is_gap:
                    self.note("gaps", f"read placeholders as gaps, the first being {first}")
                    values = values.copy() if values is chunk[0] else values
                    values[rows, j] = np.nan
                else:
                    advice = "if it stands for a gap, list it in missing_values"
                    self.note("kept", f"kept {first} as a measurement; {advice}")
            yield chunk, values

    def counts(self, chunk: Chunk) -> Array:
        """All that was measured, chosen or not: a row's depth shows in all of it."""
        return _take(chunk[0], self.measured) if self.measured else chunk[0]

    def _cell(self, row: int, node: int) -> str:
        header, column = self.sheet.table.columns, self.columns[node]
        return f"sample {row}, column {quote(header[column]) if header else column + 1}"


def _take(values: Array, columns: Sequence[int] | Indices) -> Array:
    is_all = np.array_equal(columns, np.arange(values.shape[1]))
    return values if is_all else values.take(columns, axis=1)
