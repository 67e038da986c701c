"""Open every table of a request, and learn from each what the nodes are."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphshift import limits
from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io.formats import open_table, read_labels
from graphshift.io.labels import orient
from graphshift.io.matrices import check_covariance, read_matrix, squared
from graphshift.io.messages import about, listing
from graphshift.io.nodes import Nodes, Piece, check_size, positions
from graphshift.io.source import file_name
from graphshift.io.table import CHUNK_CELLS, Labels, Table, check_labels
from graphshift.io.tables.columns import Kind
from graphshift.io.tables.headers import Role, role_by_name
from graphshift.io.tables.long import responses, widened
from graphshift.io.tables.roles import Roles, find_roles, named_columns
from graphshift.io.tables.row_order import in_order_of
from graphshift.io.tables.samples import Samples
from graphshift.io.tables.sheet import Sheet, blank
from graphshift.io.tables.targets import Targets
from graphshift.options import Options

LEAST_WIDTH = 3  # A narrower table is a long one, whose text takes more room than its numbers.
COVARIANCES = ("output_covariance", "input_covariance")
MEANS = ("input_mean", "output_mean")

Matrix = tuple[Array, Piece]


class Responses(NamedTuple):
    piece: Piece
    filter: Array
    error: Array | None


def place_of(field: str, source: object) -> str:
    name = file_name(source)
    return f"{field} ({name})" if name else field


class Opener:
    """Matrices should be opened first: they show which way the tables of samples lie."""

    def __init__(
        self, files: ExitStack, labels: Any, options: Options, tables: int, runs: int
    ) -> None:
        self.files, self.options, self.tables = files, options, tables
        self.nodes = Nodes()
        self.noted: list[Piece] = []
        self.given: Piece | None = None
        self.known: Labels = ()
        """The labels that no table of samples can overrule."""
        self.chosen: Labels = ()
        """Those that `nodes` gave."""
        self.sized = 0
        """The nodes of a matrix: a table with just so many columns holds nothing else."""
        self.perturbed: set[str] = set()
        """The targets of the processes, as they were typed."""
        budget = limits.KEPT_CELLS // (2 if tables and runs else 1)
        self.cells = {False: budget // max(tables, 1), True: budget // max(runs, 1)}
        """The numbers that each table keeps: one in no order, and one that is a run."""
        if labels is not None:
            with about(place_of("nodes", labels)):
                self.known = self.chosen = read_labels(labels, files)
                self.given = self.nodes.add(Piece("nodes", len(self.known), self.known, []))

    @cached_property
    def targets(self) -> Targets:
        """Once the nodes are settled."""
        return Targets(self.nodes.labels or ())

    def repairs(self) -> tuple[str, ...]:
        pieces = (*self.nodes.pieces, *self.noted)
        return tuple(f"{piece.place}: {note}." for piece in pieces for note in piece.notes)

    def aligned(self, values: Array, piece: Piece) -> Array:
        at = self.nodes.positions(piece)
        return values[at] if values.ndim == 1 else values[np.ix_(at, at)]

    def matrix(self, prefix: str, field: str, source: object) -> Matrix:
        place, missing = place_of(prefix + field, source), self.options.missing_values
        with about(place), ExitStack() as files:
            table = open_table(squared(source), files, field, missing)
            table = replace(table, head=blank(table.head, missing))
            values, labels = read_matrix(
                table,
                self.nodes,
                vector=field == "input_covariance" or field in MEANS,
                symmetric=field in COVARIANCES,
                gaps=field.startswith("filter"),
            )
            if field in MEANS and values.ndim == 2:
                raise InvalidInputError("this is a matrix, but must be one number for each node.")
            piece = self.nodes.add(Piece(place, len(values), labels, table.notes))
            check_size(self.tables * (field in COVARIANCES), len(values))
            if field in COVARIANCES:
                values = np.diag(values) if values.ndim == 1 else values
                values = check_covariance(values, labels, table.notes)
        self.known, self.sized = self.known or labels or (), len(values)
        return values, piece

    def samples(self, prefix: str, kind: Kind, source: object, inputs: object = None) -> Samples:
        place = place_of(prefix + kind, source)
        with about(place):
            sheet = self._sheet(self._table(source, kind), kind)
        return self._samples(place, sheet, kind, prefix, inputs)

    def table(self, source: object) -> Samples | Responses:
        place = place_of("table", source)
        with about(place):
            sheet = self._sheet(self._table(source, "table"), "table")
            if (found := responses(sheet)) is not None:
                labels, filter, error = found
                chosen = self.chosen if self.chosen and {*self.chosen} < {*labels} else labels
                at = np.ix_(*[positions(labels, chosen)] * 2)
                piece = self.nodes.add(Piece(place, len(chosen), chosen, sheet.table.notes))
                return Responses(piece, filter[at], None if error is None else error[at])
        return self._samples(place, sheet, "table", "", None)

    def preview(self, source: object, kind: Kind) -> tuple[Sheet, dict[str, Role]]:
        """A table as it is read, and the roles of its columns unless those are ambiguous."""
        sheet = self._sheet(self._table(source, kind), kind)
        with suppress(InvalidInputError):
            if kind != "table" or responses(sheet) is None:
                samples = self._samples("", sheet, kind, "", None)
                return samples.sheet, samples.roles.by_column
        return sheet, {}

    def _table(self, source: object, field: str, nodes: Nodes | None = None) -> Table:
        with ExitStack() as files:
            table = open_table(source, files, field, self.options.missing_values)
            if table.rest:  # The others are closed at once: there may be thousands.
                self.files.push(files.pop_all())
        # A perturbation often has fewer samples than nodes, so its shape says nothing.
        is_screen = self.perturbed and self.perturbed.isdisjoint(table.rows or ())
        if is_screen and self.nodes.count in (None, table.width) and not table.first_row:
            return table
        return orient(table, nodes or self.nodes)

    def _sheet(self, table: Table, kind: Kind, rows: int = 0) -> Sheet:
        fitting = self.cells[kind == "series"] // max(table.width, LEAST_WIDTH)
        least = CHUNK_CELLS // table.width + 1
        return Sheet(table, rows or max(fitting, least), self.options.missing_values)

    def _samples(
        self, place: str, sheet: Sheet, kind: Kind, prefix: str, inputs: object
    ) -> Samples:
        with about(place):
            kept = [name for _, name, _ in named_columns(self.options)]
            if not {*self.known} & {*sheet.places} and (wide := widened(sheet, kept)):
                sheet = self._sheet(wide, kind, len(wide.head) + 1)
            sure = sheet.places if len(sheet.places) == self.sized else self.known
            roles = find_roles(sheet, kind, self.options, sure)
            samples = Samples(place, sheet, roles, self.cells[kind == "series"], self.chosen)
            if samples.piece.count < 2 < len(sheet.names):
                raise InvalidInputError(
                    "a network needs at least 2 nodes, but the columns "
                    f"{listing(n for n in sheet.names if n not in roles('node'))} were not taken "
                    "as nodes. Give `nodes`; or, in a long table, head the columns node and value."
                )
            self.nodes.add(samples.piece)
        if inputs is not None:
            with about(place := place_of(prefix + "inputs", inputs)):
                samples.inputs = self._inputs(place, samples, inputs)
        return samples

    def _inputs(self, place: str, outputs: Samples, source: object) -> Samples:
        """At every node, at some that they name, or stimuli beside a series."""
        is_series, driven = outputs.roles.is_series, outputs.piece.names or ()
        table = self._table(source, "inputs", Nodes() if is_series else None)
        sheet = self._sheet(
            in_order_of(outputs.sheet.table, table), "observations", outputs.sheet.rows
        )
        # A stimulus may look like a condition. The keys of the series are no stimuli.
        roles: dict[str, Role] = dict.fromkeys(sheet.names, "unused")
        guessed = find_roles(sheet, "observations", Options(), driven)
        keys = {*outputs.sheet.names} - {*outputs.roles("node")}
        for name in sheet.places.keys() - keys:
            is_key = role_by_name(name) in ("time", "id") and name not in guessed("node")
            roles[name] = "node" if name in guessed("node") or (is_series and not is_key) else "id"
        inputs = Samples(place, sheet, Roles(roles, False), 0, () if is_series else self.chosen)
        piece = inputs.piece
        if is_series or (piece.names and {*piece.names} < {*driven}):
            check_labels(piece.labels or ())
            self.noted.append(piece)
        else:
            inputs.piece = self.nodes.add(replace(piece, may_lack=False))
        return inputs
