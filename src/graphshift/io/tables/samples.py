"""A table of samples with its roles, as the pages that the statistics take."""

from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.data.depth import Depth, at_depth
from graphshift.data.pages import Page
from graphshift.errors import InvalidInputError
from graphshift.io.messages import about, listing, quote
from graphshift.io.nodes import Nodes, Piece
from graphshift.io.table import Table
from graphshift.io.tables.clock import read_clock
from graphshift.io.tables.columns import as_numbers
from graphshift.io.tables.pages import Codes
from graphshift.io.tables.roles import Roles

MIN_SAMPLES = 20  # Fewer do not show the range of a column.
FAR = 3.0  # In widths of that range, from its middle: about 18 deviations of Gaussian samples.
FAR_COUNT = 100.0  # A count hits 99 as readily as its neighbours, so it must lie this much out.
# What instruments write for a missing value. The last is that of well logs.
_NINES = np.array([*(10**k - step for k in range(2, 10) for step in (1, 0.1, 0.01)), 999.25])
_PLACEHOLDERS = np.outer([1, -1], np.r_[_NINES, _NINES.astype(np.float32)])


class Samples:
    """It keeps so many `cells` of its rows. Of the nodes, it gives only any that were given."""

    def __init__(self, place: str, table: Table, roles: Roles, nodes: Nodes, cells: int) -> None:
        self.table, self.roles, self.nodes, self.cells = table, roles, nodes, cells
        header, wanted, self.notes = table.columns, {*nodes.given}, table.notes
        is_node = [roles.by_column[name] == "node" for name in header] if header else True
        self.measured = self.chosen = np.flatnonzero(np.ones(table.width) * is_node)
        shared = len(wanted & {*table.places})
        if header and wanted and (shared == len(wanted) or shared > max(1, len(wanted) / 2)):
            self.chosen = self.measured[[header[k] in wanted for k in self.measured]]
            roles.give("unused", {*roles("node")} - wanted)
        labels = header and tuple(header[k] for k in self.chosen)
        self.piece = Piece(place, len(self.chosen), labels, self.notes, may_lack=True)
        if left_out := [name for name in roles("id", "unused") if name]:
            self.notes.add(f"left out the column{'s' * (len(left_out) > 1)} {listing(left_out)}")
        self.conditions = Codes(roles("group", "condition", "target"))
        self.runs = Codes(roles("run", "batch"))
        self.batches = [Codes([name]) for name in roles("run", "batch")]
        self.inputs: Samples | None = None
        self.depth: Depth | None = None
        self.offsets: Array | None = None
        """For each node that is read in logarithms, what is added first; NaN for any other."""

    @cached_property
    def columns(self) -> Indices:
        """Of the settled nodes; -1 stands for one that was not measured."""
        return np.append(self.chosen, -1)[self.nodes.positions(self.piece)]

    def pages(self) -> Iterator[Page]:
        """Rows without any number are left out, but for those of a series: they are steps."""
        clock, is_blank = self.roles("time"), True
        for page, values in self._paired(self.inputs) if self.inputs else self._cleaned():
            if (is_empty := are_empty(values[:, : len(self.columns)])).all():
                continue
            if is_empty.any() and not self.roles.is_series:
                page, values = page[~is_empty], values[~is_empty]
            is_blank, amounts = False, [_amounts(page, name) for name in self.roles("covariate")]
            yield Page(
                values=values,
                condition=self.conditions.of(page),
                run=self.runs.of(page),
                levels=tuple(batch.of(page) for batch in self.batches),
                covariates=np.reshape(amounts, (-1, len(values))).T,
                time=read_clock(page, clock) if clock else None,
            )
        if is_blank:
            raise InvalidInputError("the table holds no numbers.")

    def _paired(self, inputs: "Samples") -> Iterator[tuple[Table, Array]]:

        place = inputs.piece.place.removeprefix(self.piece.place.partition("observations")[0])
        counts = np.zeros(2, dtype=int)

        def beside() -> Iterator[Array]:
            with about(f"paired with {place}"):
                yield from (values for _, values in inputs._cleaned())

        for own, x in zip_longest(self._cleaned(), beside()):
            # An empty row is a gap if the other table has a row in its place, else mere spacing.
            if own and x is not None and len(own[1]) != len(x):
                kept, x = ~are_empty(own[1]), x[~are_empty(x)]
                own = own[0][kept], own[1][kept]
            counts += len(own[1]) if own else 0, 0 if x is None else len(x)
            if own and counts[0] == counts[1]:
                yield own[0], np.hstack([own[1], x])
        if counts[0] != counts[1]:
            raise InvalidInputError(
                f"this has {counts[0]:,} rows, but {place} has {counts[1]:,}. They are paired row "
                "by row, so they need the same rows."
            )

    def _cleaned(self) -> Iterator[tuple[Table, Array]]:
        """Each page, and its nodes in their order with NaN for each placeholder."""
        for k, page in enumerate(self.table.pages()):
            values, columns = page.values, self.columns
            if self.depth:
                values = at_depth(self.counts(page), self.depth)
                columns = np.searchsorted(self.measured, columns)
            values = _take(values, columns)
            if (self.columns < 0).any():
                values = np.where(self.columns < 0, np.nan, values)
            ends = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
            for j in np.flatnonzero((np.isinf(ends) | np.isin(ends, _PLACEHOLDERS)).any(axis=0)):
                values = values.copy() if values is page.values else values
                self._clean(values[:, j], self.columns[j], k * len(self.table))
            if self.offsets is not None:
                for row, j in np.argwhere((values < 0) & ~np.isnan(self.offsets))[:1]:
                    raise InvalidInputError(
                        f"{self._cell(k * len(self.table) + row, self.columns[j])} is negative, "
                        "though the first rows called for logarithms. Set transform to none."
                    )
                values = _in_logs(values, self.offsets)
            yield page, values

    def first_rows(self) -> Array:
        """The nodes in the page that is held."""
        return next(self._cleaned())[1]

    def counts(self, page: Table) -> Array:
        """All that was measured, chosen or not: a row's depth shows in all of it."""
        return _take(page.values, self.measured)

    def _cell(self, row: int, column: int) -> str:
        name = quote(self.table.columns[column]) if self.table.columns else column + 1
        return f"sample {row + 1}, column {name}"

    def _clean(self, values: Array, column: int, above: int) -> None:
        """Numbers such as -999 become gaps, but only if no measurement could have them."""

        def cell(row: int) -> str:
            return self._cell(above + row, column)

        for row in np.flatnonzero(np.isinf(values)).tolist():
            raise InvalidInputError(f"{cell(row)} is infinite. Correct it, or leave it empty.")
        is_code = np.isin(values, _PLACEHOLDERS)
        usual = values[~np.isnan(values) & ~is_code]
        if len(usual) < MIN_SAMPLES or (low := usual.min()) == (high := usual.max()):
            return
        distance = np.where(is_code, abs(values - (low + high) / 2) / (high - low), 0)
        fits_in = (usual % 1 == 0).all() & (values % 1 == 0) & ((values > 0) | (low < 0))
        is_gap = distance > np.where(fits_in, FAR_COUNT, FAR)
        for row in np.flatnonzero(is_gap)[:1]:
            first = f"{values[row]:.12g} in {cell(row)}"
            self.notes.add(f"read placeholders as gaps, the first being {first}", "placeholders")
        for row in np.flatnonzero((distance > FAR) & ~is_gap)[:1]:
            kept = f"kept {values[row]:.12g} in {cell(row)} as a measurement"
            self.notes.add(f"{kept}; if it stands for a gap, list it in missing_values", "kept")
        values[is_gap] = np.nan


def _in_logs(values: Array, offsets: Array) -> Array:
    """A zero in a node that had none at first counts as half of the least reading on its page."""
    is_logged = ~np.isnan(offsets)
    moved = values + np.nan_to_num(offsets)
    least = np.min(moved, axis=0, where=moved > 0, initial=np.inf)
    moved = np.where((moved == 0) & is_logged, np.where(least < np.inf, least / 2, np.nan), moved)
    return np.log(moved, out=moved, where=is_logged)


def _amounts(page: Table, name: str) -> Array:
    if (amounts := as_numbers(page.column(name))) is None or np.isinf(amounts).any():
        raise InvalidInputError(f"the covariate {quote(name)} must hold only finite numbers.")
    return amounts


def are_empty(rows: Array) -> Mask:
    is_empty = np.isnan(rows[:, 0])  # Few rows need a look at their other cells.
    is_empty[is_empty] = np.isnan(rows[is_empty]).all(axis=1)
    return np.asarray(is_empty)


def _take(values: Array, columns: Indices) -> Array:
    is_all = np.array_equal(columns, np.arange(values.shape[1]))
    return values if is_all else values.take(columns, axis=1)
